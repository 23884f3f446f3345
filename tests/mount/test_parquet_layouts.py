"""Sound Parquet files that only old or unusual writers make."""

import gzip
import math
import struct

import pytest

from support import cat, jsonl, list_of, map_of
from support import forged_parquet as pq
from support import struct as struct_of
from support.forged_parquet import BYTES, FIXED, INT32, INT64, REPEATED, REQUIRED, column, group
from support.plain_parquet import I64

FIELD_ID = 9  # in Parquet's SchemaElement
NUMBER = column("n", INT32, REQUIRED)
SINGLES = [{"n": 1}, {"n": 2}]


@pytest.fixture
def read(make_table):
    """read(kind, data, rows) gives the values of the file's column x, read as `kind`."""

    def values(kind, data, rows):
        table = pq.holding(make_table({"x": kind}, version=3), data, rows)
        return [row["x"] for row in jsonl(cat(table, "rows.jsonl"))]

    return values


def repeated(name, *children, annotation=None):
    return group(name, *children, repetition=REPEATED, annotation=annotation)


def wrapped(inner, annotation=pq.LIST):
    return group("x", inner, annotation=annotation)


PAIR = (column("a", INT32, REQUIRED), column("b", INT32))
PAIRS = [{"a": 1, "b": 2}, {"a": 3, "b": None}]
ENTRIES = [{"key": 1, "value": 2}, {"key": 3, "value": None}]
NESTINGS = {
    "repeated primitive": (wrapped(column("e", INT32, REPEATED)), "int", {"e": [1, 2]}, [1, 2]),
    "repeated pair": (
        wrapped(repeated("e", *PAIR)),
        struct_of(a="int", b="int"),
        {"e": PAIRS},
        PAIRS,
    ),
    "repeated list": (
        wrapped(repeated("e", column("e", INT32, REPEATED), annotation=pq.LIST)),
        list_of("int"),
        {"e": [{"e": [1, 2]}, {"e": []}]},
        [[1, 2], []],
    ),
    "named array": (
        wrapped(repeated("array", NUMBER)),
        struct_of(n="int"),
        {"array": SINGLES},
        SINGLES,
    ),
    "named tuple": (
        wrapped(repeated("x_tuple", NUMBER)),
        struct_of(n="int"),
        {"x_tuple": SINGLES},
        SINGLES,
    ),
    "other names": (wrapped(repeated("bag", NUMBER)), "int", {"bag": SINGLES}, [1, 2]),
}


@pytest.mark.parametrize("name", NESTINGS)
def test_legacy_list(read, name):
    node, element, stored, expected = NESTINGS[name]
    data = pq.write([node], [{"x": stored}, {}, {"x": {}}, {"x": stored}])
    assert read(list_of(element), data, 4) == [expected, None, [], expected]


def test_repeated_fields_without_annotation_are_lists(read):
    node = repeated("x", column("a", INT32, REPEATED))
    rows = [[{"a": [1, 2]}, {"a": []}], [], [{"a": [3]}]]
    data = pq.write([node], [{"x": row} for row in rows])
    assert read(list_of(struct_of(a=list_of("int"))), data, 3) == rows


@pytest.mark.parametrize("annotation", [pq.MAP, pq.MAP_KEY_VALUE])
def test_legacy_map(read, annotation):
    node = wrapped(repeated("map", *PAIR, annotation=pq.MAP_KEY_VALUE), annotation)
    data = pq.write([node], [{"x": {"map": PAIRS}}, {}, {"x": {}}])
    assert read(map_of("int", "int"), data, 3) == [ENTRIES, None, []]


def test_map_without_values(read):
    data = pq.write([wrapped(repeated("keys", NUMBER), pq.MAP)], [{"x": {"keys": SINGLES}}])
    assert read(map_of("int", "long"), data, 1) == [[{"key": n, "value": None} for n in (1, 2)]]


@pytest.mark.parametrize("page_entries", [1, 7, 1024, 5000])
def test_rows_that_span_pages(read, page_entries):
    rows = [list(range(n)) for n in [3000, *range(40), 1024, 0]]
    stored = [{"x": row} for row in rows]
    data = pq.write([column("x", INT32, REPEATED)], stored, page_entries)
    assert read(list_of("int"), data, len(rows)) == rows


def test_nulls_and_lengths_survive_the_loss_of_every_stored_member(read):
    interval = column("old", FIXED, annotation={2: 12, 6: 21, FIELD_ID: 99})
    node = pq.list_group("x", group("element", interval))
    items = [{"element": {"old": bytes(12)}}, {}, {"element": {}}]
    data = pq.write([node], [{"x": {"list": items}}, {}, {"x": {}}])
    expected = [[{"new": None}, None, {"new": None}], None, []]
    assert read(list_of(struct_of(new="int")), data, 3) == expected


def int96(julian_day, nanos):
    return struct.pack("<qi", nanos, julian_day)


def decimal(precision, scale, length=None):
    return {2: length, 6: 5, 7: scale, 8: precision}


LAST_NANO = int96(2440587, 86_399_999_999_999)
HALVES = [struct.pack("<H", bits) for bits in (0x3E00, 0x0001, 0xFBFF, 0x7C00, 0x7E00)]
TYPES = {
    "int96 as micros": ("timestamp", pq.INT96, None, [LAST_NANO], ["1969-12-31T23:59:59.999999"]),
    "int96 as nanos": (
        "timestamptz_ns",
        pq.INT96,
        None,
        [LAST_NANO],
        ["1969-12-31T23:59:59.999999999+00:00"],
    ),
    # Spark adds the Julian epoch in 64-bit microseconds, which wraps for so late a time.
    "int96 wrapped by Spark": (
        "timestamp",
        pq.INT96,
        None,
        [int96(-105862232, -32509551616000)],
        ["+290000-12-30T23:00:00.000000"],
    ),
    "uint32": ("long", INT32, {6: 13}, [-1, 5], [2**32 - 1, 5]),
    "uint64": ("long", INT64, {6: 14}, [2**63 - 1], [2**63 - 1]),
    "time in millis": ("time", INT32, {6: 7}, [1001], ["00:00:01.001000"]),
    "timestamp in millis": ("timestamp", INT64, {6: 9}, [-1], ["1969-12-31T23:59:59.999000"]),
    "float16": (
        "double",
        FIXED,
        {2: 2, 10: {15: {}}},
        HALVES,
        [1.5, math.ldexp(1, -24), -65504.0, "Infinity", "NaN"],
    ),
    "decimal of any length": (
        "decimal(9,2)",
        BYTES,
        decimal(9, 2),
        [b"\xff", b"\x00\x80", b"\xff" * 19 + b"\xfe"],
        ["-0.01", "1.28", "-0.02"],
    ),
    "decimal promoted": ("decimal(30,2)", INT32, decimal(9, 2), [-150], ["-1.50"]),
    "enum": ("string", BYTES, {6: 4}, ["red"], ["red"]),
    "json": ("string", BYTES, {6: 19}, ["{}"], ["{}"]),
    "bson": ("binary", BYTES, {6: 20}, [b"\5\0"], ["0500"]),
    "newer logical type": ("string", BYTES, {6: 0, 10: {77: {}}}, ["old"], ["old"]),
    "always null": ("string", INT32, {10: {11: {}}}, [], []),
}


@pytest.mark.parametrize("name", TYPES)
def test_type(read, name):
    kind, physical, annotation, stored, expected = TYPES[name]
    rows = [{"x": value} for value in [None, *stored] * 2]
    data = pq.write([column("x", physical, annotation=annotation)], rows, page_entries=2)
    assert read(kind, data, len(rows)) == [None, *expected] * 2


def test_levels_packed_from_the_highest_bit(read):
    node = group("x", column("n", INT32))
    body = bytes([0b10_01_00_10, 0b01_000000]) + pq.plain(INT32, [1, 2])
    data = pq.file_of([node], [[pq.data_page(5, body, level_encoding=pq.BIT_PACKED)]], 5)
    assert read(struct_of(n="int"), data, 5) == [{"n": 1}, {"n": None}, None, {"n": 2}, {"n": None}]


def lz4_literals(data):
    return bytes([len(data) << 4]) + data


def hadoop_frame(*blocks):
    packed = (lz4_literals(block) for block in blocks)
    total = struct.pack(">I", sum(map(len, blocks)))
    return total + b"".join(struct.pack(">I", len(block)) + block for block in packed)


PACKINGS = {
    "Hadoop's LZ4": (pq.LZ4, hadoop_frame),
    "Hadoop's LZ4 in pieces": (pq.LZ4, lambda d: hadoop_frame(d[:3], d[3:5]) + hadoop_frame(d[5:])),
    "LZ4 without frames": (pq.LZ4, lz4_literals),
    "raw LZ4": (pq.LZ4_RAW, lz4_literals),
    "two gzip members": (pq.GZIP, lambda d: gzip.compress(d[:5]) + gzip.compress(d[5:])),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_compression(read, name):
    codec, pack = PACKINGS[name]
    page = pq.data_page(3, pq.plain(INT32, [7, 8, 9]), pack=pack, checksum=True)
    assert read("int", pq.file_of([column("x", INT32, REQUIRED)], [[page]], 3, codec), 3) == [
        7,
        8,
        9,
    ]


@pytest.mark.parametrize(
    ("kind", "annotation", "spell"),
    [("int", None, int), ("decimal(38,0)", decimal(9, 0), str)],
)
def test_dictionary_and_plain_pages_meet_in_one_batch(read, kind, annotation, spell):
    coded = pq.data_page(5, pq.levels([1, 0, 1, 1, 1]) + b"\1" + pq.runs([1, 0, 0, 1], 1), 8)
    plain = pq.data_page(2, pq.levels([0, 1]) + pq.plain(INT32, [-3]))
    pages = [pq.dictionary_page(2, pq.plain(INT32, [10, 20])), *[coded, plain] * 30]
    data = pq.file_of([column("x", INT32, annotation=annotation)], [pages], 210)
    assert read(kind, data, 210) == [v and spell(v) for v in [20, None, 10, 10, 20, None, -3] * 30]


def test_pages_without_values_are_passed_over(read):
    pages = [
        pq.dictionary_page(0, b""),
        pq.data_page(0, b""),
        pq.page(1, {}, b"an index"),
        pq.data_page(2, pq.levels([0, 0]), pq.DICTIONARY),
        pq.data_page(1, pq.levels([0]), pq.DELTA),
        pq.data_page(1, pq.levels([1]) + pq.plain(INT32, [4])),
        pq.data_page(0, b""),
    ]
    assert read("int", pq.file_of([column("x", INT32)], [pages], 4), 4) == [None, None, None, 4]


def test_prefix_shared_with_the_page_before(read):
    def page(prefixes, lengths, text):
        return pq.data_page(2, pq.delta(prefixes) + pq.delta(lengths) + text, pq.DELTA_BYTES)

    pages = [page([0, 2], [4, 2], b"axisle"), page([3, 0], [1, 1], b"sb")]
    data = pq.file_of([column("x", BYTES, REQUIRED, pq.STRING)], [pages], 4)
    assert read("string", data, 4) == ["axis", "axle", "axls", "b"]


def test_long_page_header_and_footer(read):
    page = pq.data_page(1, pq.plain(INT32, [6]))
    page.header[5][5] = {5: "statistics" * 9000}
    schema = [column("x", INT32, REQUIRED)]
    data = pq.file_of(schema, [[page, page]], 2, edit=lambda f: f.update({6: "writer" * 20_000}))
    assert read("int", data, 2) == [6, 6]


def test_zeros_that_writers_leave_in_the_footer(read):
    def edit(footer):
        footer[3] = I64(0)
        footer[4][0][1][0][3][11] = I64(0)
        footer[4].insert(0, {1: [], 2: I64(0), 3: I64(0)})

    assert read("int", pq.write([column("x", INT32)], [{"x": 1}], edit=edit), 1) == [1]


def test_unreadable_columns_matter_only_when_wanted(read):
    def edit(footer):
        footer[4][0][1][0][3][4] = pq.LZO
        footer[4][0][1][1][8] = {1: {}}

    strange = column("strange", INT32, annotation={10: {77: {}}})
    schema = [column("lzo", INT32), column("secret", INT32), strange, column("x", INT32)]
    assert read("int", pq.write(schema, [{"x": 1}], edit=edit), 1) == [1]
