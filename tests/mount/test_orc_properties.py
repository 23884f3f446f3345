"""Seeded tables, on which we, pyarrow and the values written must all agree.

Each is written twice: by pyarrow, and by our writer, which also has LZO, zones and every form
of run, and which cuts runs and chunks at odd places.
"""

import io
import random

import pytest

from support import orc, text
from support.mounting import cat
from support.random_orc import ARROW_CODECS, arrow_orc, random_table
from support.values import as_json

OWN_CODECS = ["none", "zlib", "snappy", "lzo", "lz4", "zstd"]
ROW_COUNTS = [1, 17, 600, 1500]


def check(table, rows, arrow, data):
    assert arrow_orc.read_table(io.BytesIO(data)).cast(arrow.schema).equals(arrow)
    (path := table.path / "data/rows.orc").write_bytes(data)
    table.add_file(path, len(rows))
    assert text.jsonl(cat(table, "rows.jsonl")) == [as_json(table.schema, row) for row in rows]


@pytest.mark.parametrize("seed", range(20))
def test_written_by_pyarrow(make_table, seed):
    chance, out = random.Random(seed), io.BytesIO()
    table, rows, arrow = random_table(make_table, chance, ROW_COUNTS)
    arrow_orc.write_table(
        arrow,
        out,
        compression=ARROW_CODECS[seed % 5],
        file_version=["0.11", "0.12"][seed % 2],
        compression_strategy=chance.choice(["speed", "compression"]),
        dictionary_key_size_threshold=chance.choice([0.0, 1.0]),
        batch_size=chance.choice([100, 1024]),
        stripe_size=chance.choice([1024, 1 << 26]),
    )
    check(table, rows, arrow, out.getvalue())


@pytest.mark.parametrize("seed", range(24))
def test_written_by_us(make_table, seed):
    chance = random.Random(-1 - seed)
    table, rows, arrow = random_table(make_table, chance, ROW_COUNTS)
    data = orc.write(
        table.schema,
        rows,
        codec=OWN_CODECS[seed % 6],
        runs_version=1 if seed < 6 else 2,
        block_bytes=chance.choice([13, 300, 1 << 16]),
        stripe_rows=chance.choice([70, 1000, 1 << 20]),
        dictionary=chance.random() < 0.5,
        seed=seed,
    )
    check(table, rows, arrow, data)


@pytest.mark.parametrize("codec", ["none", "lzo", "zstd", "brotli"])
def test_streams_of_many_chunks_and_a_large_dictionary(make_table, codec):
    table = make_table({"n": "double", "word": "string"}, file_format="orc")
    rows = [(n % 5000 / 3, f"{n * 7919 % 17000:x}") for n in range(20_000)]
    table.append(rows, codec=codec, dictionary=True)
    assert text.jsonl(cat(table, "rows.jsonl")) == table.rows()


@pytest.mark.parametrize(
    "zone", ["America/Los_Angeles", "America/Santiago", "Africa/Casablanca", "Pacific/Apia"]
)
def test_zones(make_table, zone):
    chance, table = random.Random(zone), make_table({"t": "timestamp_ns"}, version=3)
    # From 1922 on: pyarrow leaves out the local mean time before a zone's first transition.
    seconds = [chance.randint(-15 * 10**8, 8 * 10**9) for _ in range(2000)]
    rows = [{1: second * 10**9 + chance.randrange(10**9)} for second in seconds]
    data = orc.write(table.schema, rows, stripe_footer={3: zone})
    arrow = arrow_orc.read_table(io.BytesIO(data))
    shifted = [{1: nanos} for nanos in arrow["t"].cast("int64").to_pylist()]
    assert shifted != rows
    check(table, shifted, arrow, data)
