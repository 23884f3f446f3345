"""Statistics that are wrong in the ways that real writers got them wrong lose no row.

Beside each is a control: the same statistics from a source that is trusted do hide the row. That
shows that it is the rule which saves it.
"""

import math
import struct

import pytest

from support import cat, orc, orc_encodings, run
from support import forged_parquet as pq
from support.forged_parquet import I64, thrift

JAVA, ARROW = "parquet-mr version 1.15.2 (build 0)", "parquet-cpp-arrow version 20.0.0"
BY_TYPE, TOTAL, UNKNOWN_ORDER = {1: {}}, {2: {}}, {9: {}}
UNSIGNED, MILLIS, NANOS = {6: 13}, {6: 9}, {10: {8: {1: False, 2: {3: {}}}}}
DECIMAL = {2: 2, 6: 5, 7: 0, 8: 4}


def count(table, text):
    return int(cat(table, f"where/{text}/count.txt"))


def i32(number):
    return struct.pack("<i", number)


def i64(number):
    return struct.pack("<q", number)


def f64(number):
    return struct.pack("<d", number)


def bounds(low, high):
    return {6: low, 5: high}


def old_bounds(low, high):
    return {2: low, 1: high}


@pytest.fixture
def parquet(make_table):
    def make(kind, column, values, statistics, by=JAVA, order=BY_TYPE):
        def edit(footer):
            footer[4][0][1][0][3][12] = statistics
            footer.update({6: by, 7: order and [order]})

        physical, annotation = column
        schema = [pq.column("x", physical, annotation=annotation)]
        data = pq.write(schema, [{"x": value} for value in values], edit=edit)
        return pq.holding(make_table({"x": kind}, version=3), data, len(values))

    return make


TEXT = ("string", (pq.BYTES, pq.STRING), ["a", "é"])
DECIMALS = ("decimal(4,0)", (pq.FIXED, DECIMAL), [b"\0\1", b"\0\x80", b"\1\0"])
REALS = ("double", (pq.DOUBLE, None), [1.0, math.nan, 9.0])
INTEGERS = ("long", (pq.INT32, None), [1, None, 9])
NO_NULLS = {3: I64(0)}


@pytest.mark.parametrize(
    ("column", "statistics", "text", "doubted"),
    [
        (TEXT, bounds("a", "b"), "x=é", {"order": None}),
        (TEXT, bounds("a", "b"), "x=é", {"order": UNKNOWN_ORDER}),
        (TEXT, bounds("a", "b"), "x=é", {"by": "parquet-mr version 1.7.0"}),
        (TEXT, bounds("a", "b"), "x=é", {"by": "parquet-cpp-arrow version 10.0.1"}),
        (DECIMALS, bounds(b"\0\x80", b"\1\0"), "x=1", {"by": "parquet-cpp version 1.5.1"}),
        (REALS, bounds(f64(1), f64(1)), "x=9", {"order": None}),
        (REALS, bounds(f64(1), f64(1)), "x=9", {"by": "parquet-cpp version 1.3.2"}),
        (INTEGERS, old_bounds(i32(1), i32(2)), "x=9", {"order": UNKNOWN_ORDER}),
        (INTEGERS, NO_NULLS, "x=null", {"by": "parquet-cpp-arrow version 5.0.0"}),
    ],
)
def test_parquet_writers_that_are_doubted(parquet, column, statistics, text, doubted):
    assert count(parquet(*column, statistics, **doubted), text) == 1
    lying = parquet(*column, statistics)
    assert count(lying, text) == 0
    assert cat(lying, f"where/{text}/count.txt", options=["pruning=off"]) == b"1\n"


LONG_TEXT = ("string", (pq.BYTES, pq.STRING), ["a" * 20 + "z"])
DAY_1 = struct.pack("<qi", 0, 2440589)


@pytest.mark.parametrize(
    ("column", "statistics", "text"),
    [
        (("string", (pq.BYTES, pq.STRING), ["é"]), old_bounds("a", "b"), "x=é"),
        (("long", (pq.INT32, UNSIGNED), [-1, 1]), old_bounds(i32(1), i32(1)), "x>5"),
        (("long", (pq.INT32, UNSIGNED), [-1, 1]), bounds(i32(1), i32(-1)), "x>5"),
        (LONG_TEXT, bounds("a" * 16, "a" * 16), "x like '%z'"),
        (LONG_TEXT, bounds("", ""), "x>a"),
        (("binary", (pq.BYTES, None), [b"\xff" * 20]), bounds(b"", b"\xff" * 16), f"x={'ff' * 20}"),
        (DECIMALS, old_bounds(b"\0\x80", b"\1\0"), "x=1"),
        (DECIMALS, bounds(b"\0", b"\1"), "x=256"),
        (("decimal(4,0)", (pq.FIXED, DECIMAL), [b"\xff\0"]), bounds(b"\xff\0", b"\1\0"), "x<0"),
        (REALS, bounds(f64(1), f64(math.nan)), "x=9"),
        (REALS, bounds(f64(math.nan), f64(1)), "x=9"),
        (REALS, bounds(f64(1), f64(9)), "x is nan"),
        (("double", (pq.DOUBLE, None), [1.0, math.nan]), bounds(f64(1), f64(1)), "x!=1"),
        (("double", (pq.DOUBLE, None), [-0.0]), bounds(f64(0), f64(0)), "x<=-0.0"),
        (INTEGERS, bounds(i32(9), i32(1)), "x=9"),
        (INTEGERS, bounds(i64(1), i64(2)), "x=9"),
        (INTEGERS, bounds(i32(1), i32(9)) | {3: I64(3)}, "x=9"),
        (INTEGERS, bounds(i32(1), i32(9)), "x=null"),
        (("timestamp", (pq.INT96, None), [DAY_1]), bounds(bytes(12), bytes(12)), "x=1970-01-02"),
        (("timestamp", (pq.INT32, {6: 6}), [1]), bounds(i32(1), i32(1)), "x=1970-01-02"),
        (
            ("timestamp", (pq.INT64, MILLIS), [86_400_000]),
            bounds(*[i64(86_400_000)] * 2),
            "x>1970-01-01",
        ),
        (("timestamp", (pq.INT64, NANOS), [-1]), bounds(i64(-1), i64(-1)), "x<1970-01-01"),
    ],
)
def test_parquet_statistics_that_could_mislead(parquet, column, statistics, text):
    assert count(parquet(*column, statistics), text) == 1


@pytest.mark.parametrize(
    ("column", "statistics", "settings", "text"),
    [
        (INTEGERS, old_bounds(i32(1), i32(2)), {"by": None, "order": None}, "x=9"),
        (INTEGERS, {3: I64(3)}, {}, "x=9"),
        (REALS, bounds(f64(1), f64(2)), {"order": TOTAL}, "x=9"),
        (REALS, bounds(f64(1), f64(9)) | {9: I64(0)}, {}, "x is nan"),
        (LONG_TEXT, bounds("a" * 16, "a" * 16) | {7: True}, {}, f"x>{'a' * 16}"),
    ],
)
def test_parquet_statistics_that_are_believed(parquet, column, statistics, settings, text):
    assert count(parquet(*column, statistics, **settings), text) == 0


def indexed(table, pages, firsts, column_index, by=JAVA, bloom=b""):
    """A file of one column, whose indexes lie in a page of a kind that readers pass over."""
    sizes = [len(thrift(page.header)[1] + page.body) for page in pages]
    places = [{1: I64(4 + sum(sizes[:at])), 2: sizes[at], 3: I64(n)} for at, n in enumerate(firsts)]
    offsets, index = thrift({1: places})[1], thrift(column_index)[1]
    holder = pq.page(1, {}, offsets + index + bloom)
    start = 4 + sum(sizes) + len(thrift(holder.header)[1])
    rows = sum(page.entries for page in pages)

    def edit(footer):
        chunk = footer[4][0][1][0]
        chunk.update({4: I64(start), 5: len(offsets), 6: I64(start + len(offsets)), 7: len(index)})
        chunk[3][2] = [page.header[5][2] for page in pages]
        chunk[3][14] = I64(start + len(offsets + index)) if bloom else None
        footer.update({6: by, 7: [BY_TYPE]})

    physical = pq.BYTES if table.schema["fields"][0]["type"] == "string" else pq.INT32
    schema = [pq.column("x", physical, pq.REQUIRED)]
    return pq.holding(table, pq.file_of(schema, [[*pages, holder]], rows, edit=edit), rows)


PAGES = [pq.data_page(2, pq.plain(pq.INT32, [n, n + 1])) for n in (0, 2, 4)]
PAGE_BOUNDS = {1: [False] * 3, 2: [*map(i32, (0, 2, 4))], 3: [*map(i32, (1, 3, 5))], 4: 0}
LYING = PAGE_BOUNDS | {3: [*map(i32, (1, 2, 5))]}


@pytest.mark.parametrize(
    ("firsts", "index", "found"),
    [
        ([0, 2, 4], PAGE_BOUNDS, 1),
        ([0, 2, 4], LYING, 0),
        ([0, 2, 4], LYING | {1: [False] * 2}, 1),
        ([0, 4, 2], LYING, 1),
        ([1, 2, 4], LYING, 1),
        ([0, 2, 2], LYING, 1),
        ([0, 2, 6], LYING, 1),
        ([0, 2, 4], {1: [True] * 3, 2: [b""] * 3, 3: [b""] * 3, 5: [I64(-1)] * 3}, 1),
    ],
)
def test_page_indexes(make_table, firsts, index, found):
    assert count(indexed(make_table({"x": "int"}), PAGES, firsts, index), "x=3") == found


def test_an_offset_index_that_does_not_fit_its_pages(make_table):
    done = run(
        "--cat",
        indexed(make_table({"x": "int"}), PAGES, [0, 1, 4], PAGE_BOUNDS),
        "where/x=3/rows.csv",
    )
    assert done.returncode == 1
    assert "forged.parquet: column 'x': its offset index does not fit its pages" in done.stderr


def test_old_pages_that_build_on_the_one_before(make_table):
    first = pq.delta([0, 2]) + pq.delta([3, 1]) + b"abcd"
    second = pq.delta([2, 2]) + pq.delta([1, 1]) + b"ef"
    pages = [pq.data_page(2, data, pq.DELTA_BYTES) for data in (first, second)]
    table = indexed(make_table({"x": "string"}), pages, [0, 2], {}, "parquet-mr version 1.7.0")
    assert cat(table, "where/_pos=3/rows.csv") == b"x\nabf\n"


@pytest.mark.parametrize(
    ("changes", "found"), [({}, 0), ({3: {2: {}}}, 1), ({1: 31}, 1), ({1: 1 << 20}, 1), ({1: 0}, 1)]
)
def test_an_empty_bloom_filter(make_table, changes, found):
    bloom = thrift({1: 32, 2: {1: {}}, 3: {1: {}}, 4: {1: {}}} | changes)[1] + bytes(32)
    table = indexed(make_table({"x": "int"}), PAGES, [0, 2, 4], PAGE_BOUNDS, bloom=bloom)
    assert count(table, "x=3") == found


ROW_INDEX, BLOOM_FILTER = 6, 8
CXX, GO = 1, 3
DAY_MS = 86_400_000


def signed(*numbers, first_tag=1):
    return dict(enumerate(map(orc_encodings.zigzag, numbers), first_tag))


def reals(*numbers):
    return b"".join(bytes([tag << 3 | 1]) + f64(n) for tag, n in enumerate(numbers, 1))


@pytest.fixture
def orc_table(make_table):
    def make(kind, values, statistics, version=9, release=None, bloom=None, **settings):
        table = make_table({"x": kind}, file_format="orc")
        index = {1: [{2: {1: len(values), 10: 0} | statistics}]}
        streams = {(1, ROW_INDEX): index} | ({(1, BLOOM_FILTER): {1: [bloom]}} if bloom else {})
        settings |= {"postscript": {6: version}, "footer": {8: 1000, 12: release}}
        data = orc.write(table.schema, [{1: v} for v in values], streams=streams, **settings)
        (path := table.path / "data/forged.orc").write_bytes(data)
        table.add_file(path, len(values))
        return table

    return make


NOON = ("timestamp", [DAY_MS * 500], {9: signed(0, 0, first_tag=3)})
NO_BITS = {1: 3, 3: bytes(8)}


@pytest.mark.parametrize(
    ("column", "text", "trusted", "doubted"),
    [
        (("int", [9], {2: signed(1, 2)}), "x=9", {}, {"version": 0}),
        (("int", [9], {2: signed(1, 2)}), "x=9", {"writer": orc.TRINO}, {"writer": GO}),
        (("decimal(4,1)", [90], {6: {1: "1", 2: "2.5"}}), "x=9", {"version": 7}, {"version": 6}),
        (NOON, "x>1970-01-01T11:00", {}, {"version": 5}),
        (NOON, "x>1970-01-01T11:00", {}, {"zone": "Asia/Tokyo"}),
        (("string", ["a"], {4: {1: "a  ", 2: "b  "}}), "x=a", {}, {"types": {1: {1: orc.CHAR}}}),
        (
            ("int", [9], {}),
            "x=9",
            {"bloom": NO_BITS, "writer": CXX, "release": "1.8.0"},
            {"bloom": NO_BITS, "writer": CXX, "release": "1.7.0"},
        ),
        (("int", [9], {}), "x=9", {"bloom": NO_BITS}, {"bloom": {1: 3, 3: bytes(7)}}),
    ],
)
def test_orc_writers_that_are_doubted(orc_table, column, text, trusted, doubted):
    assert count(orc_table(*column, **doubted), text) == 1
    assert count(orc_table(*column, **trusted), text) == 0


@pytest.mark.parametrize(
    ("kind", "values", "misleading", "believed", "text"),
    [
        ("double", [9.0], {3: reals(1, 2, math.nan)}, {3: reals(1, 2, 3)}, "x=9"),
        ("double", [9.0], {3: reals(1, 2)}, {3: reals(1, 2, 3)}, "x=9"),
        ("float", [0.1], {3: reals(0.1, 0.1, 0.1)}, {3: reals(0.05, 0.05, 0.05)}, "x='0.1'"),
        ("string", ["a\0z"], {4: {1: "a", 2: "a\0b"}}, {4: {1: "a", 2: "a"}}, "x=a%00z"),
        ("string", [b"\x80"], {4: {1: "\ufffd", 2: "\ufffd"}}, {4: {1: "é", 2: "é"}}, "x=%80"),
        ("date", [-200_000], {7: signed(-199_991, 0)}, {7: signed(-9, 0)}, "x<1422-06-05"),
        (
            "timestamp",
            [999],
            {9: signed(0, 0, first_tag=3)},
            {9: signed(-9000, -9000, first_tag=3)},
            "x>'1970-01-01 00:00:00'",
        ),
        ("int", [9], {1: 0, 10: 0}, {1: 0, 10: 1}, "x=9"),
        ("int", [None], {1: 0, 10: 0}, {1: 1, 10: 0}, "x=null"),
        ("boolean", [True], {5: {1: 2}}, {5: {1: 0}}, "x=true"),
    ],
)
def test_orc_statistics_that_could_mislead(orc_table, kind, values, misleading, believed, text):
    assert count(orc_table(kind, values, misleading), text) == 1
    assert count(orc_table(kind, values, believed), text) == 0
