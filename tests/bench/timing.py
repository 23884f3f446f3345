"""Timing a fresh mount or a peer, and checking what it answered."""

import contextlib
import multiprocessing
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from support import clickhouse
from support.mounting import Mount

from .report import Line, memory, within

TIMEOUT_SECONDS = 1800
SLOW_SECONDS = 10  # a peer that takes longer is run once
GROWTH = 10  # of the tables that --scale adds


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    stats: dict[str, int]


def typical(runs: Sequence[Run]) -> Run:
    """The median time, and the highest peak."""
    seconds = median(run.seconds for run in runs)
    return Run(seconds, max(run.peak_mb for run in runs), runs[-1].stats)


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"wrong answer: {what}: {found!r}, not {expected!r}")


@contextlib.contextmanager
def mounted(source: object, *options: str, program: str | None = None) -> Iterator[Mount]:
    with (
        tempfile.TemporaryDirectory() as point,
        Mount(source, point, *options, timeout=TIMEOUT_SECONDS, program=program) as mount,
    ):
        yield mount


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """For many small requests: waking an idle core can cost more than one, and varies widely."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def shell(script: str, folder: Path) -> str:
    """The output of a bash script that is run in `folder`."""
    command = ["bash", "-o", "pipefail", "-c", f'cd "$0" && {script}', str(folder)]
    return subprocess.check_output(command, text=True, timeout=TIMEOUT_SECONDS).strip()


def timed_shell(script: str, folder: Path, output: object) -> float:
    start = time.perf_counter()
    found = shell(script, folder)
    seconds = time.perf_counter() - start
    expect(script, found, str(output))
    return seconds


def megabytes(mount: Mount, field: str) -> float:
    """A figure from the daemon's /proc/PID/status, in millions of bytes."""
    status = Path(f"/proc/{mount.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024 / 1e6


def timed_call(work: Callable[..., int], *arguments: object) -> tuple[float, int]:
    start = time.perf_counter()
    answer = work(*arguments)
    return time.perf_counter() - start, answer


def in_new_process(work: Callable[..., int], *arguments: object) -> tuple[float, int]:
    """So that a peer's caches are as cold as ours. Its imports come before the clock starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed_call, work, *arguments).result()


def growth(work: str, large: Run, small: Run) -> Iterator[Line]:
    """Time and memory may grow as the input does."""
    yield within(work, large.seconds, "a tenth of the size", small.seconds, GROWTH)
    yield memory(large.peak_mb, GROWTH * small.peak_mb)


@dataclass(frozen=True)
class Bench:
    runs: int
    scale: bool
    ours_only: bool

    def attempts(self) -> Iterator[int]:
        for number in range(self.runs):
            start = time.perf_counter()
            yield number
            if time.perf_counter() - start > SLOW_SECONDS:
                return

    def ours(self, source: object, script: str, output: object, options: Sequence[str] = ()) -> Run:
        """The time is from before the mount to the script's end."""
        runs = []
        for _ in range(self.runs):
            start = time.perf_counter()
            with mounted(source, *options) as mount:
                found = shell(script, mount.path)
                seconds = time.perf_counter() - start
                runs.append(Run(seconds, megabytes(mount, "VmHWM"), mount.stats()))
                expect(script, (found, mount.errors()), (str(output), ""))
        return typical(runs)

    def cat(self, source: object, name: str, rows: int, options: Sequence[str] = ()) -> Run:
        """A rows file to /dev/null. Its lines are counted first, which warms the page cache."""
        with mounted(source, *options) as mount:
            timed_shell(f"cat {name} | wc -l", mount.path, rows + name.endswith(".csv"))
        run = self.ours(source, f"cat {name} >/dev/null", "", options)
        expect(f"all of {name} was rendered", run.stats["rows_rendered"] >= rows, True)
        return run

    def peer(self, answer: int, work: Callable[..., int], *arguments: object) -> float | None:
        """The median time of work(*arguments), which must give `answer`."""
        if self.ours_only:
            return None
        results = [in_new_process(work, *arguments) for _ in self.attempts()]
        expect(work.__name__, {found for _, found in results}, {answer})
        return median(seconds for seconds, _ in results)

    def clickhouse(self, table: Path, sql: str, form: str = "CSV") -> tuple[float, str]:
        """The median time and the answer. Each run has a new session, whose start is not timed."""
        results = [clickhouse.run(table, ["select 1", sql], form)[1] for _ in self.attempts()]
        return median(seconds for seconds, _ in results), results[0][1]

    def peer_cat(self, lines: int, work: Callable[..., int], *arguments: object) -> float | None:
        """As `cat`, for a peer that writes to the path that is its first argument."""
        if self.ours_only:
            return None
        with tempfile.TemporaryDirectory() as folder:
            in_new_process(work, f"{folder}/text", *arguments)
            timed_shell("wc -l <text", Path(folder), lines)
        return self.peer(0, work, "/dev/null", *arguments)
