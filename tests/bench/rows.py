"""5,000,000 rows of 12 columns, in 10 Parquet files."""

import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import peers, tables
from .report import Line, faster, memory, within
from .tables import ROWS
from .timing import GROWTH, Bench, timed_shell


def clickhouse_cat(bench: Bench, table: Path, form: str) -> float | None:
    """To /dev/null, like ours. Its lines are counted first."""
    if bench.ours_only:
        return None
    sql = f"select * from icebergLocal('{table}') into outfile '{{}}' append format {form}"
    with tempfile.TemporaryDirectory() as folder:
        dataclasses.replace(bench, runs=1).clickhouse(table, sql.format(f"{folder}/text"))
        timed_shell("wc -l <text", Path(folder), ROWS)
    return bench.clickhouse(table, sql.format("/dev/null"))[0]


def measure(bench: Bench) -> Iterator[Line]:
    table = tables.generated("rows")
    metadata, files = str(tables.metadata_file(table)), tables.data_paths(table)

    csv, work = bench.cat(table, "rows.csv", ROWS), "`cat rows.csv`"
    yield faster(work, csv.seconds, "ClickHouse", clickhouse_cat(bench, table, "CSV"), 1.8, 2.5)
    sink_csv = bench.peer_cat(ROWS + 1, peers.polars_csv, metadata)
    yield faster(work, csv.seconds, "polars", sink_csv, 1.5, 3)
    copy = bench.peer_cat(ROWS + 1, peers.duckdb_copy, files, "csv")
    yield faster(work, csv.seconds, "DuckDB", copy)
    yield memory(csv.peak_mb, 250, 128)

    jsonl, work = bench.cat(table, "rows.jsonl", ROWS), "`cat rows.jsonl`"
    each_row = clickhouse_cat(bench, table, "JSONEachRow")
    yield faster(work, jsonl.seconds, "ClickHouse", each_row, 2.2, 3)
    sink_ndjson = bench.peer_cat(ROWS, peers.polars_jsonl, metadata)
    yield faster(work, jsonl.seconds, "polars", sink_ndjson, 1.5, 3)
    copy = bench.peer_cat(ROWS, peers.duckdb_copy, files, "json")
    yield faster(work, jsonl.seconds, "DuckDB", copy)
    yield memory(jsonl.peak_mb, 250, 128)

    count = bench.ours(table, "wc -l rows.csv", f"{ROWS + 1} rows.csv")
    yield faster("`wc -l rows.csv`", count.seconds, "polars", sink_csv, 1, 1.5)
    head = bench.ours(table, "head rows.csv | wc -l", 10)
    yield within("`head rows.csv`", head.seconds, "the full read", csv.seconds, 1 / 20, 1 / 100)

    if bench.scale:
        table = tables.like_rows("rows-tenfold", lambda new: tables.link_rows(new, GROWTH))
        large = bench.cat(table, "rows.csv", GROWTH * ROWS)
        yield memory(large.peak_mb, 250, 128, "`cat rows.csv`, ten times the rows: peak memory")
