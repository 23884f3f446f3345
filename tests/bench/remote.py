"""Tables on servers on this machine, which add 30 ms to each request."""

import dataclasses
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from support.samples import SIMPLE, numbered
from support.scripted import Scripted
from support.scripted_azure import ScriptedAzure
from support.scripted_gcs import ScriptedGcs
from support.scripted_s3 import ScriptedS3
from support.table import Table

from . import peers, tables
from .report import Line, at_most, faster, memory, within
from .tables import FILES, MANY_FILES, ROWS
from .timing import Bench, Run, mounted, shell, timed_shell, typical

BUCKET, LATENCY_SECONDS, MANIFESTS = "bench", 0.03, 200
MOST_OVER_S3 = 1.25  # for another store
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


def compare_stores(
    bench: Bench,
    stores: Mapping[str, Scripted],
    work: str,
    table: Path,
    script: str,
    output: object,
) -> Iterator[Line]:
    """The stores take turns, so that a busy moment does not fall on one alone."""
    once = dataclasses.replace(bench, runs=1)
    runs: dict[str, list[Run]] = {name: [] for name in stores}
    for _ in range(bench.runs):
        for name, store in stores.items():
            # The tables record locations in S3.
            root = store.root.replace("lake", BUCKET)
            options = [*store.options, f"remap=s3://{BUCKET}={root}"]
            runs[name].append(once.ours(f"{root}/{table.name}", script, output, options))
    medians = {name: typical(runs[name]) for name in stores}
    base = medians.pop("S3")
    for name, run in medians.items():
        yield within(f"{name}: {work}", run.seconds, "S3", base.seconds, MOST_OVER_S3)
        most = int(base.stats["http_requests"] * MOST_OVER_S3)
        yield at_most("… requests", run.stats["http_requests"], most)


def other_stores(
    bench: Bench, s3: ScriptedS3, small: Path, wide: Path, rows: Path
) -> Iterator[Line]:
    listing = "wc -l <current/files.tsv"
    with (
        ScriptedGcs(s3.buckets, LATENCY_SECONDS) as google,
        ScriptedAzure(s3.buckets, LATENCY_SECONDS) as azure,
    ):
        stores = {"S3": s3, "Google": google, "Azure": azure}
        for work in (
            (f"`files.tsv` of {MANIFESTS} files", small, listing, MANIFESTS + 1),
            (f"`files.tsv` of {FILES:,} files", wide, listing, FILES + 1),
            ("`cat rows.csv`", rows, "cat rows.csv | wc -l", ROWS + 1),
            ("`head rows.csv`", rows, "head rows.csv | wc -l", 10),
        ):
            yield from compare_stores(bench, stores, *work)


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
        yield from other_stores(bench, s3, small, wide, rows)
