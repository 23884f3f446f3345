"""rows.parquet holds the rows of rows.jsonl, with their types, whatever the files are like."""

import math
import os
from decimal import Decimal

import pytest

from support import cat, jsonl, list_of, map_of, refusal, required, struct
from support import forged_parquet as forged
from support.histories import History
from support.plain_parquet import I64
from support.samples import EVERY_TYPE, EVERY_VALUE, REGIONAL, SIMPLE, numbered
from support.schema import described

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
exported = pytest.importorskip("support.exported")

NESTED = {
    "id": required("int"),
    "tags": list_of("string"),
    "at": struct(x=required("double"), path=list_of(list_of("long"))),
    "by": map_of("string", struct(n="decimal(20,2)", on="boolean")),
}
NESTED_ROWS = [
    (1, ["a", None], {"x": 1.5, "path": [[1, 2], [], None, [None]]}, {"k": {"on": True}}),
    (2, None, None, None),
    (3, [], {"x": -0.0, "path": None}, {}),
    (4, ["b"], {"x": 2.0, "path": []}, {"l": None, "m": {"n": Decimal("-1.25"), "on": False}}),
]


def check(table, folder=".", typed=True):
    """Gives the file as pyarrow opens it, and what `encoded` needs to know."""
    data, rows = (cat(table, f"{folder}/rows.{name}") for name in ("parquet", "jsonl"))
    file = exported.check_export(data, jsonl(rows), table.schema if typed else None)
    file.data, file.sources = data, [path.read_bytes() for path in table.path.glob("data/*")]
    return file


def encoded(file, group=0):
    """The columns whose chunks are in none of the table's files."""

    def is_borrowed(chunk):
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        pages = file.data[start : start + chunk.total_compressed_size]
        return any(pages in source for source in file.sources)

    chunks = map(file.metadata.row_group(group).column, range(file.metadata.num_columns))
    return [chunk.path_in_schema for chunk in chunks if not is_borrowed(chunk)]


def add_arrow(table, columns, **settings):
    data = columns if isinstance(columns, pa.Table) else pa.table(columns)
    path = table.new_path(None, "arrow", "parquet")
    pq.write_table(data, path, **settings)
    return table.add_file(path, len(data)).added[0]


@pytest.mark.parametrize("file_format", ["parquet", "avro", "orc"])
def test_every_type(make_table, file_format):
    table = make_table(EVERY_TYPE, file_format=file_format)
    table.append([EVERY_VALUE, (None,) * len(EVERY_TYPE), EVERY_VALUE])
    assert len(encoded(check(table))) == (file_format != "parquet") * len(EVERY_TYPE)


def test_the_types_of_version_3(make_table):
    columns = {"a": "timestamp_ns", "b": "timestamptz_ns", "c": "unknown", "d": "geometry"}
    table = make_table(columns | {"e": "variant", "f": struct()}, version=3)
    point = b"\1\1\0\0\0" + bytes(16)
    add_arrow(table, {"a": pa.array([-1, None], pa.timestamp("ns")), "d": [point, None]})
    assert check(table).read()["d"].to_pylist() == [point, None]


def test_nested_types_are_encoded(make_table):
    table = make_table(NESTED, file_format="avro")
    table.append(NESTED_ROWS * 300)
    schema = check(table).schema_arrow
    assert [f.nullable for f in schema] == [False, True, True, True]


def test_a_new_member_is_encoded_beside_borrowed_ones(make_table):
    table = make_table({"ship": struct(city="string"), "stops": list_of(struct(n="long"))})
    add_arrow(table, {"ship": [{"city": "Oslo"}, None], "stops": [[{"n": 1}, None], []]})
    table.alter_column(("ship", "city"), name="town")
    table.add_column(("ship", "zip"), "string")
    schema = table.schema
    schema["fields"][1]["type"]["element"]["fields"].append(
        {"id": 99, "name": "m", "type": "int", "required": False, "initial-default": 7}
    )
    table.publish()
    assert encoded(check(table)) == ["ship.zip", "stops.list.element.m"]


def test_only_what_differs_is_encoded(make_table):
    table = make_table({"id": "int", "name": "string", "size": "long", "gone": "int"})
    file = table.append([(n, f"{n}", n, n) for n in range(30)], group_rows=10).added[0]
    table.commit([table.position_deletes({file: [12, *range(20, 30)]})])
    table.alter_column("name", name="title")
    table.alter_column("id", type="long")
    table.drop_column("gone")
    table.add_column("new", "date")
    table.move_first("size")
    found = check(table)
    assert found.num_row_groups == 2
    assert encoded(found, 0) == ["id", "new"]
    assert encoded(found, 1) == ["size", "id", "title", "new"]


def test_an_equality_delete_spares_the_row_groups_that_it_misses(make_table):
    table = make_table(SIMPLE)
    table.append(numbered(0, 30), group_rows=10)
    table.commit([table.equality_deletes(["id"], [(15,)])])
    found = check(table)
    assert [encoded(found, group) for group in range(3)] == [[], ["id", "name"], []]


def test_nothing_of_a_deleted_row_is_left(make_table):
    table = make_table({"name": "string"})
    file = add_arrow(
        table, {"name": ["anna", "zoë-erased", "bert"] + ["anna"] * 5000}, compression="none"
    )
    table.commit([table.position_deletes({file: [1]})])
    assert b"erased" in file.path.read_bytes()
    assert b"erased" not in cat(table, "rows.parquet")
    check(table)


def test_defaults_and_partition_values(make_table):
    table = make_table(REGIONAL, ["region"], version=3)
    table.append([(1, "east"), (2, None), (3, "east")], omit=["region"])
    table.add_column("on", described("boolean", initial_default=True))
    table.add_column("tags", described(list_of("date"), initial_default=["2026-01-02", None]))
    pairs = {"keys": ["a"], "values": [[1.5]]}
    table.add_column("by", described(map_of("string", list_of("float")), initial_default=pairs))
    inner = struct(x=described("int", initial_default=4), y="string")
    table.add_column("at", described(inner, initial_default={}))
    assert check(table).read()["at"].to_pylist() == [{"x": 4, "y": None}] * 3


def test_a_dictionary_that_fills_up_and_pages_that_do(make_table):
    table = make_table({"n": "long", "text": "string", "few": "double"})
    numbers = [n // 2 for n in range(40_000)]
    texts = [None if n % 7 == 0 else f"{n:030}" for n in numbers]
    file = add_arrow(table, {"n": numbers, "text": texts, "few": [n % 3 / 2 for n in numbers]})
    table.commit([table.position_deletes({file: range(0, 40_000, 100)})])
    check(table)


@pytest.mark.parametrize("as_integer", [False, True])
def test_decimals_are_stored_as_the_table_s_writer_does(make_table, as_integer):
    table = make_table({"x": "decimal(9,2)"})
    column = {"x": pa.array([Decimal("-1.50"), Decimal("7.00")], pa.decimal128(7, 2))}
    add_arrow(table, column, store_decimal_as_integer=not as_integer)
    add_arrow(table, column, store_decimal_as_integer=as_integer)
    found = check(table)
    assert sorted([encoded(found, 0), encoded(found, 1)]) == [[], ["x"]]


def test_rows_that_break_an_older_schema_s_promises(make_table):
    columns = {"n": "int", "x": "float", "name": required("string"), "same": "int"}
    table = make_table(columns)
    old = table.append([(1, 0.5, "a", 1)])
    table.alter_column("n", type="long")
    table.alter_column("x", type="double")
    table.alter_column("name", required=False)
    new = table.append([(1 << 40, 0.1, None, 2)])
    found = check(table, f"diff/{new.id}..{old.id}", typed=False)
    assert [(f.name, str(f.type), f.nullable) for f in found.schema_arrow] == [
        ("_change_type", "string", False),
        ("n", "int64", True),
        ("x", "double", True),
        ("name", "string", True),
        ("same", "int32", True),
    ]


def test_values_that_break_their_own_schema_s_promises(make_table):
    kinds = {"a": required("long"), "b": required("long"), "c": "fixed[2]", "d": "decimal(3,1)"}
    table = make_table(kinds)
    add_arrow(
        table, {"a": [1, None], "b": [1, 2], "c": [b"ab", b"c"], "d": [Decimal("1234.5")] * 2}
    )
    assert [(str(f.type), f.nullable) for f in check(table, typed=False).schema_arrow] == [
        ("int64", True),
        ("int64", False),
        ("binary", True),
        ("decimal128(38, 1)", True),
    ]


def test_a_column_named_as_ours_keeps_its_name(make_table):
    table = make_table({"_change_type": "int"})
    snapshot = table.append([(1,)])
    found = check(table, f"{snapshot.folder}/changes", typed=False)
    assert found.schema_arrow.names == ["__change_type", "_change_type"]


def test_an_empty_answer_is_a_valid_file(make_table):
    table = make_table(NESTED, file_format="avro")
    assert check(table).num_row_groups == 0
    file = table.append(NESTED_ROWS).added[0]
    table.commit([table.position_deletes({file: range(4)})])
    assert check(table).read().num_rows == 0


def test_partitions_files_and_delete_files(make_table, mount):
    table = make_table(REGIONAL, ["region"])
    file = table.append([(1, "east"), (2, "west"), (3, "east")]).added[0]
    table.commit([table.position_deletes({file: [0]})])
    m = mount(table)
    folders = ["current/partitions/region=east"]
    folders += [f"current/files/{name}" for name in m.ls("current/files")]
    for folder in folders:
        exported.check_export(m.read(f"{folder}/rows.parquet"), m.jsonl(f"{folder}/rows.jsonl"))
        assert "rows.parquet" not in m.ls(folder)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ICEBERGFS_SEEDS", 10))))
def test_history(tmp_path, mount, seed):
    history = History(tmp_path / "table", seed)
    table, pick = history.grow(20), history.pick
    m = mount(table, pick.choice(["threads=1", "threads=4", "memory=32K"]))
    snapshots = list(table.snapshots.values())
    exported.check_export(m.read("rows.parquet"), table.rows(), table.schema)
    for snapshot in snapshots:
        data = m.read(f"{snapshot.folder}/rows.parquet")
        exported.check_export(data, snapshot.rows(), snapshot.schema)
    for old, new in (pick.sample(snapshots, 2) for _ in range(6)):
        path = f"diff/{old.id}..{new.id}/rows"
        exported.check_export(m.read(f"{path}.parquet"), m.jsonl(f"{path}.jsonl"))


class TestQuestions:
    @pytest.fixture
    def table(self, make_table):
        """Three row groups of ten rows."""
        ship = pa.field(
            "ship", pa.struct([pa.field("city", pa.string(), False), ("zip", pa.int32())])
        )
        table = make_table(
            {"id": "long", "ship": struct(city=required("string"), zip="int")}, version=3
        )
        ships = [{"city": f"city {n}", "zip": n or None} if n != 7 else None for n in range(30)]
        data = pa.table([range(30), ships], pa.schema([("id", pa.int64()), ship]))
        add_arrow(table, data, row_group_size=10)
        return table

    def test_a_row_group_that_matches_throughout_is_borrowed(self, table):
        found = check(table, "where/id=10..25")
        assert [encoded(found, 0), encoded(found, 1)] == [[], ["id", "ship.city", "ship.zip"]]
        assert found.num_row_groups == 2

    def test_members_and_our_own_columns(self, table):
        table.add_column(("ship", "new"), described("int", initial_default=3))
        names = "ship.zip,_pos,ship.city,_file,_row_id,ship.new,id"
        found = check(table, f"select/{names}", typed=False)
        assert found.schema_arrow.names == names.split(",")
        assert encoded(found) == ["ship.zip", "_pos", "_file", "_row_id", "ship.new"]

    @pytest.mark.parametrize(("limit", "groups"), [(0, 0), (10, 1), (13, 2), (99, 3)])
    def test_a_limit(self, table, limit, groups):
        found = check(table, f"limit/{limit}")
        assert (found.metadata.num_rows, found.num_row_groups) == (min(limit, 30), groups)
        assert limit == 0 or encoded(found) == []

    @pytest.mark.parametrize(
        "question",
        ["where/id=99", "where/ship.zip=null/select/ship,_pos", "where/id>4/select/_pos/limit/9"],
    )
    def test_of_a_snapshot_and_of_a_diff(self, table, question):
        first = table.current
        table.commit(table.deletion_vectors({first.added[0]: [0, 7, 21]}))
        for folder in (first.folder, "current", "current/changes", f"{first.folder}/changes"):
            check(table, f"{folder}/{question}", typed=False)


class TestStatistics:
    def bounds(self, table):
        found = check(table).metadata.row_group(0).column(0).statistics
        return (found.min, found.max) if found and found.has_min_max else None

    def test_borrowed_ones_are_kept(self, make_table):
        table = make_table({"name": "string"})
        add_arrow(table, {"name": ["é", "a", None]})
        assert self.bounds(table) == ("a", "é")

    def test_a_bloom_filter_is_kept(self, make_table, tmp_path):
        duckdb = pytest.importorskip("duckdb")
        table = make_table({"n": "long"})
        path, copy = table.new_path(None, "duck", "parquet"), tmp_path / "copy.parquet"
        duckdb.execute(f"COPY (SELECT range % 50 * 2 AS n FROM range(9000)) TO '{path}'")
        table.add_file(path, 9000)
        copy.write_bytes(cat(table, "rows.parquet"))
        probe = f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('{copy}', 'n', ?)"
        assert [duckdb.execute(probe, [n]).fetchall() for n in (8, 9)] == [[(False,)], [(True,)]]

    def test_encoded_ones_are_of_the_rows_that_are_left(self, make_table):
        table = make_table({"n": "long"})
        file = add_arrow(table, {"n": [1, 5, 7, 9] * 9})
        table.commit([table.position_deletes({file: range(0, 36, 4)})])
        assert self.bounds(table) == (5, 9)

    @pytest.mark.parametrize(
        ("kind", "values"), [("double", [1.0, math.nan]), ("string", ["a", "b" * 300])]
    )
    def test_none_for_nan_or_long_text(self, make_table, kind, values):
        table = make_table({"x": kind}, file_format="avro")
        table.append([(value,) for value in values])
        assert self.bounds(table) is None

    def test_a_bound_of_zero_takes_in_both(self, make_table):
        table = make_table({"x": "float"}, file_format="avro")
        table.append([(0.0,)])
        assert [math.copysign(1, bound) for bound in self.bounds(table)] == [-1, 1]

    @pytest.mark.parametrize(
        ("writer", "statistics", "expected"),
        [
            ("parquet-mr version 1.8.1", {1: "z", 2: "é"}, None),
            ("parquet-mr version 1.9.0", {5: "z", 6: "é"}, None),
            ("parquet-cpp version 1.2.0", {5: "z", 6: "é"}, None),
            ("parquet-mr version 1.13.1", {5: "é", 6: "z"}, ("z", "é")),
            ("parquet-mr version 1.13.1", {5: "z", 6: "é"}, None),
            ("parquet-mr version 1.13.1", {3: I64(2), 5: "é", 6: "z"}, None),
        ],
    )
    def test_doubtful_ones_are_dropped(self, make_table, writer, statistics, expected):
        """Old writers compared bytes as signed, and readers know them by a name that is gone."""

        def edit(footer):
            footer[4][0][1][0][3][12] = {3: I64(0)} | statistics
            footer |= {6: writer, 7: [{1: {}}]}

        schema = [forged.column("x", forged.BYTES, annotation={6: 0})]
        data = forged.write(schema, [{"x": b"z"}, {"x": "é".encode()}], edit=edit)
        assert self.bounds(forged.holding(make_table({"x": "string"}), data, 2)) == expected


def test_a_missing_file_is_named(table):
    path = table.current.added[0].path
    path.unlink()
    assert path.name in refusal(table, "rows.parquet")


def test_a_null_key_is_refused(make_table):
    pair = forged.column("key", forged.INT32), forged.column("value", forged.INT32)
    inner = forged.group("key_value", *pair, repetition=forged.REPEATED)
    schema = [forged.group("x", inner, annotation=forged.MAP)]
    data = forged.write(schema, [{"x": {"key_value": [{"key": None, "value": 1}]}}])
    table = forged.holding(make_table({"x": map_of("int", "int")}), data, 1)
    assert "column 'x': Parquet cannot hold a key that is null" in refusal(table, "rows.parquet")


def test_a_footer_past_the_limit(make_table):
    """Each chunk repeats its column's name, so long ones reach the limit soon."""
    table = make_table({"id": "long"})
    table.append([(n,) for n in range(300)], group_rows=1)
    table.alter_column("id", name="n" * (1 << 20))
    message = refusal(table, "rows.parquet")
    assert "footer is past the limit" in message
    assert "narrow the question" in message
