"""Many readers and many tables on one mount."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.samples import SIMPLE, numbered
from support.scripted import mishap
from support.scripted_rest import ScriptedRest
from support.scripted_s3 import ScriptedS3
from support.table import Table

from . import remote, tables
from .report import Line, at_most, memory
from .timing import Bench, expect, megabytes, mounted, shell

READERS, TAKEN_BYTES = 10, 3_000_000
REMOTE_REFRESH_SECONDS = 30


def idle_readers() -> Iterator[Line]:
    rows = tables.like_rows(fill=tables.link_rows, **remote.placed("s3-rows"))
    with (
        ScriptedS3({remote.BUCKET: tables.FOLDER}, remote.LATENCY_SECONDS) as s3,
        mounted(remote.location(rows), *s3.options) as mount,
        contextlib.ExitStack() as stack,
    ):
        for _ in range(READERS):
            reader, taken = os.open(mount / "rows.csv", os.O_RDONLY), 0
            stack.callback(os.close, reader)
            while taken < TAKEN_BYTES:
                taken += len(os.read(reader, 1 << 17))
            time.sleep(0.5)
        time.sleep(3)
        yield memory(megabytes(mount, "VmRSS"), 400, work=f"{READERS} idle readers on S3")
        yield memory(megabytes(mount, "VmHWM"), 400)
        yield at_most("… threads", len(os.listdir(f"/proc/{mount.process.pid}/task")), 50)


def link_once(old: str, new: str) -> None:
    if not os.path.exists(new):
        os.link(old, new)


def spread(table: Table, folder: Path, count: int) -> None:
    for number in range(count):
        shutil.copytree(table, folder / f"t{number}", copy_function=link_once, dirs_exist_ok=True)


def refreshes(table: Table, folder: Path, count: int = 1000) -> Line:
    spread(table, folder, count)
    with (
        ScriptedS3({"lake": folder}, remote.LATENCY_SECONDS) as s3,
        mounted("s3://lake", *s3.options) as mount,
    ):
        script = "ls -d t[0-9]*/ | sed 's,$,history.tsv,' | xargs -P16 -n20 cat | grep -c append"
        expect(script, shell(script, mount.path), str(count))
        s3.most_at_once = 0
        requests = s3.during(time.sleep, REMOTE_REFRESH_SECONDS + 3)
        expect("every table was refreshed", len(requests) >= count, True)
    return at_most(f"Refresh of {count:,} S3 tables: requests at once", s3.most_at_once, 32)


def little_address_space(table: Table, folder: Path, count: int = 500) -> Line:
    spread(table, folder, count)
    with mounted(folder) as mount:
        shell(f"prlimit --pid {mount.process.pid} --as=3000000000", folder)
        shell("cat t*/history.tsv", mount.path)
        table.append(numbered(2, 3))
        spread(table, folder, count)
        time.sleep(5)
        stale = count - shell("grep -hc append t*/history.tsv", mount.path).split().count("2")
    return at_most(f"{count} tables in 3 GB of address space: stale after a commit", stale, 0)


def stalled_catalog(table: Table) -> Line:
    with (
        ScriptedRest({("a", "b"): table}) as rest,
        mounted(rest.url, "http.stall-timeout=1", "http.retries=0") as mount,
        ThreadPoolExecutor(6) as pool,
    ):
        rest.inject(mishap("stall"), "/tables/b$")
        expect("found", any(pool.map(os.path.exists, [mount / "a/b/history.tsv"] * 6)), False)
    return at_most("Six readers of a stalled catalog: timeouts", len(rest.seen("/tables/b$")), 1)


def measure(bench: Bench) -> Iterator[Line]:
    yield from idle_readers()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = Table(folder / "table", SIMPLE)
        table.append(numbered(0, 2))
        yield stalled_catalog(table)
        yield refreshes(table, folder / "remote")
        yield little_address_space(table, folder / "local")
