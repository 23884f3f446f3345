"""`tables.tsv` of 1,000 tables in 10 namespaces, behind servers that add 30 ms to each request."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from support.samples import SIMPLE, numbered
from support.scripted import as_options
from support.scripted_metastores import ScriptedGlue, ScriptedHive
from support.scripted_rest import ScriptedRest
from support.scripted_s3 import ScriptedS3
from support.table import Table

from .report import Line, memory, within
from .timing import Bench

TABLES, NAMESPACES, LATENCY_SECONDS = 1000, 10, 0.03
SUM_OF_RECORDS = "awk -F'\\t' '{ sum += $3 } END { print sum }' tables.tsv"


def write_tables(folder: Path) -> dict[tuple[str, str], Table]:
    tables = {}
    for number in range(TABLES):
        name = f"db{number % NAMESPACES}", f"t{number}"
        table = Table(folder.joinpath(*name), SIMPLE, location=f"s3://lake/{'/'.join(name)}")
        table.append(numbered(0, 2))
        tables[name] = table
    return tables


def measure(bench: Bench) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        tables = write_tables(Path(folder))
        with (
            ScriptedS3({"lake": Path(folder)}, LATENCY_SECONDS) as s3,
            ScriptedRest(tables, LATENCY_SECONDS) as rest,
            ScriptedGlue(tables, LATENCY_SECONDS) as glue,
            ScriptedHive(tables, LATENCY_SECONDS) as hive,
        ):
            os.environ["AWS_ENDPOINT_URL"] = s3.url
            options = s3.options + as_options(glue.properties)
            sources = {"REST": rest.url, "Glue": "glue:", "Hive": hive.url, "S3 alone": "s3://lake"}
            for name, source in sources.items():
                run = bench.ours(source, SUM_OF_RECORDS, 2 * TABLES, options)
                in_turn = TABLES * LATENCY_SECONDS
                yield within(name, run.seconds, "a request a table, in turn", in_turn, 0.33)
                yield memory(run.peak_mb, 150)
