"""The bytes of rows.csv and rows.jsonl."""

import math
import random
import struct as binary
from decimal import Decimal

import pytest

from support import cat, jsonl, list_of, map_of, struct
from support.samples import EVERY_SPELLING, EVERY_TYPE, EVERY_VALUE, SIMPLE
from support.text import as_csv, compact, csv, lines


def one_column(make_table, kind, values):
    table = make_table({"c": kind}, version=3)
    table.append([(value,) for value in values])
    return table


def cells(table, *options):
    return [cell for (cell,) in csv(cat(table, "rows.csv", options=options))[1:]]


def test_both_formats_spell_every_type_alike(make_table):
    table = make_table(EVERY_TYPE)
    table.append([EVERY_VALUE])
    assert cat(table, "rows.jsonl").decode() == compact(EVERY_SPELLING) + "\n"
    assert csv(cat(table, "rows.csv")) == [list(EVERY_TYPE), *as_csv([EVERY_SPELLING])]


def test_csv_quoting(make_table):
    table = make_table({"a,b": "string", 'q"': "binary"})
    table.append([(None, None), ("", b""), ('x"y', b"\1"), ("1,2", None), ("a\r\nb", None)])
    assert cat(table, "rows.csv") == b'"a,b","q"""\n,\n"",""\n"x""y",01\n"1,2",\n"a\r\nb",\n'


def test_every_special_character_at_every_offset(make_table):
    specials = [*map(chr, range(0x20)), '"', ",", "\\", "\x7f", "é", "\u2028", "😀"]
    texts = ["a" * at + c + "b" * (at % 7) for c in specials for at in range(70)]
    table = one_column(make_table, "string", texts)
    assert cells(table) == [row["c"] for row in jsonl(cat(table, "rows.jsonl"))] == texts


def test_bytes_that_are_not_utf8(make_table):
    table = one_column(make_table, "string", ["a\udcffb", "cut\udcc3"])
    assert cat(table, "rows.csv") == b"c\na\xffb\ncut\xc3\n"
    assert jsonl(cat(table, "rows.jsonl")) == [{"c": "a\ufffdb"}, {"c": "cut\ufffd"}]


def test_nested_values_are_json_in_csv(make_table):
    columns = {"s": struct({'k"': "string"}), "l": list_of("double"), "m": map_of("int", "date")}
    table = make_table(columns, file_format="avro")
    table.append([({'k"': 'a"\n,'}, [math.nan, None], {2: 0, 1: None}), ({}, [], {}), {}])
    assert csv(cat(table, "rows.csv"))[1:] == as_csv(table.rows())


def test_doubles_are_spelled_as_python_does(make_table):
    pick = random.Random(1)
    values = [0.0, -0.0, 1.0, 1e15, 1e16, 1e-4, 1e-5, 5e-324, 1.7976931348623157e308, 123456.789]
    values += filter(math.isfinite, binary.unpack("<2000d", pick.randbytes(16_000)))
    table = one_column(make_table, "double", [*values, math.nan, math.inf, -math.inf])
    assert cells(table) == [*map(repr, values), "NaN", "Infinity", "-Infinity"]
    assert lines(cat(table, "rows.jsonl"))[-3] == b'{"c":"NaN"}'


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [
        ("int", -(1 << 31), (1 << 31) - 1),
        ("long", -(1 << 63), (1 << 63) - 1),
        ("date", -719_162, 2_932_896),
        ("time", 0, 86_399_999_999),
        ("timestamptz", -62_135_596_800_000_000, 253_402_300_799_999_999),
        ("timestamp_ns", -(1 << 63), (1 << 63) - 1),
        ("decimal(9,0)", 1 - 10**9, 10**9 - 1),
        ("decimal(18,18)", 1 - 10**18, 10**18 - 1),
        ("decimal(38,7)", 1 - 10**38, 10**38 - 1),
    ],
)
def test_numbers_over_their_whole_range(make_table, kind, low, high):
    pick = random.Random(2)
    values = [low, high, 0, *(pick.randint(low, high) >> pick.randrange(64) for _ in range(1000))]
    table = one_column(make_table, kind, values)
    assert csv(cat(table, "rows.csv"))[1:] == as_csv(table.rows())


def test_floats_are_the_shortest_text_for_32_bits(make_table):
    values = binary.unpack("<1000f", random.Random(3).randbytes(4000))
    table = one_column(make_table, "float", [*values, 16777216.0, 0.3])
    assert jsonl(cat(table, "rows.jsonl")) == table.rows()


def test_spreadsheet_option_disarms_text_alone(make_table):
    table = make_table({"=t": "string", "n": "int", "d": "decimal(3,1)"})
    risky = ["=1+1", "+1", "-1", "@x", "\tx", "\rx", '=A("b,c")']
    table.append([(text, -1, Decimal("-1.5")) for text in [*risky, "a=b"]])
    options = ["csv=spreadsheet"]
    assert csv(cat(table, "rows.csv", options=options)) == [
        ["'=t", "n", "d"],
        *([f"'{text}", "-1", "-1.5"] for text in risky),
        ["a=b", "-1", "-1.5"],
    ]
    assert csv(cat(table, "rows.csv"))[1:] == as_csv(table.rows())
    assert jsonl(cat(table, "rows.jsonl", options=options)) == table.rows()


def test_value_larger_than_any_buffer(make_table, mount):
    table = make_table(SIMPLE)
    table.append([(1, "a"), (2, 'long "text" ' * 500_000), (3, "b")])
    m = mount(table)
    assert m.jsonl("rows.jsonl") == table.rows()
    assert (m / "rows.csv").stat().st_size == len(m.read("rows.csv")) > 7_000_000
