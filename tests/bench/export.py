"""`rows.parquet` of the 5,000,000 rows, on a fresh mount. DuckDB groups them by `payment`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from support.table import Table

from . import deletes, peers, tables
from .report import Line, at_most, memory, within
from .tables import ROWS
from .timing import GROWTH, Bench, Run, expect, growth, in_new_process, megabytes, mounted, typical

MIB = 1 << 20
LEFT = ROWS - ROWS // 100


def evolve(table: Table) -> None:
    tables.link_rows(table)
    table.alter_column("zone", name="district")
    table.add_column("rating", "int")


def delete_from_copies(table: Table) -> None:
    files = tables.link_rows(table, GROWTH)
    deletes.by_position(table, {f: [*range(0, f.record["record_count"], 100)] for f in files})


def group(bench: Bench, table: Path, rows: int) -> Run:
    """DuckDB's own time, which takes in all that the mount does after it has started."""
    runs = []
    for _ in range(bench.runs):
        with mounted(table) as mount:
            seconds, found = in_new_process(peers.duckdb_group, [str(mount / "rows.parquet")])
            expect("the rows that DuckDB counted", (found, mount.errors()), (rows, ""))
            runs.append(Run(seconds, megabytes(mount, "VmHWM"), mount.stats()))
    return typical(runs)


def measure(bench: Bench) -> Iterator[Line]:
    table = tables.generated("rows")
    size = bench.ours(table, "stat rows.parquet >/dev/null", "")
    yield at_most("Its size: bytes read", size.stats["storage_bytes_read"], MIB)

    raw = median(
        in_new_process(peers.duckdb_group, tables.data_paths(table))[0] for _ in range(bench.runs)
    )
    for work, source in (
        ("Group by", table),
        ("… after a rename and an added column", tables.like_rows("rows-evolved", evolve)),
    ):
        yield within(work, group(bench, source, ROWS).seconds, "the raw files", raw, 1.5, 1.1)

    table = tables.like_rows(
        "rows-position-deletes", partial(deletes.fill, deletes.by_position), version=2
    )
    csv, run = bench.cat(table, "rows.csv", LEFT), group(bench, table, LEFT)
    yield within("… with 1% deleted", run.seconds, "`cat rows.csv`", csv.seconds, 1.5, 0.7)
    yield memory(run.peak_mb, 250, 128)

    if bench.scale:
        table = tables.like_rows("rows-tenfold-deleted", delete_from_copies)
        yield from growth("… and ten times the rows", group(bench, table, GROWTH * LEFT), run)
