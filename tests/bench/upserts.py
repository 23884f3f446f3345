"""Tables with an equality or position delete in every commit of 200 rows, as Flink writes."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from support.model import File
from support.samples import SIMPLE, numbered
from support.table import Table
from support.upserts import COLUMNS, MERGE_EVERY, stream

from . import tables
from .deep import MEMORY_OPTION_MB
from .report import Line, at_most, duration, memory, within
from .timing import GROWTH, Bench, Run

COMMITS, ROWS = 1000, 200
PARTITIONS, PARTITION_COMMITS, PARTITION_ROWS = 32, 25, 4000


def upserted(commits: int, old_keys: int) -> Path:
    fill = partial(stream, commits=commits, new_keys=ROWS - old_keys, old_keys=old_keys)
    return tables.written(f"upserts-{commits}-{old_keys}", COLUMNS, fill)


def delete_positions(table: Table, commits: int) -> None:
    pick = random.Random(1)
    files: list[File] = []
    for number in range(commits):
        old = {file: [number % ROWS] for file in pick.sample(files[1 - ROWS :], min(number, 2))}
        files.append(table.data_file(numbered(number * ROWS, (number + 1) * ROWS)))
        deletes = [table.position_deletes(old)] if old else []
        table.commit([files[-1], *deletes], merge=number % MERGE_EVERY == MERGE_EVERY - 1)


def upsert_partitions(table: Table) -> None:
    """Each commit's keys are new and span the whole range. One file stands in all partitions."""
    for number in range(PARTITION_COMMITS):
        keys = [(n * PARTITION_COMMITS + number,) for n in range(PARTITION_ROWS)]
        data = table.data_file([(*key, 0) for key in keys], omit=["part"])
        files = data, table.equality_deletes(["id"], keys, (0,))
        table.commit([replace(f, partition=(part,)) for part in range(PARTITIONS) for f in files])


def mixed(bench: Bench, commits: int) -> Run:
    old_keys = ROWS // 2
    return bench.cat(
        upserted(commits, old_keys), "changelog.jsonl", (ROWS + old_keys) * commits - 2 * old_keys
    )


def positions(bench: Bench, commits: int) -> Run:
    fill = partial(delete_positions, commits=commits)
    table = tables.written(f"position-deletes-{commits}", SIMPLE, fill)
    return bench.cat(table, "changelog.jsonl", (ROWS + 2) * commits - 3)


def measure(bench: Bench) -> Iterator[Line]:
    fewer = COMMITS // GROWTH
    run = bench.cat(upserted(COMMITS, 0), "changelog.jsonl", COMMITS * ROWS)
    few = bench.cat(upserted(fewer, 0), "changelog.jsonl", fewer * ROWS)
    work, base = f"Changelog of {COMMITS:,} commits", f"{fewer} commits"
    yield within(f"{work} of new keys", run.seconds, base, few.seconds, 15, 10)
    yield at_most("… storage opens", run.stats["storage_opens"], 10_000)

    run, few = mixed(bench, COMMITS), mixed(bench, fewer)
    yield within(f"{work}, half of old keys", run.seconds, base, few.seconds, 15, 10)
    yield memory(run.peak_mb, MEMORY_OPTION_MB)
    if bench.scale:
        many, more = mixed(bench, COMMITS * GROWTH), f"… {COMMITS * GROWTH:,} commits"
        yield within(more, many.seconds, f"{COMMITS:,} commits", run.seconds, 15, 10)
        opens = many.stats["storage_opens"]
        yield at_most("… storage opens", opens, GROWTH * run.stats["storage_opens"])
        yield memory(many.peak_mb, MEMORY_OPTION_MB)
        script = "cat 'select/*/trend.tsv' | wc -l"
        many = bench.ours(upserted(COMMITS * GROWTH, ROWS // 2), script, COMMITS * GROWTH + 1)
        yield Line("… the trend of all their columns", duration(many.seconds))
        yield memory(many.peak_mb, MEMORY_OPTION_MB)

    run, few = positions(bench, COMMITS), positions(bench, fewer)
    yield within(f"{work} of position deletes", run.seconds, base, few.seconds, 15, 10)

    columns, rows = {"id": "long", "part": "int"}, PARTITIONS * PARTITION_COMMITS * PARTITION_ROWS
    table = tables.written("upserts-partitions", columns, upsert_partitions, partition_by=["part"])
    run = bench.cat(table, "rows.csv", rows, ["memory=64M"])
    roomy = bench.cat(table, "rows.csv", rows, ["memory=2G"])
    work = f"`rows.csv` under {rows:,} deleted keys in {PARTITIONS} partitions, `memory=64M`"
    yield within(work, run.seconds, "`memory=2G`", roomy.seconds, 2, 1)
