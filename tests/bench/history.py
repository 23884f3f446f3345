"""The history of a number, and of a row."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.compute
import pyarrow.parquet

from support import clickhouse
from support.table import Table

from . import peers, tables, upserts
from .changes import CHANGED_ROWS
from .deep import MEMORY_OPTION_MB, ROWS_IN_A_COMMIT
from .report import Line, at_most, duration, faster, memory, verdict, within
from .tables import ROWS, SNAPSHOTS
from .timing import GROWTH, Bench, Run, expect

TREND = "select/value/trend.tsv"
FIRST_SNAPSHOTS = 200
KEY = 7  # written by the first upsert, so the bounds of most later files allow it


def trend(bench: Bench, table: Path, snapshots: int) -> Run:
    """Checks the number of lines, and the rows on the last."""
    script = f"cat {TREND} | awk 'END {{ print NR, $4 }}'"
    return bench.ours(table, script, f"{snapshots + 1} {snapshots * ROWS_IN_A_COMMIT}")


def whole_trend(bench: Bench) -> Iterator[Line]:
    fewer = SNAPSHOTS // GROWTH
    every = trend(bench, tables.generated("deep"), SNAPSHOTS)
    few = trend(bench, tables.generated("deep", fewer), fewer)
    work = f"`{TREND}`, {SNAPSHOTS:,} snapshots"
    yield within(work, every.seconds, f"{fewer:,} snapshots", few.seconds, 12, 10)
    opened = every.stats["data_files_scanned"] + every.stats["data_files_revisited"]
    yield at_most("… data files opened", opened, SNAPSHOTS)
    yield memory(every.peak_mb, 300)


def clickhouse_trend(table: Path, ids: list[int], rows: int) -> float:
    figures = "count(), countIf(value is null), min(value), max(value), sum(value)"
    query = f"select {figures} from icebergLocal('{table}') settings iceberg_snapshot_id = "
    _, *results = clickhouse.run(table, ["select 1", *(f"{query}{i}" for i in ids)], "CSV")
    expect(query, sum(int(text.split(",")[0]) for _, text in results), rows)
    return float(sum(seconds for seconds, _ in results))


def first_snapshots(bench: Bench) -> Iterator[Line]:
    """The table stops there, so that no peer pays for parsing the later ones at each query."""
    table = tables.generated("deep", FIRST_SNAPSHOTS)
    ours = trend(bench, table, FIRST_SNAPSHOTS).seconds
    ids = [snapshot["snapshot-id"] for snapshot in tables.metadata(table)["snapshots"]]
    rows = sum(range(FIRST_SNAPSHOTS + 1)) * ROWS_IN_A_COMMIT
    times = {
        "ClickHouse": None if bench.ours_only else clickhouse_trend(table, ids, rows),
        "polars": bench.peer(rows, peers.polars_trend, str(tables.metadata_file(table)), ids),
    }
    name = min(times, key=lambda peer: times[peer] or 0)
    work = f"That trend for the first {FIRST_SNAPSHOTS} snapshots, against a query for each"
    yield faster(work, ours, name, times[name], 100, 1000)


def last_commit(bench: Bench) -> Iterator[Line]:
    table, folder = tables.generated("rows"), "current/changes"
    script = f"cat {folder}/key/trip_id/edits.tsv | grep -c '^UPDATE.*payment.*refunded$'"
    edits = bench.ours(table, script, CHANGED_ROWS)
    rows = bench.ours(table, f"cat {folder}/rows.csv | grep -c refunded", CHANGED_ROWS)
    work = "`edits.tsv` of the last commit of `rows`, by `trip_id`"
    yield within(work, edits.seconds, "`changes/rows.csv`", rows.seconds, 1.5, 1.1)


def one_key(bench: Bench) -> Iterator[Line]:
    table = upserts.upserted(upserts.COMMITS, upserts.ROWS // 2)
    files = pyarrow.parquet.ParquetDataset(sorted(table.glob("data/data-*.parquet")))
    versions = files.read(["id"])["id"].to_pylist().count(KEY)
    run = bench.ours(table, f"cat key/id/where/id={KEY}/edits.tsv | wc -l", versions + 1)
    work = f"One key's edits over {upserts.COMMITS:,} upsert commits"
    yield Line(
        work, duration(run.seconds), must_reach="≤ 1 s", result=verdict(run.seconds, 1, None)
    )


def update_every_row(table: Table) -> None:
    old, new = tables.link_rows(table), []
    for file in old:
        trips = pyarrow.parquet.ParquetFile(file.path).read()
        column = trips.schema.get_field_index("distance")
        longer = pyarrow.compute.add(trips["distance"], 1)
        path = table.new_path(None, "updated", "parquet")
        trips = trips.set_column(column, trips.field(column), longer)
        pyarrow.parquet.write_table(trips, path, compression="zstd")
        new.append(table.existing_file(path, trips.num_rows))
    table.commit(new, old)


def every_row(bench: Bench) -> Iterator[Line]:
    table = tables.like_rows("rows-updated", update_every_row)
    run = bench.ours(table, "cat current/changes/key/trip_id/edits.tsv | grep -c ^UPDATE", ROWS)
    yield Line(f"`edits.tsv` of {ROWS:,} updated rows", duration(run.seconds))
    yield memory(run.peak_mb, MEMORY_OPTION_MB)
    yield Line("… spilled", f"{run.stats['bytes_spilled'] / 1e6:,.0f} MB")


def measure(bench: Bench) -> Iterator[Line]:
    for part in (whole_trend, first_snapshots, last_commit, one_key, every_row):
        yield from part(bench)
