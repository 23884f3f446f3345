"""40,000 snapshots, each of which appends one file."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from . import commits, peers, tables
from .report import Line, duration, faster, memory, within
from .tables import SNAPSHOTS
from .timing import GROWTH, Bench, Run, growth, on_one_core

LAST = 10
ROWS_IN_A_COMMIT = 10
MEMORY_OPTION_MB = (256 << 20) / 1e6  # the default of memory=
MANIFEST_CACHE_MB = (100 << 20) / 1e6  # which is apart from that
LISTING, FILES = "Mount and `ls -f snapshots`", f"`files.tsv` of the last {LAST} snapshots"
COMMIT, SUMMARIES = "One new commit", "`summary.txt` of every snapshot"
PINNED = f"{SUMMARIES}, on one core"


def listing(bench: Bench, table: Path, snapshots: int) -> Run:
    """It takes milliseconds, so its median needs more runs."""
    often = dataclasses.replace(bench, runs=5 * bench.runs)
    return often.ours(table, "ls -f snapshots | grep -c _", snapshots)


def last_files(snapshots: int) -> int:
    return sum(range(snapshots, snapshots - LAST, -1))


def files(bench: Bench, table: Path, snapshots: int) -> Run:
    script = f"cat at/main~{{{LAST - 1}..0}}/files.tsv | wc -l"
    return bench.ours(table, script, last_files(snapshots) + LAST)


def summaries(bench: Bench, table: Path, snapshots: int) -> Run:
    script = "cd snapshots && ls -U | sed 's|$|/summary.txt|' | xargs cat | grep -c '^Snapshot '"
    return bench.ours(table, script, snapshots)


def measure(bench: Bench) -> Iterator[Line]:
    table = tables.generated("deep")
    metadata = str(tables.metadata_file(table))

    listed = listing(bench, table, SNAPSHOTS)
    load = bench.peer(SNAPSHOTS, peers.pyiceberg_load, metadata)
    yield faster(LISTING, listed.seconds, "PyIceberg", load, 12, 20)
    yield memory(listed.peak_mb, 64)

    planned = files(bench, table, SNAPSHOTS)
    plan = bench.peer(last_files(SNAPSHOTS), peers.pyiceberg_plan, metadata, LAST)
    yield faster(FILES, planned.seconds, "PyIceberg", plan, 100, 200)

    commit = commits.follow(table)
    yield faster(COMMIT, commit.seconds, "PyIceberg", load, 20)
    yield faster(COMMIT, commit.seconds, "reading and comparing", commit.comparing_seconds, aim=1)
    yield memory(commit.kept_mb, 2, work="… memory kept for each version")

    fewer = SNAPSHOTS // GROWTH
    shallow = tables.generated("deep", fewer)
    usual = summaries(bench, table, SNAPSHOTS)
    yield Line(SUMMARIES, duration(usual.seconds))
    with on_one_core():
        few, every = summaries(bench, shallow, fewer), summaries(bench, table, SNAPSHOTS)
    yield within(PINNED, every.seconds, f"{fewer:,} snapshots", few.seconds, 12, 10)
    yield memory(every.peak_mb, MEMORY_OPTION_MB + MANIFEST_CACHE_MB)

    short = bench.cat(shallow, "changelog.jsonl", fewer * ROWS_IN_A_COMMIT)
    whole = bench.cat(table, "changelog.jsonl", SNAPSHOTS * ROWS_IN_A_COMMIT)
    yield within("`changelog.jsonl`", whole.seconds, f"{fewer:,} snapshots", short.seconds, 12, 10)
    yield memory(whole.peak_mb, MEMORY_OPTION_MB)

    if bench.scale:
        more = SNAPSHOTS * GROWTH
        table, at = tables.generated("deep", more), f", {more:,} snapshots"
        yield from growth(LISTING + at, listing(bench, table, more), listed)
        yield from growth(FILES + at, files(bench, table, more), planned)
        yield from growth(SUMMARIES + at, summaries(bench, table, more), usual)
        with on_one_core():
            many = summaries(bench, table, more)
        yield from growth(PINNED + at, many, every)
        yield from growth(COMMIT + at, commits.follow(table), commit)
