"""Names that come from the table cannot escape their folder or break a line."""

import errno
import re

import pytest

from support import ls
from support.samples import REGIONAL, SIMPLE, numbered
from support.text import lines

LONG = "ü" * 300


@pytest.mark.parametrize(
    ("ref", "name"),
    [
        ("release/1.0", "release%2F1.0"),
        ("100%", "100%25"),
        ("a%2Fb", "a%252Fb"),
        ("a\nb\t\x7f", "a%0Ab%09%7F"),
        ("main~1", "main%7E1"),
        ("größe 1", "größe 1"),
        (".", "%2E"),
        ("..", "%2E%2E"),
    ],
)
def test_ref_is_percent_encoded(make_table, mount, ref, name):
    table = make_table(SIMPLE)
    first, last = table.commit(), table.commit()
    table.tag(ref)
    m = mount(table)
    assert m.ls("tags") == [name]
    assert m.link(f"tags/{name}") == m.link(f"at/{name}") == f"../{last.folder}"
    assert m.link(f"diff/{name}~1..{name}").rstrip("/") == f"{first.id}..{last.id}"
    assert len(m.tsv("refs.tsv")) == 2


@pytest.mark.parametrize("ref", ["README", "a..b", "a...b", "v1.", ".v1", LONG])
def test_ref_that_could_be_mistaken_still_resolves(make_table, mount, ref):
    table = make_table(SIMPLE)
    first, last = table.commit(), table.commit()
    table.tag(ref, first)
    m = mount(table)
    (name,) = m.ls("tags")
    assert name != "README"
    assert ".." not in name
    assert m.link(f"tags/{name}") == m.link(f"at/{name}") == f"../{first.folder}"
    if ref != LONG:
        assert m.link(f"diff/{name}..main").rstrip("/") == f"{first.id}..{last.id}"
        assert m.link(f"diff/main..{name}").rstrip("/") == f"{last.id}..{first.id}"


def test_partition_values_and_keys(make_table, mount):
    table = make_table(REGIONAL, [("identity", "region", "re/gion")])
    values = {
        "a/b": "a%2Fb",
        "..": "%2E%2E",
        "": "",
        "5%": "5%25",
        "a\nb": "a%0Ab",
        "x=y z": "x=y z",
    }
    table.append(list(enumerate(values)))
    m = mount(table)
    assert m.ls("current/partitions") == sorted(f"re%2Fgion={name}" for name in values.values())
    for value, name in values.items():
        (row,) = m.jsonl(f"current/partitions/re%2Fgion={name}/rows.jsonl")
        assert row["region"] == value
    assert len(m.tsv("current/partitions.tsv")) == len(m.tsv("current/files.tsv")) == len(values)


@pytest.mark.parametrize(
    "values", [(LONG + "a", LONG + "b"), (None, "__HIVE_DEFAULT_PARTITION__"), ("a\0b", "a\0c")]
)
def test_partitions_that_would_share_a_name_stay_apart(make_table, mount, values):
    table = make_table(REGIONAL, ["region"])
    table.append(list(enumerate(values)))
    m = mount(table)
    found = [m.jsonl(f"current/partitions/{n}/rows.jsonl") for n in m.ls("current/partitions")]
    assert sorted(found, key=lambda rows: rows[0]["id"]) == [[row] for row in table.rows()]
    for name in m.ls("current/partitions"):
        assert len(name.encode()) <= 255


def test_files_that_share_a_name_each_gain_a_hash(make_table, mount):
    table = make_table(SIMPLE)
    first = table.append(numbered(0, 1), name="a/part.parquet")
    table.append(numbered(1, 2), name="b/part.parquet")
    table.append(numbered(2, 3), name="b/other.parquet")
    m = mount(table)
    assert m.ls(f"{first.folder}/data") == ["part.parquet"]
    other, *names = m.ls("current/data")
    assert other == "other.parquet"
    assert [bool(re.fullmatch(r"part-[0-9a-f]+\.parquet", name)) for name in names] == [True, True]
    assert m.ls("current/files") == [other, *names]
    assert sorted(m.jsonl(f"current/files/{n}/rows.jsonl")[0]["id"] for n in names) == [0, 1]
    m.fails("current/data/part.parquet", code=errno.ENOENT)


def test_data_and_delete_file_that_share_a_name(make_table, mount):
    table = make_table(SIMPLE)
    (data,) = table.append(numbered(0, 2), name="a/0.parquet").added
    deletes = table.position_deletes({data: [0]}, name="b/0.parquet")
    table.commit([deletes])
    m = mount(table)
    raw = [m.read(f"current/files/{name}/raw") for name in m.ls("current/files")]
    assert sorted(raw) == sorted(file.path.read_bytes() for file in (data, deletes))


@pytest.mark.parametrize("name", ["a\tb\n\\.parquet", "%" * 200 + ".parquet", "\udcff.parquet"])
def test_odd_file_name(make_table, mount, name):
    table = make_table(SIMPLE)
    (file,) = table.append(numbered(0, 1), name=name).added
    m = mount(table)
    (listed,) = m.ls("current/data")
    assert ls(table, "current/data") == [listed]
    assert listed.endswith(".parquet")
    assert m.read(f"current/data/{listed}") == file.path.read_bytes()
    assert m.json(f"current/files/{listed}/info.json")["record_count"] == 1
    header, line = lines(m.read("current/files.tsv"))
    assert line.count(b"\t") == header.count(b"\t")


def test_tsv_escapes(make_table, mount):
    table = make_table(SIMPLE)
    table.append(numbered(0, 1), name="a\tb\nc\rd\\e")
    (entry,) = mount(table).tsv("current/files.tsv")
    assert entry["file_path"].endswith(r"/a\tb\nc\rd\\e")


@pytest.mark.parametrize("ending", ["/..", "/.", "/"])
def test_recorded_path_without_a_usable_name(make_table, mount, ending):
    table = make_table(SIMPLE)
    table.append(numbered(0, 1), record={"file_path": f"{table.path}/data{ending}"})
    m = mount(table)
    (name,) = m.ls("current/data")
    m.fails(f"current/data/{name}")
