"""Seeded schemas, encodings, codecs and page sizes: we read the values that pyarrow wrote."""

import random

import pytest

from support import cat, jsonl, refusal
from support.random_parquet import as_json, pa, pq, random_data, random_kind, random_settings
from support.schema import field, with_ids
from support.values import spelled


def commit(table, data, **settings):
    path = table.path / "data" / "arrow.parquet"
    pq.write_table(data, path, **settings)
    table.add_file(path, len(data))
    return path


def check(table, data, **settings):
    """Against the table written: pyarrow cannot read back its own empty first pages."""
    commit(table, data, **settings)
    expected = as_json(table.schema, data.to_struct_array().combine_chunks())
    found = jsonl(cat(table, "rows.jsonl"))
    assert len(found) == len(expected)
    for number, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        assert ours == theirs, f"row {number}"


@pytest.mark.parametrize("seed", range(80))
def test_random_file(make_table, seed):
    rng = random.Random(seed)
    members = [field(f"c{i}", random_kind(rng, seed % 5)) for i in range(rng.randint(3, 9))]
    schema = with_ids({"type": "struct", "fields": members})
    count = rng.choice([1, 17, 300, 1500, 6000 if seed % 5 < 2 else 200])
    data = random_data(rng, schema, count)
    table = make_table(schema, version=3)
    check(table, data, **random_settings(rng, data))


def test_int96(make_table):
    ticks = [0, -1, None, 1_700_000_000_123_456_789, -(2**62)]
    table = make_table({"at": "timestamp_ns"}, version=3)
    data = pa.table({"at": pa.array(ticks, pa.timestamp("ns"))})
    check(table, data, use_deprecated_int96_timestamps=True)


def test_every_float16(make_table):
    halves = pa.array(range(1 << 16), pa.uint16()).view(pa.float16())
    table = make_table({"x": "double"})
    commit(table, pa.table({"x": halves}))
    expected = [spelled("double", value) for value in halves.cast(pa.float64()).to_pylist()]
    assert [row["x"] for row in jsonl(cat(table, "rows.jsonl"))] == expected


def test_dictionaries_that_are_unpacked_in_two_steps(make_table):
    """Only the front of a large zstd dictionary is unpacked for the first rows."""
    numbers = [n * 7919 for n in range(70_000)]
    columns = {
        "n": numbers,
        "text": [f"{n:020}" if n % 3 else None for n in numbers],
        "huge": [None] * 50 + ["x" * 600_000, "y"] + [None] * (len(numbers) - 52),
    }
    table = make_table({"n": "long", "text": "string", "huge": "string"})
    check(table, pa.table(columns), compression="zstd")


def test_damage_behind_the_front_of_a_dictionary(make_table):
    table = make_table({"n": "long"})
    data = pa.table({"n": [n * 7919 for n in range(70_000)]})
    path = commit(table, data, compression="zstd")
    end = pq.ParquetFile(path).metadata.row_group(0).column(0).data_page_offset
    whole = path.read_bytes()
    path.write_bytes(whole[: end - 20_000] + bytes(20_000) + whole[end:])
    assert "column 'n': zstd data is corrupt" in refusal(table, "rows.jsonl")
