"""Generate large, valid Apache Iceberg v2 tables for benchmarks.

Usage: python -m bench.generate SHAPE DIR [--size N] [--seed S]

Shapes, and what --size counts for each:

  deep  Snapshots (40,000). Every commit appends one data file through its own
        small manifest and its own manifest list. Small manifests are merged
        from time to time, so no list names more than about 100 manifests.
  wide  Data files (200,000), 1,000 to a manifest, with full statistics for 12
        columns, partitioned by day and added in up to 5 commits.
  rows  Rows (5,000,000) of taxi-like trips in 10 zstd Parquet files, then a
        copy-on-write commit that changes 100 rows of one file.

The data files of `deep` and `wide` are hard links to a few small Parquet
files, so rows repeat, but every count, size, bound and partition value in the
metadata is true. Only the newest metadata file is written. Locations are
absolute: to move a table, generate it again. The same arguments and library
versions give the same bytes.

Needs pyiceberg, pyarrow and fastavro.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg import types
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import DayTransform

from .fast_writer import FIRST_DAY, MICROS_PER_DAY, DataFile, Manifest, TableWriter

T = TypeVar("T")

EVENTS = Schema(
    types.NestedField(1, "id", types.LongType(), required=True),
    types.NestedField(2, "seen_at", types.TimestamptzType()),
    types.NestedField(3, "kind", types.StringType()),
    types.NestedField(4, "value", types.DoubleType()),
)
TRIPS = Schema(
    types.NestedField(1, "trip_id", types.LongType(), required=True),
    types.NestedField(2, "vendor_id", types.IntegerType()),
    types.NestedField(3, "pickup_at", types.TimestampType()),
    types.NestedField(4, "dropoff_at", types.TimestampType()),
    types.NestedField(5, "passengers", types.IntegerType()),
    types.NestedField(6, "distance", types.DoubleType()),
    types.NestedField(7, "pickup_lon", types.DoubleType()),
    types.NestedField(8, "fare", types.DecimalType(9, 2)),
    types.NestedField(9, "tip", types.DecimalType(9, 2)),
    types.NestedField(10, "payment", types.StringType()),
    types.NestedField(11, "zone", types.StringType()),
    types.NestedField(12, "rider", types.StringType()),
)
UNPARTITIONED = PartitionSpec()
BY_PICKUP_DAY = PartitionSpec(PartitionField(3, 1000, DayTransform(), "pickup_day"))


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Yield consecutive slices of at most `size` items."""
    for start in range(0, len(items), size):
        yield items[start : start + size]


# Row data.


def make_trips(rng: random.Random, first_id: int, count: int, day: int) -> pa.Table:
    """Return `count` random TRIPS rows, all picked up on `day`."""

    def uniform(low: float, high: float) -> pa.Array:
        unit = pc.random(count, initializer=rng.getrandbits(63))
        return pc.add(pc.multiply(unit, float(high - low)), float(low))

    def integers(low: int, high: int) -> pa.Array:
        return pc.floor(uniform(low, high)).cast(pa.int64())

    def with_nulls(values: pa.Array, share: float) -> pa.Array:
        return pc.if_else(pc.less(uniform(0, 1), share), None, values)

    def choices(options: Sequence[str]) -> pa.Array:
        return pa.array(options).take(integers(0, len(options)))

    def money(max_cents: int) -> pa.Array:
        return integers(0, max_cents).cast(pa.decimal128(19, 0)).view(pa.decimal128(9, 2))

    pickup = pc.add(integers(0, MICROS_PER_DAY).sort(), day * MICROS_PER_DAY)
    dropoff = pc.add(pickup, pc.multiply(integers(60, 3600), 1_000_000))
    # One zone in ten holds a comma, so that CSV writers have something to quote.
    zones = [f"Zone {n}, North" if n % 10 == 0 else f"Zone {n}" for n in range(260)]
    hex_digits = pa.py_buffer(rng.randbytes(12 * count).hex().encode())
    riders = pa.Array.from_buffers(pa.binary(24), count, [None, hex_digits])
    return pa.table(
        {
            "trip_id": pa.array(range(first_id, first_id + count), pa.int64()),
            "vendor_id": integers(1, 4),
            "pickup_at": pickup.cast(pa.timestamp("us")),
            "dropoff_at": dropoff.cast(pa.timestamp("us")),
            "passengers": with_nulls(integers(1, 7), 0.05),
            "distance": pc.divide(integers(10, 3000).cast(pa.float64()), 100.0),
            "pickup_lon": uniform(-74.05, -73.75),  # Needs all 16 or 17 digits.
            "fare": money(12_000),
            "tip": with_nulls(money(2_500), 0.3),
            "payment": choices(["card", "cash", "voucher", "dispute", "no charge"]),
            "zone": with_nulls(choices(zones), 0.02),
            "rider": riders.cast(pa.binary()).cast(pa.string()),
        }
    )


# Shapes.


def build_deep(root: Path, snapshots: int, rng: random.Random) -> Path:
    """Build a table with a long history of one-file appends."""
    merge_at = 80  # Unfinished manifests that trigger a merge.
    full_entries = max(2_000, snapshots // 20)  # So at most 20 are ever finished.
    table = TableWriter(root, EVENTS, UNPARTITIONED, rng)
    events = {
        "id": range(10),
        "seen_at": [FIRST_DAY * MICROS_PER_DAY + n * 1_000_000 for n in range(10)],
        "kind": [rng.choice(["click", "view", "purchase"]) for _ in range(10)],
        "value": [rng.random() for _ in range(10)],
    }
    original = table.write_data(pa.table(events))

    finished: list[Manifest] = []  # Both lists are newest first.
    unfinished: list[Manifest] = []
    for number in range(snapshots):
        if len(unfinished) >= merge_at:
            merged = table.write_manifest([e.carried_over() for m in unfinished for e in m.entries])
            unfinished = []
            (finished if len(merged.entries) >= full_entries else unfinished).insert(0, merged)
        file = table.link_data(original) if number else original
        unfinished.insert(0, table.write_manifest([table.added(file)]))
        table.commit(unfinished + finished, [file])
    return table.finish()


def build_wide(root: Path, files: int, rng: random.Random) -> Path:
    """Build a table with very many data files and few snapshots."""
    files_per_manifest, commits = 1_000, 5
    # Each run of 8,000 files covers ten days and cycles through 100 distinct
    # originals. That is further apart than deflate looks back, so manifests
    # compress about as badly as they would if every file were different.
    files_per_run, days_per_run, originals_per_run = 8_000, 10, 100
    table = TableWriter(root, TRIPS, BY_PICKUP_DAY, rng)

    data: list[DataFile] = []
    for number in range(files):
        run, position = divmod(number, files_per_run)
        if position < originals_per_run:
            day = FIRST_DAY + run * days_per_run + position * days_per_run // originals_per_run
            trips = make_trips(rng, number * 100, rng.randrange(10, 40), day)
            data.append(table.write_data(trips, day))
        else:
            data.append(table.link_data(data[number - position + position % originals_per_run]))

    groups = list(chunks(data, files_per_manifest))
    manifests: list[Manifest] = []
    for batch in chunks(groups, -(-len(groups) // commits)):
        manifests[:0] = [table.write_manifest([table.added(f) for f in group]) for group in batch]
        table.commit(manifests, [file for group in batch for file in group])
    return table.finish()


def build_rows(root: Path, rows: int, rng: random.Random) -> Path:
    """Build a table with many rows, whose last commit changes a few of them."""
    file_count, changed_rows = 10, 100
    table = TableWriter(root, TRIPS, UNPARTITIONED, rng)
    entries = [
        table.added(table.write_data(make_trips(rng, ids[0], len(ids), FIRST_DAY + number)))
        for number, ids in enumerate(chunks(range(rows), -(-rows // file_count)))
    ]
    table.commit([table.write_manifest(entries)], [entry.file for entry in entries])

    old = entries[len(entries) // 2]
    trips = pq.ParquetFile(old.file.path).read()
    picked = set(rng.sample(range(trips.num_rows), min(changed_rows, trips.num_rows)))
    mask = pa.array([row in picked for row in range(trips.num_rows)])
    payment = pc.if_else(mask, "refunded", trips["payment"])
    column = trips.schema.get_field_index("payment")
    new = table.write_data(trips.set_column(column, "payment", payment))
    rewritten = [table.deleted(e) if e is old else e.carried_over() for e in entries]
    manifests = [table.write_manifest([table.added(new)]), table.write_manifest(rewritten)]
    table.commit(manifests, [new], [old.file])
    return table.finish()


SHAPES: dict[str, tuple[Callable[[Path, int, random.Random], Path], int]] = {
    "deep": (build_deep, 40_000),
    "wide": (build_wide, 200_000),
    "rows": (build_rows, 5_000_000),
}


def main() -> None:
    """Build the table named on the command line and print its metadata file."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("dir", type=Path, help="table directory; must be new or empty")
    parser.add_argument("--size", type=int, metavar="N", help="snapshots, data files or rows")
    parser.add_argument("--seed", type=int, metavar="S", default=1, help="default: 1")
    args = parser.parse_args()

    build, default_size = SHAPES[args.shape]
    size = default_size if args.size is None else args.size
    root = args.dir.resolve()
    if size < 1:
        parser.error("--size must be at least 1")
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        parser.error(f"{root} exists and is not an empty directory")
    print(build(root, size, random.Random(args.seed)))


if __name__ == "__main__":
    main()
