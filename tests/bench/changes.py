"""What a commit changed, and what a long history costs to keep."""

from collections.abc import Iterator
from pathlib import Path

from . import peers, tables
from .report import Line, at_most, faster, memory, within
from .tables import SNAPSHOTS
from .timing import GROWTH, Bench

CHANGED_ROWS = 100
# Each with the lines that it has beyond one for every snapshot.
REPORTS = {
    "health/storage.tsv": ("wc -l <health/storage.tsv", 2),
    "expire/": ("cd expire/2100-01-01 && cat summary.txt files.tsv | grep -c ^manifest_list", -1),
}


def changed_rows(bench: Bench) -> Iterator[Line]:
    table = tables.generated("rows")
    ids = [snapshot["snapshot-id"] for snapshot in tables.metadata(table)["snapshots"]]
    run = bench.ours(table, "cat current/changes/rows.csv | wc -l", 2 * CHANGED_ROWS + 1)
    metadata = str(tables.metadata_file(table))
    join = bench.peer(2 * CHANGED_ROWS, peers.polars_changes, metadata, *ids)
    work = f"`changes/rows.csv`, {CHANGED_ROWS} of {tables.ROWS:,} rows changed"
    yield faster(work, run.seconds, "polars", join, 10, 30)
    yield at_most("… data files read", run.stats["data_files_scanned"], 2)
    yield memory(run.peak_mb, 250)


def last_without_merge(table: Path) -> int:
    for snapshot in reversed(tables.metadata(table)["snapshots"]):
        writers = [row["added_snapshot_id"] for row in tables.records(snapshot["manifest-list"])]
        if writers.count(snapshot["snapshot-id"]) == 1:
            return int(snapshot["snapshot-id"])
    raise LookupError("every commit merged manifests")


def measure(bench: Bench) -> Iterator[Line]:
    yield from changed_rows(bench)

    table, fewer = tables.generated("deep"), SNAPSHOTS // GROWTH
    run = bench.ours(table, f"wc -l <snapshots/{last_without_merge(table)}/changes/files.tsv", 2)
    work = "Mount and `changes/files.tsv` of a late snapshot: storage opens"
    yield at_most(work, run.stats["storage_opens"], 5)

    manifests = sum(1 for _ in table.glob("metadata/*-m0.avro"))
    for name, (script, more_lines) in REPORTS.items():
        few = bench.ours(tables.generated("deep", fewer), script, fewer + more_lines)
        run = bench.ours(table, script, SNAPSHOTS + more_lines)
        work = f"`{name}`, {SNAPSHOTS:,} snapshots"
        yield within(work, run.seconds, f"{fewer:,} snapshots", few.seconds, 12, 10)
        yield at_most("… manifest lists parsed", run.stats["manifest_lists_parsed"], SNAPSHOTS)
        yield at_most("… manifests parsed", run.stats["manifests_parsed"], manifests)
