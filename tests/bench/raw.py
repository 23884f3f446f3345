"""Data files as they are, on a mount that has shown them before."""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from . import tables
from .report import Line, faster, within
from .tables import MANY_FILES
from .timing import Bench, mounted, shell, timed_shell

ROUNDS = 5  # for each of --runs, as these take milliseconds


def race(bench: Bench, script: str, output: object, ours: Path, theirs: Path) -> list[float]:
    """The median times in two folders, which take turns."""
    rounds = range(ROUNDS * bench.runs)
    times = [[timed_shell(script, folder, output) for folder in (ours, theirs)] for _ in rounds]
    return [median(column) for column in zip(*times, strict=True)]


def reading(bench: Bench, program: str) -> tuple[float, float, bool]:
    """Our time, the backing file's, and whether the kernel passed the reads through."""
    table = tables.generated("rows")
    name = Path(tables.data_paths(table)[0]).name
    with mounted(table, program=program) as mount:
        data = mount.path / "current/data"
        timed_shell(f"cksum {name}", data, shell(f"cksum {name}", table / "data"))
        ours, theirs = race(bench, f"cat {f'{name} ' * 20}>/dev/null", "", data, table / "data")
        return ours, theirs, mount.stats()["passthrough_opens"] > 0


def measure(bench: Bench) -> Iterator[Line]:
    table = tables.many_files("many")
    with mounted(table) as mount:
        folders = mount.path / "current/data", table / "data"
        ours, theirs = race(bench, "ls -l | wc -l", MANY_FILES + 1, *folders)
    yield within(f"`ls -l` of {MANY_FILES:,} data files", ours, "a local folder", theirs, 2, 1)

    work = "Reading a data file 20 times"
    ours, theirs, passed = reading(bench, os.environ["ICEBERGFS_PASSTHROUGH"])
    if passed:
        yield faster(f"{work}, with passthrough", ours, "the backing file", theirs, 0.9, 1)
    else:
        yield Line(f"{work}, with passthrough", "no passthrough here", result="MISSED")
    ours, theirs, _ = reading(bench, os.environ["ICEBERGFS"])
    yield faster(f"{work}, with the system's libfuse", ours, "the backing file", theirs)
