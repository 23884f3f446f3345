"""`cat rows.csv` of the same 5,000,000 rows, with 1% of each data file deleted."""

import random
from collections.abc import Callable, Iterator
from functools import partial

import pyarrow.parquet

from support.model import File
from support.table import Table

from . import tables
from .report import Line, within
from .tables import ROWS
from .timing import Bench

Positions = dict[File, list[int]]


def by_position(table: Table, positions: Positions) -> None:
    table.commit([table.position_deletes({file: some}) for file, some in positions.items()])


def by_equality(table: Table, positions: Positions) -> None:
    keys = []
    for file, some in positions.items():
        keys += pyarrow.parquet.read_table(file.path, columns=["trip_id"]).take(some).to_pylist()
    table.commit([table.equality_deletes(["trip_id"], keys)])


def by_vector(table: Table, positions: Positions) -> None:
    table.commit(table.deletion_vectors(positions))


def fill(delete: Callable[[Table, Positions], None], table: Table) -> None:
    pick = random.Random(1)
    counts = {file: file.record["record_count"] for file in tables.link_rows(table)}
    delete(table, {file: pick.sample(range(n), n // 100) for file, n in counts.items()})


def measure(bench: Bench) -> Iterator[Line]:
    none = bench.cat(tables.generated("rows"), "rows.csv", ROWS)
    for work, delete, version in (
        ("Position deletes", by_position, 2),
        ("Equality deletes", by_equality, 2),
        ("Deletion vectors", by_vector, 3),
    ):
        name = f"rows-{work.lower().replace(' ', '-')}"
        table = tables.like_rows(name, partial(fill, delete), version=version)
        run = bench.cat(table, "rows.csv", ROWS - ROWS // 100)
        yield within(work, run.seconds, "no deletes", none.seconds, 1.5, 1.1)
