"""Prints a Markdown table for each group. Fails on a wrong answer, never on a time."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from support.servers import impersonal

from . import (
    budget,
    changes,
    deep,
    deletes,
    export,
    history,
    lake,
    orc,
    questions,
    raw,
    remote,
    report,
    rows,
    upserts,
    wide,
)
from .timing import Bench

GROUPS = {
    module.__name__.removeprefix("bench."): module
    for module in (
        budget,
        rows,
        questions,
        deletes,
        export,
        deep,
        wide,
        raw,
        changes,
        upserts,
        history,
        remote,
        lake,
        orc,
    )
}
PEERS = ("pyiceberg", "polars", "duckdb", "pyarrow")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", add_help=False)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--ours-only", action="store_true")
    parser.add_argument("--runs", type=int, default=3, metavar="N")
    parser.add_argument("groups", nargs="*", metavar="GROUP")
    arguments = parser.parse_args()
    if not set(arguments.groups) <= set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    bench = Bench(arguments.runs, arguments.scale, arguments.ours_only)
    print(
        f"{len(os.sched_getaffinity(0))} cores, Linux {platform.release()};",
        ", ".join(f"{name} {version(name)}" for name in PEERS) + ".",
    )
    with tempfile.TemporaryDirectory() as home:
        environment = impersonal(Path(home))
        os.environ.clear()
        os.environ.update(environment)
        for name in arguments.groups or GROUPS:
            print(f"\n## {name}\n\n{GROUPS[name].__doc__}\n")
            report.print_table(GROUPS[name].measure(bench))


if __name__ == "__main__":
    main()
