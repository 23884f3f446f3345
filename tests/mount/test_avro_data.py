"""Avro data files."""

import struct as binary

import pytest

from support import avro, cat, jsonl, list_of, map_of, refusal, required, struct
from support.samples import SIMPLE, numbered


def rows(table):
    return jsonl(cat(table, "rows.jsonl"))


def with_raw_file(table, kind, count, data, codec="null"):
    """Commits one block of bytes, as records of a single field with id 1."""
    schema = {"type": "record", "name": "r", "fields": [{"name": "c", "type": kind, "field-id": 1}]}
    path = table.path / "data/raw.avro"
    path.write_bytes(avro.header(schema, codec) + avro.block(count, data))
    table.add_file(path, count)
    return table


@pytest.mark.parametrize("codec", avro.CODECS)
def test_codecs_with_many_and_empty_blocks(make_table, codec):
    table = make_table(SIMPLE, file_format="avro")
    table.append(numbered(0, 10_000), codec=codec, block_records=777, empty_blocks=True)
    assert rows(table) == table.rows()


def test_nesting(make_table):
    columns = {
        "grid": list_of(list_of("int")),
        "deep": struct(a=required(struct(b=list_of(map_of("string", list_of("uuid")))))),
        "keyed": map_of(struct(x="int", y="string"), "boolean"),
    }
    table = make_table(columns, file_format="avro")
    some = table.in_model_form(
        [
            ([[1, None], [], None], {"a": {"b": [{"k": [bytes(16)], "e": []}, {}, None]}}, None),
            ([], {"a": {"b": None}}, {}),
            (None, None, None),
        ]
    )
    x, y = (f["id"] for f in table.schema["fields"][2]["type"]["key"]["fields"])
    some[0][3] = [({x: 2, y: None}, True), ({x: 1, y: "a"}, None)]
    table.commit([table.rewritten(some * 2000)])
    assert rows(table) == table.rows()


def test_map_keeps_the_file_s_order(make_table):
    table = make_table({"m": map_of("string", "int")}, file_format="avro")
    table.append([({"z": 1, "": 2, "a": 3},)])
    assert [pair["key"] for pair in rows(table)[0]["m"]] == ["z", "", "a"]


def test_string_and_map_key_with_a_zero_byte(make_table):
    table = make_table({"s": "string", "m": map_of("string", "int")}, file_format="avro")
    table.append([("a\0b", {"k\0a": 1, "k\0b": 2})])
    assert rows(table) == table.rows()


@pytest.mark.parametrize(
    ("column", "kind", "data", "value"),
    [
        ("int", ["int", "null"], b"\0\x0e", 7),
        ("string", {"type": "enum", "name": "e", "symbols": ["A", "B"]}, b"\2", "B"),
        (
            "timestamp",
            {"type": "long", "logicalType": "timestamp-millis"},
            b"\2",
            "1970-01-01T00:00:00.001000",
        ),
        (
            "decimal(9,2)",
            {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
            b"\2\xff",
            "-0.01",
        ),
        (list_of("int"), {"type": "array", "items": "int", "element-id": 2}, b"\3\4\2\4\0", [1, 2]),
    ],
)
def test_forms_that_other_writers_use(make_table, column, kind, data, value):
    assert rows(with_raw_file(make_table({"c": column}), kind, 1, data)) == [{"c": value}]


@pytest.mark.parametrize(
    ("kind", "count", "data"),
    [
        ("string", 1, avro.long(1 << 40) + b"x"),
        ("string", 1, avro.long(-5) + b"x"),
        ("string", 2, b"\2x"),
        ("string", 1, b"\2x\2y"),
        ("string", -1, b"\2x"),
        ("string", 1 << 50, b"\2x"),
        ("string", 1, b"\xff" * 20),
        (["null", "string"], 1, b"\4\2x"),
        ("nonsense", 1, b"\2x"),
        (["null", "r"], 1, b"\2" * 100_000 + b"\0"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_block_is_refused(make_table, kind, count, data):
    table = with_raw_file(make_table({"c": "string"}), kind, count, data)
    assert "raw.avro" in refusal(table, "rows.csv")


def test_wrong_snappy_checksum_is_refused(make_table):
    data = avro.snappy(b"\2x") + binary.pack(">I", 1)
    table = with_raw_file(make_table({"c": "string"}), "string", 1, data, "snappy")
    assert "raw.avro" in refusal(table, "rows.csv")


def test_cut_at_a_block_boundary_is_refused(make_table):
    table = make_table(SIMPLE, file_format="avro")
    (file,) = table.append(numbered(0, 9), block_records=3).added
    data = file.path.read_bytes()
    file.path.write_bytes(data[: avro.block_ends(data)[-2]])
    assert file.name in refusal(table, "rows.csv")
