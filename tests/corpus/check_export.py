#!/usr/bin/env python3
"""Checks each rows.parquet of some tables against the rows.jsonl beside it, through a mount.

pyarrow must find the same values and the schema's types. DuckDB, polars and pandas must read it
all, and DuckDB and polars must find what they find in a copy that pyarrow has written anew.
"""

import argparse
import importlib
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq

# The tests' helpers have no type annotations.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
support: Any = importlib.import_module("support")
exported: Any = importlib.import_module("support.exported")

MOST_ROWS = 100_000  # of a folder whose values are compared one by one in Python
MOST_SNAPSHOTS = 6  # of a table, the newest


def check_engines(path: Path, scratch: Path) -> None:
    table, copy = pq.read_table(path), scratch / "copy.parquet"
    pq.write_table(table, copy, store_schema=False)
    assert len(pd.read_parquet(path, dtype_backend="pyarrow")) == len(table), "pandas"
    assert pl.read_parquet(path).equals(pl.read_parquet(copy)), "polars"
    extra = f"SELECT count(*) FROM (FROM '{path}' EXCEPT ALL FROM '{copy}')"
    assert duckdb.sql(extra).fetchall() == [(0,)], "DuckDB"
    assert duckdb.sql(f"SELECT count(*) FROM '{path}'").fetchall() == [(len(table),)], "DuckDB"


def folders(expected: dict[str, Any]) -> Iterator[tuple[str, int | None]]:
    """Each with its number of rows, if that is known."""
    snapshots = {s["id"]: s for s in expected["snapshots"] if not s.get("missing")}
    if expected["current_snapshot_id"] is None:
        yield ".", 0
    for snapshot in list(snapshots.values())[-MOST_SNAPSHOTS:]:
        yield f"snapshots/{snapshot['id']}", snapshot["rows"]
        parent = snapshots.get(snapshot["parent"])
        if parent and max(snapshot["rows"], parent["rows"]) <= MOST_ROWS:
            yield f"snapshots/{snapshot['id']}/changes", None


def check_folder(mount: Any, folder: str, rows: int | None, scratch: Path) -> None:
    path = mount / folder / "rows.parquet"
    if rows is None or rows <= MOST_ROWS:
        schema = None if rows is None else mount.json(f"{folder}/schema.json")
        exported.check_export(path.read_bytes(), mount.jsonl(f"{folder}/rows.jsonl"), schema)
    if rows is not None:
        assert pq.read_metadata(path).num_rows == rows
        check_engines(path, scratch)


def check_table(corpus: Path, description: Path) -> Iterator[str]:
    expected = json.loads(description.read_text())
    source = corpus / "tables" / description.stem
    if "unnumbered-metadata-name" in expected["features"]:
        source /= expected["metadata_file"]
    with (
        tempfile.TemporaryDirectory() as point,
        tempfile.TemporaryDirectory() as scratch,
        support.Mount(source, point) as mount,
    ):
        for folder, rows in folders(expected):
            try:
                check_folder(mount, folder, rows, Path(scratch))
            except (Exception, pl.exceptions.PanicException) as error:
                yield f"{description.stem}/{folder}: {error!r:.400} {mount.errors()[-400:]}"


def main() -> int:
    parser = argparse.ArgumentParser(description="The program under test is $ICEBERGFS.")
    parser.add_argument("corpus", type=Path, help="has tables/ and expected/")
    parser.add_argument("--table", metavar="NAME", default="*")
    arguments = parser.parse_args()
    duckdb.sql("SET enable_external_file_cache = false")  # it would take one copy for the next
    corpus, failures = arguments.corpus.resolve(), 0
    descriptions = sorted(corpus.glob(f"expected/{arguments.table}.json"))
    for description in descriptions:
        for failure in check_table(corpus, description):
            print(failure, flush=True)
            failures += 1
    print(f"{len(descriptions)} tables, {failures} failures")
    return 1 if failures or not descriptions else 0


if __name__ == "__main__":
    sys.exit(main())
