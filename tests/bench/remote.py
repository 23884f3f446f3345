"""Tables on an S3 server on this machine, which adds 30 ms to each request."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from support.samples import SIMPLE, numbered
from support.scripted_s3 import ScriptedS3
from support.table import Table

from . import peers, tables
from .report import Line, at_most, faster, memory
from .tables import FILES, MANY_FILES, ROWS
from .timing import Bench, mounted, shell, timed_shell

BUCKET, LATENCY_SECONDS, MANIFESTS = "bench", 0.03, 200
BROWSE = """cd current && ls -l . data/ files/ manifests/ changes/ >/dev/null &&
    cat summary.txt schema.txt files.tsv partitions.tsv manifests.tsv changes/files.tsv | cksum"""


def location(path: Path) -> str:
    return f"s3://{BUCKET}/{path.relative_to(tables.FOLDER)}"


def placed(name: str) -> dict[str, str]:
    return {"name": name, "location": location(tables.FOLDER / name)}


def append_often(table: Table) -> None:
    for number in range(MANIFESTS):
        table.append(numbered(number, number + 1))


def relocate_wide(folder: Path) -> None:
    """The current snapshot of `wide`, with its manifests named by way of the bucket."""
    document = tables.metadata(tables.generated("wide"))
    snapshot, listing = document["snapshots"][-1], folder / "metadata/snap.avro"
    rows = tables.records(snapshot["manifest-list"])
    for row in rows:
        row["manifest_path"] = location(tables.local(row["manifest_path"]))
    listing.parent.mkdir(parents=True)
    tables.write_like(snapshot["manifest-list"], listing, rows)
    document["snapshots"] = [snapshot | {"manifest-list": location(listing)}]
    document["location"] = location(folder)
    (folder / "metadata/v1.metadata.json").write_text(json.dumps(document))
    (folder / tables.HINT).write_text("1")


def planning(bench: Bench, s3: ScriptedS3, table: Path, files: int) -> Line:
    run = bench.ours(location(table), "wc -l <current/files.tsv", files + 1, s3.options)
    metadata = location(tables.metadata_file(table))
    plan = bench.peer(files, peers.pyiceberg_plan, metadata, 1, s3.properties)
    work = f"`files.tsv`, {MANIFESTS} manifests with {files:,} files"
    return faster(work, run.seconds, "PyIceberg", plan, 5, 20)


def reading(bench: Bench, s3: ScriptedS3, table: Path) -> Iterator[Line]:
    run = bench.cat(location(table), "rows.csv", ROWS, s3.options)
    metadata = location(tables.metadata_file(table))
    sink_csv = bench.peer_cat(ROWS + 1, peers.polars_csv, metadata, s3.properties)
    yield faster("`cat rows.csv`", run.seconds, "polars", sink_csv, 1, 2)
    yield memory(run.peak_mb, 350)

    before = len(s3.requests)
    with mounted(location(table), *s3.options) as mount:
        timed_shell("head rows.csv | wc -l", mount.path, 10)
    yield at_most("Mount and `head rows.csv`: requests", len(s3.requests) - before, 12, 8)


def browsing(s3: ScriptedS3, small: Path, many: Path) -> Iterator[Line]:
    with mounted(location(small), *s3.options) as mount:
        again = s3.during(timed_shell, BROWSE, mount.path, shell(BROWSE, mount.path))
    yield at_most("Browsing a snapshot a second time: requests", len(again), 0)

    with mounted(location(many), *s3.options) as mount:
        requests = s3.during(timed_shell, "ls -l current/data/ | wc -l", mount.path, MANY_FILES + 1)
    work = f"`ls -l` of {MANY_FILES:,} data files: requests other than for the list and manifest"
    yield at_most(work, sum(not request.path.endswith(".avro") for request in requests), 0)


def measure(bench: Bench) -> Iterator[Line]:
    small = tables.written(columns=SIMPLE, fill=append_often, **placed("s3-manifests"))
    wide = tables.kept("s3-wide", relocate_wide)
    rows = tables.like_rows(fill=tables.link_rows, **placed("s3-rows"))
    many = tables.many_files(**placed("s3-many"))
    with ScriptedS3({BUCKET: tables.FOLDER}, LATENCY_SECONDS) as s3:
        # A client that overlooks its properties must still come here.
        os.environ |= {"AWS_ENDPOINT_URL": s3.url, "AWS_REGION": s3.region}
        yield planning(bench, s3, small, MANIFESTS)
        yield planning(bench, s3, wide, FILES)
        yield from reading(bench, s3, rows)
        yield from browsing(s3, small, many)
