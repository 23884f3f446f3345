"""What a filter spares of manifests and files, and the statistics that must not mislead it."""

import math
import struct as binary
import uuid
from datetime import date, datetime

import pytest

from support import cat, jsonl, struct
from support.schema import described


def ids(table, text, *options):
    return [row["id"] for row in jsonl(cat(table, f"where/{text}/rows.jsonl", options=options))]


@pytest.mark.parametrize(
    ("transform", "kind", "values", "text"),
    [
        ("identity", "string", ["a", "b", "c"], "v=b"),
        ("identity", "double", [1.0, math.nan, 3.0], "v is nan"),
        ("identity", "int", [1, None, 3], "v=null"),
        ("bucket[16]", "int", [1, 34, 2**20], "v=34"),
        ("bucket[16]", "string", ["a", "iceberg", "c"], "v=iceberg"),
        ("truncate[10]", "long", [-1, 5, 10], "v=0..9"),
        ("truncate[2]", "string", ["aax", "abx", "acx"], "v like 'ab%'"),
        ("year", "date", [date(year, 6, 1) for year in (2025, 2026, 2027)], "v=2026-06"),
        ("month", "date", [date(2026, month, 1) for month in (1, 2, 3)], "v=2026-02-01"),
        ("day", "timestamp", [datetime(2026, 1, day, 9) for day in (1, 2, 3)], "v=2026-01-02"),
        ("hour", "timestamp", [datetime(2026, 1, 1, h) for h in (1, 2, 3)], "v=2026-01-01T02"),
    ],
)
def test_partitions_prune_manifests_and_files(make_table, mount, transform, kind, values, text):
    table = make_table({"id": "int", "v": kind}, [(transform, "v")])
    no_metrics = dict.fromkeys(("value_counts", "null_value_counts", "lower_bounds"))
    for row in enumerate(values):
        table.append([row], record=no_metrics)
    m = mount(table)
    assert m.text(f"where/{text}/select/id/rows.csv") == "id\n1\n"
    assert m.stats()["data_files_scanned"] == 1
    if text != "v is nan":
        assert m.stats()["manifests_parsed"] == 1
    table.commit(operation="replace", merge=True)
    assert cat(table, f"where/{text}/files.tsv").count(b"\n") == 2


def test_bounds_prune_files(make_table, mount):
    table = make_table({"id": "int", "note": "string"})
    for n in range(10):
        table.append([(n * 10 + i, None if n == 4 else "x") for i in range(10)])
    for text, files, rows in (("id=42", 1, 1), ("id=15..34", 3, 20), ("note=null", 1, 10)):
        for m, opened in ((mount(table), files), (mount(table, "pruning=off"), 10)):
            assert len(m.jsonl(f"where/{text}/rows.jsonl")) == rows
            assert (
                m.stats()["data_files_scanned"] == len(m.tsv(f"where/{text}/files.tsv")) == opened
            )
    m = mount(table)
    name = table.current.data_files[3].name
    assert m.text(f"where/_file like '%{name}'/count.txt") == "10\n"
    assert m.stats()["data_files_scanned"] == 1


def test_deletes_of_pruned_partitions_are_not_read(make_table, mount):
    table = make_table({"id": "int", "region": "string"}, ["region"])
    east, west = table.append([(1, "e"), (2, "e"), (3, "w"), (4, "w")]).added
    table.commit([table.position_deletes({file: [0]}) for file in (east, west)])
    m = mount(table)
    assert m.text("where/region=w/select/id/rows.csv") == "id\n4\n"
    assert m.stats()["delete_files_scanned"] == 1
    assert [line["content"] for line in m.tsv("where/region=w/files.tsv")] == [
        "data",
        "position_deletes",
    ]


def test_lying_bounds_need_pruning_off(make_table):
    table = make_table({"id": "int"})
    table.append([(1,), (9,)], record={"upper_bounds": {1: binary.pack("<i", 2)}})
    assert (ids(table, "id=9"), ids(table, "id=9", "pruning=off")) == ([], [9])


def test_count_trusts_footers_and_not_manifests(make_table):
    table = make_table({"id": "int"})
    table.append([(1,), (2,)], record={"record_count": 7})
    assert cat(table, "count.txt") == b"2\n"


LONG_TEXT = "abcdefghijklmnop"
HIGH, LOW = uuid.UUID(int=9 << 124), uuid.UUID(int=1 << 124)


@pytest.mark.parametrize(
    ("kind", "value", "lower", "upper", "text"),
    [
        ("string", LONG_TEXT + "q", LONG_TEXT.encode(), LONG_TEXT.encode(), f"v={LONG_TEXT}q"),
        ("double", 5.0, binary.pack("<d", math.nan), binary.pack("<d", 1), "v=5"),
        ("double", math.nan, binary.pack("<d", 1), binary.pack("<d", 1), "v!=1"),
        ("double", -0.0, binary.pack("<d", 0), binary.pack("<d", 0), "v<=-0"),
        ("uuid", HIGH, LOW.bytes, LOW.bytes, f"v={HIGH}"),
        ("long", 5, binary.pack("<q", 9), binary.pack("<q", 1), "v=5"),
        ("long", 5, b"\1\0\0", b"\1\0\0", "v=5"),
        ("timestamp", 17 * 10**14, *[binary.pack("<q", 17 * 10**11)] * 2, "v=2023"),
        ("timestamp", 17 * 10**14, *[binary.pack("<q", 17 * 10**17)] * 2, "v=2023"),
        ("timestamp_ns", 17 * 10**17, *[binary.pack("<q", 17 * 10**14)] * 2, "v=2023"),
    ],
)
def test_doubtful_bounds_prune_nothing(make_table, kind, value, lower, upper, text):
    table = make_table({"id": "int", "v": kind}, version=3)
    table.append([(1, value)], record={"lower_bounds": {2: lower}, "upper_bounds": {2: upper}})
    assert ids(table, text) == [1]


def test_nulls_that_a_writer_left_uncounted(make_table):
    table = make_table({"id": "int", "s": struct(x="double")}, file_format="avro")
    table.append([(1, None)], record={"null_value_counts": {3: 0}, "value_counts": {3: 0}})
    assert ids(table, "s.x=null") == [1]


def test_default_of_a_column_that_the_file_lacks(make_table):
    table = make_table({"id": "int", "v": described("int", initial_default=7)}, version=3)
    counts = {"null_value_counts": {2: 1}, "value_counts": {2: 1}}
    table.append([(1, None)], omit=["v"], record=counts)
    assert (ids(table, "v=7"), ids(table, "v=null")) == ([1], [])


def test_bounds_from_before_a_promotion(make_table, mount):
    table = make_table({"id": "int", "v": "float", "d": "date"}, version=3)
    table.append([(-1, 0.5, date(2026, 1, 2))])
    table.append([(2, 1.5, date(2026, 3, 4))])
    for name, kind in (("id", "long"), ("v", "double"), ("d", "timestamp")):
        table.alter_column(name, type=kind)
    m = mount(table)
    for text in ("id<0", "v=0.5", "d=2026-01-02T00"):
        assert m.text(f"where/{text}/select/id/rows.csv") == "id\n-1\n"
    assert m.stats()["data_files_scanned"] == 3


@pytest.mark.parametrize(
    ("transform", "kind", "value", "partition", "text"),
    [
        ("day", "timestamp", datetime(1969, 12, 30), -1, "v=1969-12-30"),
        ("truncate[10]", "int", -(2**31), 2**31 - 2, "v<0"),
        ("bucket[8]", "string", "😀", 0, "v=😀"),
        ("bucket[8]", "string", "😀", 1, "v=😀"),
    ],
)
def test_partitions_as_java_has_written_them(make_table, transform, kind, value, partition, text):
    table = make_table({"id": "int", "v": kind}, [(transform, "v")])
    table.commit([table.data_file([(1, value)], (partition,))])
    assert ids(table, text) == [1]
