"""partitions/ and partitions.tsv, for every transform and as specs evolve."""

import errno
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from support import bag, ls, run, struct
from support.samples import EVERY_TYPE, EVERY_VALUE, REGIONAL

MORNING = datetime(2026, 12, 22, 9, 30, tzinfo=UTC)
LEVEL = ["data", "files.tsv", "rows.csv", "rows.jsonl"]


@pytest.mark.parametrize(
    ("transform", "kind", "value", "text"),
    [
        ("identity", "boolean", False, "false"),
        ("identity", "long", -7, "-7"),
        ("identity", "double", 1.5, "1.5"),
        ("identity", "decimal(9,2)", Decimal("14.20"), "14.20"),
        ("identity", "date", date(2026, 12, 22), "2026-12-22"),
        ("identity", "string", None, "__HIVE_DEFAULT_PARTITION__"),
        ("bucket[16]", "long", 34, "3"),
        ("truncate[10]", "int", -1, "-10"),
        ("truncate[3]", "string", "größe", "grö"),
        ("truncate[50]", "decimal(9,2)", Decimal("10.65"), "10.50"),
        ("year", "date", date(1969, 1, 1), "1969"),
        ("month", "date", date(1969, 12, 31), "1969-12"),
        ("month", "timestamptz", MORNING, "2026-12"),
        ("day", "timestamptz", MORNING, "2026-12-22"),
        ("day", "timestamp", None, "__HIVE_DEFAULT_PARTITION__"),
        ("hour", "timestamptz", MORNING, "2026-12-22-09"),
        ("hour", "timestamp_ns", -1, "1969-12-31-23"),
    ],
)
def test_human_form_comes_from_the_entry_not_the_path(make_table, transform, kind, value, text):
    table = make_table({"c": kind}, [(transform, "c", "k")], version=3)
    table.append([(value,)], name="k=misleading/f.parquet")
    assert ls(table, "current/partitions") == [f"k={text}"]
    assert sorted(ls(table, f"current/partitions/k={text}")) == LEVEL


@pytest.mark.parametrize("step", ["m=2026-2", "m=2026-13", "m=2026-12-22", "m=x"])
def test_period_is_found_only_as_it_is_listed(make_table, step):
    table = make_table({"c": "date"}, [("month", "c", "m")])
    table.append([(date(2026, 2, 1),), (date(2026, 12, 22),), (date(2027, 1, 1),)])
    assert run("--ls", table, f"current/partitions/{step}").returncode == 1


def test_identity_of_every_type_nests(make_table, mount):
    table = make_table(EVERY_TYPE, list(EVERY_TYPE))
    table.append([EVERY_VALUE])
    m, folder = mount(table), "current/partitions"
    for column in EVERY_TYPE:
        (name,) = set(m.ls(folder)) - set(LEVEL)
        assert name.startswith(f"{column}=")
        folder += f"/{name}"
    assert m.jsonl(f"{folder}/rows.jsonl") == table.rows()


def test_every_level_shows_its_subtree(make_table, mount):
    table = make_table(REGIONAL, ["region", ("truncate[10]", "id", "tens")])
    files = table.append([(1, "east"), (2, "east"), (11, "east"), (3, "west")]).added
    snapshot = table.commit([table.position_deletes({files[0]: [0]})])
    m = mount(table)
    assert m.ls("current/partitions/region=east") == [*LEVEL, "tens=0", "tens=10"]
    for path, some in (("region=east", files[:2]), ("region=east/tens=0", files[:1])):
        folder = f"current/partitions/{path}"
        assert m.jsonl(f"{folder}/rows.jsonl") == snapshot.rows(files=some)
        assert m.ls(f"{folder}/data") == [file.name for file in some]
        entries = m.tsv(f"{folder}/files.tsv")
        assert {e["file_path"] for e in entries} >= {file.location for file in some}
        for entry in entries:
            with open(entry["file_path"], "rb") as original:
                assert m.read(f"{folder}/{entry['path']}") == original.read()
    for absent in ("region=north", "region=west/tens=10", "tens=0", "region"):
        m.fails(f"current/partitions/{absent}", code=errno.ENOENT, action=m.ls)


def test_partitions_that_interleave_in_a_large_manifest_keep_its_order(make_table, mount):
    """Some names begin with others, and "-" sorts before the "/" of a further step."""
    regions = ["b", "a-b", "a", "ab", "a", "a"]
    table = make_table(REGIONAL, ["region", ("truncate[10]", "id", "tens")])
    rows = [(number * 7 % 30, regions[number % len(regions)]) for number in range(70)]
    table.commit([file for row in rows for file in table.data_files([row])])
    m = mount(table)
    for region in set(regions):
        wanted = [row for row in table.rows() if row["region"] == region]
        assert m.jsonl(f"current/partitions/region={region}/rows.jsonl") == wanted
        found = m.jsonl(f"current/partitions/region={region}/tens=10/rows.jsonl")
        assert found == [row for row in wanted if row["id"] // 10 == 1]
    for absent in ("region=", "region=a-", "region=a/tens=1", "region=c"):
        m.fails(f"current/partitions/{absent}", code=errno.ENOENT, action=m.ls)


def test_partitions_tsv_counts_data_and_deletes(make_table, mount):
    table = make_table(REGIONAL, ["region"])
    east, west = table.append([(1, "east"), (2, "east"), (3, "east"), (4, "west")]).added
    (more,) = table.append([(5, "east")]).added
    by_key = table.equality_deletes(["id"], [(4,)], ("west",))
    table.commit([table.position_deletes({east: [0, 1]}), by_key])
    sizes = [str(sum(f.path.stat().st_size for f in fs)) for fs in ((east, more), (west,))]
    assert sorted(list(r.values())[:9] for r in mount(table).tsv("current/partitions.tsv")) == [
        ["region=east", "0", "4", "2", sizes[0], "2", "1", "0", "0"],
        ["region=west", "0", "1", "1", sizes[1], "0", "0", "1", "1"],
    ]


def test_evolved_specs_share_the_tree(make_table, mount):
    table = make_table(REGIONAL)
    table.append([(1, "east")])
    for number, spec in enumerate((["region"], ["region", "id"], ["id"]), 2):
        table.set_spec(spec)
        table.append([(number, "east")])
    m = mount(table)
    assert m.ls("current/partitions") == ["id=4", "region=east"]
    assert [r["id"] for r in m.jsonl("current/partitions/region=east/rows.jsonl")] == [2, 3]
    assert [r["id"] for r in m.jsonl("current/partitions/region=east/id=3/rows.jsonl")] == [3]
    partitions = [entry["partition"] for entry in m.tsv("current/files.tsv")]
    assert partitions == ["", "region=east", "region=east/id=3", "id=4"]


def test_void_fields_are_left_out(make_table):
    table = make_table(REGIONAL, [("void", "id"), "region"], version=1)
    table.append([(1, "east")])
    assert ls(table, "current/partitions") == ["region=east"]


def test_source_column_nested_promoted_or_dropped(make_table, mount):
    table = make_table({"n": "int", "s": struct(x="string")}, file_format="avro")
    table.set_spec(["n", ("identity", ("s", "x"), "s.x")])
    table.append([(1, {"x": "a"})])
    table.alter_column("n", type="long")
    table.append([(1, {"x": "a"})])
    table.set_spec([])
    table.drop_column("s")
    table.commit()
    m = mount(table)
    assert m.ls("current/partitions") == ["n=1"]
    assert m.jsonl("current/partitions/n=1/s.x=a/rows.jsonl") == [{"n": 1}] * 2


def test_unknown_transform_still_reads(make_table, mount):
    table = make_table(REGIONAL, [("bucket[4]", "id", "k")])
    table.append([(n, "east") for n in range(9)])
    table.spec["fields"][0]["transform"] = "zorder"
    table.publish()
    assert bag(mount(table).jsonl("rows.jsonl")) == bag(table.rows())


def test_partition_folder_skips_manifests_by_their_summaries(make_table, mount):
    table = make_table(REGIONAL, ["region"])
    for number in range(20):
        table.append([(number, f"r{number:02}")])
    m = mount(table)
    assert m.jsonl("current/partitions/region=r07/rows.jsonl") == [{"id": 7, "region": "r07"}]
    assert m.stats()["manifests_parsed"] == 1
