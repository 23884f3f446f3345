"""The same 5,000,000 rows, written as ORC by pyarrow."""

import json
from collections.abc import Iterator

import pyarrow.orc
import pyarrow.parquet

from support.schema import name_mapping
from support.table import Table

from . import peers, tables
from .report import Line, faster, memory, within
from .tables import ROWS
from .timing import Bench


def convert(table: Table) -> None:
    mapping = json.dumps(name_mapping(table.schema))
    table.metadata["properties"]["schema.name-mapping.default"] = mapping
    files = []
    for original in tables.data_paths(tables.generated("rows")):
        rows, path = pyarrow.parquet.read_table(original), table.new_path(None, "data", "orc")
        pyarrow.orc.write_table(rows, path, compression="zstd")
        files.append(table.existing_file(path, rows.num_rows))
    table.commit(files)


def measure(bench: Bench) -> Iterator[Line]:
    table, work = tables.like_rows("rows-orc", convert), "`cat rows.csv`"
    parquet = bench.cat(tables.generated("rows"), "rows.csv", ROWS)
    run = bench.cat(table, "rows.csv", ROWS)
    yield within(work, run.seconds, "from Parquet", parquet.seconds, 1.5)
    writer = bench.peer_cat(ROWS + 1, peers.pyarrow_orc_csv, tables.data_paths(table))
    yield faster(work, run.seconds, "pyarrow", writer, 1.5, 3)
    yield memory(run.peak_mb, 250)
