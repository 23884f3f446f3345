"""Filters on `rows` and `wide`, against ClickHouse's query time without its start-up."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet

from . import tables
from .report import Line, at_most, faster, memory
from .timing import Bench, expect

TRIP = 3_141_592
WIDE_TRIP = 9_600_003  # in the first file of a run of the generator's, and its 79 links


def compare(
    bench: Bench, table: Path, path: str, sql: tuple[str, str], rows: int, must: float, aim: float
) -> tuple[Line, float, dict[str, int]]:
    """`sql` is the columns and the condition, and `rows` how many meet it."""
    is_count = path.endswith("count.txt")
    run = bench.ours(table, f"cat {path}" + ("" if is_count else " | wc -l"), rows + (not is_count))
    theirs = None
    if not bench.ours_only:
        theirs, answer = bench.clickhouse(
            table, f"select {sql[0]} from icebergLocal('{table}') where {sql[1]}"
        )
        expect(sql[1], int(answer) if is_count else answer.count("\n"), rows)
    return faster(f"`{path}`", run.seconds, "ClickHouse", theirs, must, aim), run.peak_mb, run.stats


def measure(bench: Bench) -> Iterator[Line]:
    table = tables.generated("rows")
    data = pyarrow.parquet.read_table(tables.data_paths(table), columns=["fare", "rider"])
    rider = data["rider"][TRIP].as_py()
    dear = sum(
        n["counts"] for n in data["fare"].value_counts().to_pylist() if n["values"] * 10 >= 1199
    )
    last = TRIP + tables.ROWS // 100 - 1
    peaks = []
    for path, sql, rows, must, aim in [
        (f"trip_id={TRIP}/rows.csv", ("*", f"trip_id = {TRIP}"), 1, 1.5, 4),
        (
            f"trip_id={TRIP}..{last}/rows.csv",
            ("*", f"trip_id between {TRIP} and {last}"),
            last - TRIP + 1,
            1.5,
            3,
        ),
        (f"rider={rider}/rows.csv", ("*", f"rider = '{rider}'"), 1, 1, 1.5),
        (
            "fare=119.9../select/trip_id,fare/rows.csv",
            ("trip_id, fare", "fare >= toDecimal32('119.9', 2)"),
            dear,
            1,
            2,
        ),
        ("payment=refunded/count.txt", ("count()", "payment = 'refunded'"), 100, 1.5, 4),
    ]:
        line, peak_mb, _ = compare(bench, table, f"where/{path}", sql, rows, must, aim)
        peaks.append(peak_mb)
        yield line
    yield memory(max(peaks), 100, work="… the highest peak memory")

    path, sql = f"where/trip_id={WIDE_TRIP}/rows.csv", ("*", f"trip_id = {WIDE_TRIP}")
    line, _, stats = compare(bench, tables.generated("wide"), path, sql, 80, 20, 60)
    yield line._replace(work=f"On `wide`: {line.work}")
    yield at_most("… files opened", stats["storage_opens"], 300)
    day = bench.ours(tables.generated("wide"), "wc -l <where/pickup_at=2024-02-14/files.tsv", 801)
    yield at_most("One day of `pickup_at`: manifests parsed", day.stats["manifests_parsed"], 10)
