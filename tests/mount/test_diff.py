"""changes/ and diff/REV..REV/."""

import dataclasses
import math

import pytest

from support import cat, jsonl, list_of, map_of, refusal, struct
from support.changes import difference, sides
from support.samples import REGIONAL, SIMPLE, numbered
from support.schema import described
from support.text import as_csv

DIFF = [
    "added",
    "count.txt",
    "files.tsv",
    "head.txt",
    "key",
    "limit",
    "removed",
    "rows.csv",
    "rows.jsonl",
    "rows.parquet",
    "rows.tsv",
    "schema.diff",
    "select",
    "summary.txt",
    "where",
]


def changes(table):
    """The last commit's rows, as sorted tuples."""
    rows = jsonl(cat(table, "current/changes/rows.jsonl"))
    return sorted((tuple(row.values()) for row in rows), key=repr)


def test_folder_of_a_copy_on_write_update(make_table, mount):
    table = make_table(REGIONAL, ["region"])
    first = table.append([(1, "east"), (2, "east"), (3, "west")])
    old, new = first.added[0], table.data_file([(1, "east"), (4, "east")])
    last = table.commit([new], remove=[old])
    m = mount(table)
    assert m.link("diff/main~1..main").rstrip("/") == f"{first.id}..{last.id}"
    for folder in ("current/changes", "diff/main~1..main"):
        assert m.ls(folder) == DIFF
        assert (m.ls(f"{folder}/added"), m.ls(f"{folder}/removed")) == ([new.name], [old.name])
        listed = {
            e["change"]: m.read(f"{folder}/{e['path']}") for e in m.tsv(f"{folder}/files.tsv")
        }
        assert listed == {"added": new.path.read_bytes(), "removed": old.path.read_bytes()}
        assert m.read(f"{folder}/schema.diff") == b""
        assert str(first.id) in m.text(f"{folder}/summary.txt")
    assert m.stats()["data_files_scanned"] == 0
    header, *records = m.csv("current/changes/rows.csv")
    assert header == ["_change_type", "id", "region"]
    assert sorted(records) == [["DELETE", "2", "east"], ["INSERT", "4", "east"]]
    assert records == as_csv(m.jsonl("current/changes/rows.jsonl"))


def test_first_commit_is_a_diff_from_nothing(make_table):
    table = make_table(SIMPLE)
    table.append([(1, "a"), (1, "a")])
    assert changes(table) == [("INSERT", 1, "a")] * 2


def test_any_pair_forwards_backwards_and_across_branches(make_table, mount):
    table = make_table(SIMPLE)
    first = table.append(numbered(0, 4))
    table.branch("dev")
    table.commit([table.position_deletes({first.added[0]: [0, 1]})])
    table.append(numbered(1, 6))
    table.commit([table.equality_deletes(["id"], [(1,), (2,)])], branch="dev")
    table.append(numbered(5, 7), branch="dev")
    m = mount(table)
    for old in table.snapshots.values():
        for new in table.snapshots.values():
            assert sides(m.jsonl(f"diff/{old.id}..{new.id}/rows.jsonl")) == difference(old, new)
    assert m.read("diff/main..main/rows.csv") == b"_change_type,id,name\n"


def test_duplicates_are_counted_and_null_and_nan_equal_themselves(make_table):
    table = make_table({"n": "int", "d": "double"})
    first = table.append([(1, 1.0)] * 3 + [(2, 2.0), (None, math.nan), (None, None)])
    rows = [(None, None), (None, -math.nan), (1, 1.0)] + [(2, 2.0)] * 3
    table.commit(table.data_files(rows), remove=first.added)
    assert changes(table) == [("DELETE", 1, 1.0)] * 2 + [("INSERT", 2, 2.0)] * 2


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("string", ("ab", "c"), ("a", "bc")),
        ("string", (None, ""), ("", None)),
        ("int", (1, 2), (2, 1)),
        ("int", (None, 0), (0, 0)),
        ("double", (0.0, 0.0), (-0.0, 0.0)),
        (list_of("int"), ([1], [2, 3]), ([1, 2], [3])),
        (list_of("int"), ([], [None]), (None, [None])),
        (map_of("string", "string"), ({"a": "b"}, {}), ({"b": "a"}, {})),
        (map_of("int", "int"), ({1: 2, 3: 4}, {}), ({1: 4, 3: 2}, {})),
        (map_of("int", "int"), ({}, {}), (None, {})),
        (map_of("int", list_of("int")), ({1: [2, 3]}, {}), ({1: [3, 2]}, {})),
        (list_of(map_of("int", "int")), ([{1: 1}, {2: 2}], []), ([{2: 2}, {1: 1}], [])),
        (list_of(map_of("int", "int")), ([{}], []), ([None], [])),
        (list_of(map_of("int", "int")), ([{}], []), ([], [])),
        ("string", ("\udcff", ""), ("\udcfe", "")),
    ],
)
def test_rows_that_look_alike_do_not_cancel(make_table, kind, old, new):
    table = make_table({"a": kind, "b": kind}, file_format="avro")
    first = table.append([old])
    table.commit(table.data_files([new]), remove=first.added)
    assert [change for change, *_ in changes(table)] == ["DELETE", "INSERT"]


def test_rewrite_in_another_format_and_spec_cancels_out(make_table):
    table = make_table({"id": "int", "region": "string", "f": "float"}, ["region"])
    first = table.append([(1, "east", 0.1), (2, "west", None)], omit=["region"])
    table.set_spec([])
    table.alter_column("id", type="long")
    table.alter_column("f", type="double")
    table.add_column("more", described("int", initial_default=7))
    table.add_column("real", described("double", initial_default=0.5))
    rows = [(2, "west", None, 7, 0.5), (1, "east", 0.10000000149011612, 7, 0.5)]
    table.commit(table.data_files(rows, file_format="avro"), remove=first.added)
    assert changes(table) == []


def test_order_of_a_map_s_entries_is_no_change(make_table):
    def row(order):
        inner = dict(order([("a", 1), ('"]}', None), ("c", 3)]))
        return ({"n": 1, "maps": [inner, None]}, dict(order([(1, inner), (2, {})])), inner)

    flat = map_of("string", "int")
    table = make_table({"s": struct(n="int", maps=list_of(flat)), "m": map_of("int", flat)})
    first = table.append([row(list)[:2]], file_format="avro")
    default = {"keys": ["a", '"]}', "c"], "values": [1, None, 3]}
    table.add_column("d", described(flat, initial_default=default))
    table.commit(table.data_files([row(reversed)], file_format="avro"), remove=first.added)
    assert changes(table) == []


def test_both_sides_are_read_under_the_second_schema(make_table, mount):
    table = make_table({"id": "int", "old": "string", "gone": "int"})
    first = table.append([(1, "a", 5), (2, "b", 6)])
    table.alter_column("old", name="new")
    table.drop_column("gone")
    table.add_column("extra", "date")
    last = table.commit(table.data_files([(1, "a", None)]), remove=first.added)
    m = mount(table)
    assert m.read("current/changes/rows.csv") == b"_change_type,id,new,extra\nDELETE,2,b,\n"
    assert sides(m.jsonl("diff/main..main~1/rows.jsonl")) == difference(last, first)
    lines = m.text("current/changes/schema.diff").splitlines()
    for sign, name in (("-", "old"), ("+", "new"), ("-", "gone"), ("+", "extra")):
        assert any(line.startswith(sign) and name in line for line in lines)


def test_backwards_over_a_promotion_cuts_no_value(make_table, mount):
    table = make_table({"n": "int"})
    first = table.append([(1,)])
    table.alter_column("n", type="long")
    last = table.commit(table.data_files([(1,), (1 << 40 | 1,)]), remove=first.added)
    assert sides(mount(table).jsonl("diff/main..main~1/rows.jsonl")) == difference(last, first)


def test_our_column_gains_underscores(make_table):
    table = make_table({"_change_type": "int", "__change_type": "int", "_change_type_": "int"})
    table.append([(1, 2, 3)])
    (row,) = jsonl(cat(table, "current/changes/rows.jsonl"))
    assert list(row.values()) == ["INSERT", 1, 2, 3]
    assert next(iter(row)).strip("_") == "change_type"


def test_replaced_vector_shows_only_its_new_positions(make_table):
    table = make_table(SIMPLE, version=3)
    (file,) = table.append(numbered(0, 4)).added
    old = table.commit(table.deletion_vectors({file: [0]})).added
    table.commit(table.deletion_vectors({file: [0, 2]}), remove=old)
    assert changes(table) == [("DELETE", 2, "name 2")]


def test_file_added_again_escapes_an_older_equality_delete(make_table):
    table = make_table(SIMPLE)
    first = table.append(numbered(0, 2))
    table.commit([table.equality_deletes(["id"], [(1,)])])
    table.commit(first.added, remove=first.added)
    assert changes(table) == [("INSERT", 1, "name 1")]


def test_manifest_that_is_listed_twice_counts_twice(make_table, mount):
    table = make_table(SIMPLE)
    table.append([(1, "a")])
    table.edit_list = lambda draft: draft.records.append(draft.records[0])
    table.commit()
    m = mount(table)
    assert m.read("rows.csv") == b"id,name\n1,a\n1,a\n"
    assert m.read("current/changes/rows.csv") == b"_change_type,id,name\nINSERT,1,a\n"
    assert m.read("diff/main..main~1/rows.csv") == b"_change_type,id,name\nDELETE,1,a\n"


@pytest.fixture
def many(make_table):
    table = make_table(REGIONAL, ["region"])
    for number in range(20):
        table.append([(n, f"r{number}") for n in range(5)])
    return table


def test_shared_manifests_are_not_opened(many, mount):
    m = mount(many)
    assert m.cost(m.read, "current/changes/files.tsv")["storage_opens"] <= 3


def test_merged_manifests_change_nothing(many, mount):
    many.commit(merge=True, operation="replace")
    m = mount(many)
    assert m.tsv("current/changes/files.tsv") == m.jsonl("current/changes/rows.jsonl") == []
    assert m.stats()["data_files_scanned"] == 0


def test_only_rewritten_files_are_read(many, mount):
    many.commit(many.data_files([(0, "r3"), (9, "r3")]), remove=many.current.data_files[3:4])
    m = mount(many)
    assert len(m.jsonl("current/changes/rows.jsonl")) == 5
    assert m.stats()["data_files_scanned"] == 2


def test_shared_file_is_read_only_if_its_deletes_differ(many, mount):
    files = many.current.data_files
    many.commit([many.position_deletes({files[2]: [0]})])
    many.commit([many.position_deletes({files[7]: [1]})])
    for file in files[:7] + files[8:]:
        file.path.unlink()
    assert changes(many) == [("DELETE", 1, "r7")]
    mount(many).fails("diff/main~2..main/rows.csv", files[2].name)


def test_difference_larger_than_memory(make_table, mount):
    table = make_table({"id": "long"})
    first = table.append([(n % 50_000,) for n in range(80_000)])
    last = table.commit(table.data_files([(n,) for n in range(20_000, 90_000)]), first.added)
    small, usual = mount(table, "memory=256K"), mount(table)
    text = small.read("current/changes/rows.jsonl")
    assert sides(jsonl(text)) == difference(first, last)
    assert text == usual.read("current/changes/rows.jsonl")


def test_more_distinct_rows_than_a_bucket_s_table_holds(make_table, tmp_path):
    """One small file stands in 80 partitions, whose values make its rows distinct."""
    table = make_table({"id": "int", "part": "int"}, ["part"])
    file = table.data_file([(n, 0) for n in range(3000)], omit=["part"])
    old = table.commit([dataclasses.replace(file, partition=(n,)) for n in range(80)]).added
    table.commit([*old[1:], table.data_file([(n, 0) for n in range(1, 3001)])], remove=old)
    path, options = "current/changes/rows.csv", ["memory=256K"]
    assert cat(table, path, options=options) == b"_change_type,id,part\nDELETE,0,0\nINSERT,3000,0\n"
    message = refusal(table, path, options=options, env={"TMPDIR": str(tmp_path / "absent")})
    assert "a temporary file (see TMPDIR and memory=): No such file" in message
    capped = ["sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh"]
    assert "a temporary file (see TMPDIR" in refusal(table, path, options=options, prefix=capped)


def test_schema_diff_says_how_each_column_changed(make_table):
    table = make_table({"a": "int", "b": described("int", required=True), "c": "int", "d": "int"})
    table.commit()
    table.alter_column("a", type="long")
    table.alter_column("b", required=False)
    table.alter_column("c", doc="new")
    table.move_first("d")
    table.commit()
    lines = cat(table, "current/changes/schema.diff").decode().splitlines()
    assert [line for line in lines[2:] if line.startswith("+")] == [
        "+1 a: long  # type changed",
        "+2 b: int  # now optional",
        "+3 c: int  # doc changed",
        "+4 d: int  # follows another column",
    ]


def test_summary_of_a_large_table_counts_from_the_recorded_totals(make_table):
    table = make_table(SIMPLE)
    table.edit_list = lambda draft: draft.records[-1].update(added_files_count=30_000)
    table.append(numbered(0, 7)).manifests[0].path.unlink()
    table.append(numbered(7, 9))
    lines = cat(table, "current/changes/summary.txt").decode().splitlines()
    (carried,) = (line.split()[2:5] for line in lines if line.startswith("  Carried over"))
    assert carried == ["1", "7", "0"]
