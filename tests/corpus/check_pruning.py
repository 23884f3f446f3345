"""Checks seeded filters on wrapped files, with pruning on and off, against the rows themselves.

Usage: check_pruning.py BINARY FOLDER    (whose tables/ has tables with rows that are checked)
"""

import json
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.mounting import Mount
from support.probes import check_probes

MOST_ROWS = 300_000
FILTERS = 25


def check(binary: str, table: Path) -> int:
    """Gives how many row groups or stripes were pruned."""
    with (
        tempfile.TemporaryDirectory() as first,
        tempfile.TemporaryDirectory() as second,
        Mount(table, first, program=binary) as on,
        Mount(table, second, "pruning=off", program=binary) as off,
    ):
        if int(off.read("count.txt")) > MOST_ROWS:
            return 0
        metadata = json.loads(next(table.glob("metadata/*.json")).read_bytes())
        rows = off.jsonl("rows.jsonl")
        check_probes(random.Random(table.name), [on, off], metadata["schemas"][0], rows, FILTERS)
        return int(on.stats()["parts_pruned"])


def main() -> None:
    binary, folder = sys.argv[1:]
    tables, failures, pruned = sorted(Path(folder, "tables").iterdir()), 0, 0
    for table in tables:
        try:
            pruned += check(binary, table)
        except (AssertionError, OSError) as problem:
            print(f"{table.name}: {problem}")
            failures += 1
    print(f"{len(tables)} tables, {failures} failed; {pruned:,} parts were pruned")
    sys.exit(failures > 0 or pruned <= 0)


if __name__ == "__main__":
    main()
