"""The work as other tools do it. Each function gives a count, or 0 if it writes to `sink`."""

import duckdb
import polars
import pyarrow.csv
import pyarrow.orc
import pyiceberg.catalog.noop  # PyIceberg would import these two with the clock running
import pyiceberg.io.pyarrow  # noqa: F401
from pyiceberg.table import StaticTable

Properties = dict[str, str]


def polars_csv(sink: str, metadata: str, properties: Properties | None = None) -> int:
    polars.scan_iceberg(metadata, storage_options=properties).sink_csv(sink)
    return 0


def polars_jsonl(sink: str, metadata: str) -> int:
    polars.scan_iceberg(metadata).sink_ndjson(sink)
    return 0


def polars_changes(metadata: str, old_id: int, new_id: int) -> int:
    old, new = (polars.scan_iceberg(metadata, snapshot_id=i).collect() for i in (old_id, new_id))
    sides = ((old, new), (new, old))
    return sum(a.join(b, on=a.columns, how="anti", nulls_equal=True).height for a, b in sides)


def polars_trend(metadata: str, ids: list[int]) -> int:
    """The rows of those snapshots, added up."""
    table, value = StaticTable.from_metadata(metadata), polars.col("value")
    figures = {
        "nulls": value.null_count(),
        "min": value.min(),
        "max": value.max(),
        "sum": value.sum(),
    }
    scans = (polars.scan_iceberg(table, snapshot_id=i) for i in ids)
    return sum(int(scan.select(polars.len(), **figures).collect()["len"][0]) for scan in scans)


def duckdb_copy(sink: str, files: list[str], file_format: str) -> int:
    settings = f"FORMAT {file_format}, USE_TMP_FILE false"  # or it may rename a file to `sink`
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY (FROM read_parquet(?)) TO '{sink}' ({settings})", [files])
    return 0


def duckdb_group(files: list[str]) -> int:
    query = "SELECT payment, count(*), sum(fare) FROM read_parquet(?) GROUP BY payment"
    return sum(count for _, count, _ in duckdb.execute(query, [files]).fetchall())


def pyarrow_orc_csv(sink: str, files: list[str]) -> int:
    readers = [pyarrow.orc.ORCFile(file) for file in files]
    with pyarrow.csv.CSVWriter(sink, readers[0].schema) as writer:
        for reader in readers:
            for stripe in range(reader.nstripes):
                writer.write(reader.read_stripe(stripe))
    return 0


def pyiceberg_load(metadata: str) -> int:
    return len(StaticTable.from_metadata(metadata).snapshots())


def pyiceberg_plan(metadata: str, last: int = 1, properties: Properties | None = None) -> int:
    """The files of the `last` newest snapshots, added up."""
    table = StaticTable.from_metadata(metadata, properties or {})
    ids = [snapshot.snapshot_id for snapshot in table.snapshots()[-last:]]
    return sum(len(list(table.scan(snapshot_id=i).plan_files())) for i in ids)
