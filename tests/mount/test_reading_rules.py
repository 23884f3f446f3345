"""How a data file's columns become a table's: ids, evolution, mappings, partitions, defaults."""

import json
import struct as binary
from decimal import Decimal

import pytest

from support import cat, jsonl, list_of, map_of, refusal, struct
from support.samples import EVERY_SPELLING, EVERY_TYPE, EVERY_VALUE, REGIONAL, SIMPLE, numbered
from support.schema import described, name_mapping

MAPPING = "schema.name-mapping.default"
NESTED = {
    "s": struct(a="int", b="string"),
    "l": list_of(struct(a="int")),
    "m": map_of("string", struct(a="float")),
}
NESTED_ROWS = [
    ({"a": 1, "b": "x"}, [{"a": 2}, None], {"k": {"a": 0.5}, "n": None}),
    (None, None, None),
    ({}, [], {}),
]

both_formats = pytest.mark.parametrize("file_format", ["parquet", "avro"])


def rows(table):
    return jsonl(cat(table, "rows.jsonl"))


@both_formats
def test_every_primitive_type(make_table, file_format):
    table = make_table(EVERY_TYPE, file_format=file_format)
    table.append([EVERY_VALUE, (None,) * len(EVERY_VALUE)])
    assert rows(table) == [EVERY_SPELLING, dict.fromkeys(EVERY_TYPE)]


@both_formats
def test_types_of_version_3(make_table, file_format):
    kinds = ["timestamp_ns", "timestamptz_ns", "unknown", "geometry", "geography"]
    table = make_table({kind: kind for kind in kinds}, version=3, file_format=file_format)
    point = binary.pack("<BIdd", 1, 1, 30, 10.5)
    table.append([(-1, 1_000_000_001, None, point, point)])
    assert list(rows(table)[0].values()) == [
        "1969-12-31T23:59:59.999999999",
        "1970-01-01T00:00:01.000000001+00:00",
        None,
        "POINT (30 10.5)",
        "POINT (30 10.5)",
    ]


@both_formats
def test_columns_follow_their_ids(make_table, file_format):
    table = make_table({"a": "int", "b": "int", "c": "int"}, file_format=file_format)
    table.append([(1, 2, 3)])
    table.alter_column("a", name="was a")
    table.alter_column("b", name="a")
    table.drop_column("c")
    table.add_column("c", "string")
    table.move_first("a")
    table.append([(20, 10, "new")])
    assert cat(table, "rows.csv") == b"a,was a,c\n2,1,\n20,10,new\n"


@both_formats
@pytest.mark.parametrize(
    ("old", "new", "value", "spelled"),
    [
        ("int", "long", -5, -5),
        ("float", "double", 0.1, 0.10000000149011612),
        ("decimal(4,2)", "decimal(30,2)", Decimal("-12.34"), "-12.34"),
        ("date", "timestamp", -1, "1969-12-31T00:00:00.000000"),
        ("date", "timestamp_ns", 1, "1970-01-02T00:00:00.000000000"),
        ("unknown", "string", None, None),
    ],
)
def test_promotion(make_table, file_format, old, new, value, spelled):
    table = make_table({"id": "int", "c": old}, version=3, file_format=file_format)
    table.append([(1, value)])
    table.alter_column("c", type=new)
    assert rows(table) == [{"id": 1, "c": spelled}]


@both_formats
@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("string", "x", "long"),
        ("double", 0.1, "int"),
        ("int", 1, struct(x="int")),
        ("date", 1 << 20, "timestamp_ns"),
    ],
)
def test_impossible_change_of_type_is_refused(make_table, file_format, old, value, new):
    table = make_table({"c": old}, version=3, file_format=file_format)
    (file,) = table.append([(value,)]).added
    table.alter_column("c", type=new)
    assert file.name in refusal(table, "rows.csv")


def test_nested_evolution(make_table):
    table = make_table(NESTED, file_format="avro")
    table.append(NESTED_ROWS)
    table.move_first(("s", "b"))
    table.alter_column(("s", "a"), name="renamed", type="long")
    table.add_column(("s", "added"), described("int", initial_default=7))
    table.drop_column(("l", "element", "a"))
    table.add_column(("l", "element", "a"), "string")
    table.alter_column(("m", "value", "a"), type="double")
    table.add_column("later", struct(x=list_of("int")))
    assert rows(table) == table.rows()
    assert rows(table)[0]["s"] == {"b": "x", "renamed": 1, "added": 7}


@both_formats
def test_file_with_none_of_the_columns_still_gives_its_rows(make_table, file_format):
    table = make_table({"old": "int"}, file_format=file_format)
    table.append([(1,), (2,)])
    table.add_column("new", "int")
    table.drop_column("old")
    assert rows(table) == [{"new": None}] * 2


def test_every_type_from_its_identity_partition(make_table):
    table = make_table({"id": "int", **EVERY_TYPE}, list(EVERY_TYPE))
    table.append([(1, *EVERY_VALUE), (2, *[None] * len(EVERY_VALUE))], omit=EVERY_TYPE)
    assert rows(table) == [{"id": 1, **EVERY_SPELLING}, {"id": 2, **dict.fromkeys(EVERY_TYPE)}]


def test_false_and_zero_are_partition_values(make_table):
    columns = {"b": "boolean", "n": "int", "d": "double", "s": "string"}
    table = make_table({"id": "int", **columns}, list(columns))
    table.append([(1, False, 0, 0.0, "")], omit=columns)
    assert cat(table, "rows.csv") == b'id,b,n,d,s\n1,false,0,0.0,""\n'


def test_only_identity_partitions_give_values(make_table):
    table = make_table(REGIONAL, [("truncate[2]", "region")])
    table.append([(1, "east")], omit=["region"])
    assert rows(table) == [{"id": 1, "region": None}]


def test_partition_value_is_promoted_and_comes_before_the_default(make_table):
    table = make_table({"id": "int", "f": described("float", initial_default=9.0)}, ["f"])
    table.append([(1, 0.1)], omit=["f"])
    table.alter_column("f", type="double")
    assert rows(table) == [{"id": 1, "f": 0.10000000149011612}]


def test_initial_default_of_every_type(make_table):
    table = make_table({"id": "int"}, version=3)
    table.append([(1,)])
    with table.transaction():
        for name, kind in EVERY_TYPE.items():
            table.add_column(name, described(kind, initial_default=EVERY_SPELLING[name]))
    table.append([{"id": 2}])
    assert rows(table) == [{"id": 1, **EVERY_SPELLING}, {"id": 2, **dict.fromkeys(EVERY_TYPE)}]


def test_nested_initial_defaults(make_table):
    table = make_table({"id": "int"}, version=3)
    table.append([(1,)])
    table.add_column("l", described(list_of("int"), initial_default=[1, 2]))
    pairs = {"keys": ["a"], "values": [1]}
    table.add_column("m", described(map_of("string", "int"), initial_default=pairs))
    inner = struct(x=described("int", initial_default=5), y="int")
    table.add_column("s", described(inner, initial_default={}))
    table.add_column("w", described("int", write_default=3))
    assert rows(table) == [
        {"id": 1, "l": [1, 2], "m": [{"key": "a", "value": 1}], "s": {"x": 5, "y": None}, "w": None}
    ]


@both_formats
def test_name_mapping(make_table, file_format):
    table = make_table({"a": "int", "b": "int", "c": "int"}, file_format=file_format)
    table.append([(1, 2, 3)], ids=False)
    mapping = [{"field-id": 2, "names": ["z", "a"]}, {"field-id": 1, "names": ["b"]}]
    table.metadata["properties"][MAPPING] = json.dumps([*mapping, {"names": ["c"]}])
    table.append([(4, 5, 6)])
    assert cat(table, "rows.csv") == b"a,b,c\n2,1,\n4,5,6\n"


def test_nested_name_mapping(make_table):
    table = make_table(NESTED, file_format="avro")
    table.append(NESTED_ROWS, ids=False)
    table.metadata["properties"][MAPPING] = json.dumps(name_mapping(table.schema))
    for path in (("s", "a"), ("l", "element", "a"), ("m", "value", "a"), "s"):
        table.alter_column(path, name="renamed")
    assert rows(table) == table.rows()


def test_broken_name_mapping_is_refused(make_table):
    table = make_table(SIMPLE, properties={MAPPING: "[{"})
    table.append(numbered(0, 1), ids=False)
    assert "mapping" in refusal(table, "rows.csv")


@both_formats
def test_neither_ids_nor_a_mapping_means_by_name(make_table, file_format):
    table = make_table(SIMPLE, file_format=file_format)
    table.append(numbered(0, 2), ids=False)
    table.move_first("name")
    assert rows(table) == table.rows()


def test_footer_that_says_0_rows(make_table):
    table = make_table(SIMPLE)
    table.append(numbered(0, 5), total_rows=0, group_rows=2)
    assert rows(table) == table.rows()


@both_formats
def test_key_metadata_on_a_plain_file_and_a_file_without_rows(make_table, file_format):
    table = make_table(SIMPLE, file_format=file_format)
    table.commit([table.data_file([])])
    table.append(numbered(0, 2), record={"key_metadata": b"key"})
    assert rows(table) == table.rows()


def test_encrypted_file_is_refused_by_name(make_table):
    table = make_table(SIMPLE)
    (file,) = table.append(numbered(0, 2), record={"key_metadata": b"key"}).added
    file.path.write_bytes(b"PARE" + file.path.read_bytes()[4:-4] + b"PARE")
    message = refusal(table, "rows.csv")
    assert file.name in message
    assert "encrypt" in message


def test_unknown_file_format_is_refused_by_name(make_table):
    table = make_table(SIMPLE)
    table.append(numbered(0, 2), record={"file_format": "LANCE"})
    assert "lance" in refusal(table, "rows.csv").lower()


def test_a_reused_name_does_not_match_a_file_without_ids(make_table):
    table = make_table({"a": "string"})
    table.append([("old",)], ids=False)
    table.alter_column("a", name="b")
    table.add_column("a", "string")
    assert cat(table, "rows.jsonl") == b'{"b":"old","a":null}\n'


def test_defaults_inside_lists_and_structs(make_table):
    table = make_table({"id": "int"}, version=3)
    table.append([(1,)])
    point = struct(
        x=described("int", id=20), y=described(list_of("int"), id=21, initial_default=[5])
    )
    table.add_column("l", described(list_of(point), initial_default=[{"20": 1}, {"21": []}, None]))
    assert rows(table) == [{"id": 1, "l": [{"x": 1, "y": [5]}, {"x": None, "y": []}, None]}]


@pytest.mark.parametrize(
    ("kind", "default"),
    [
        (list_of("int"), 1),
        (map_of("int", "int"), {"keys": [1], "values": []}),
        (struct(x="int"), []),
    ],
)
def test_default_of_the_wrong_shape_is_refused(make_table, kind, default):
    table = make_table({"id": "int"}, version=3)
    table.append([(1,)])
    table.add_column("c", described(kind, initial_default=default))
    assert f"the default of 'c': not a valid {kind['type']}" in refusal(table, "rows.csv")


def test_absent_struct_comes_from_its_member_s_partition(make_table):
    table = make_table({"id": "int", "s": struct(x="int", y="int")}, file_format="avro")
    table.set_spec([("identity", ("s", "x"), "x")])
    table.append([(1, {"x": 7}), (2, None)], omit=["s"])
    assert rows(table) == [{"id": 1, "s": {"x": 7, "y": None}}, {"id": 2, "s": None}]


def test_partition_value_that_an_older_schema_cannot_hold_is_refused(make_table):
    table = make_table({"id": "int", "d": "decimal(9,0)"}, ["d"])
    table.commit()
    table.alter_column("d", type="decimal(30,0)")
    table.append([(1, Decimal(10**25))], omit=["d"])
    assert "partition value of 'd' does not fit" in refusal(table, "diff/main..main~1/rows.csv")


@both_formats
def test_bare_integers_are_read_as_dates_and_timestamps(make_table, file_format):
    table = make_table({"d": "int", "t": "long"}, file_format=file_format)
    table.append([(1, 1)])
    table.alter_column("d", type="date")
    table.alter_column("t", type="timestamp")
    assert rows(table) == [{"d": "1970-01-02", "t": "1970-01-01T00:00:00.000001"}]
