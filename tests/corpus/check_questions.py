#!/usr/bin/env python3
"""Checks random filters on each table of the corpus, with pruning and without, against a model.

The model filters the table's whole rows.jsonl, which another check compares with other readers'.
"""

import argparse
import importlib
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

# The tests' model has no type annotations.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
filters: Any = importlib.import_module("support.filters")

MOST_ROWS = 5000


def read(binary: str, source: Path, paths: list[str], *options: str) -> list[Any]:
    command = [binary, "--cat", str(source), *paths, *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, timeout=300, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def check(binary: str, source: Path, count: int, seed: int) -> list[str] | None:
    """Gives the filters that went wrong, or None if the table has no rows to try them on."""
    command = [binary, "--cat", str(source), "current/schema.json", "current/count.txt"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    schema, _, total = done.stdout.strip().rpartition("\n")
    if done.returncode or int(total) == 0:
        return None
    rows = read(binary, source, ["current/rows.jsonl"])
    if len(rows) != int(total):
        return ["count.txt"]
    maker = filters.Filters(random.Random(f"{seed} {source.name}"), json.loads(schema), rows)
    made = [maker.make() for _ in range(count if len(rows) <= MOST_ROWS else 3)]
    paths = [f"current/where/{f.text}/{name}" for f in made for name in ("count.txt", "rows.jsonl")]
    expected = [one.keep(rows) for one in made]
    wrong = []
    for pruning in ("on", "off"):
        lines = iter(read(binary, source, paths, "-o", f"pruning={pruning}"))
        for one, kept in zip(made, expected, strict=True):
            if [next(lines) for _ in range(next(lines))] != kept:
                wrong.append(f"{one.text} with pruning={pruning}")
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--filters", type=int, default=25, help="for each table")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    passed = failed = 0
    for path in sorted(arguments.corpus.glob("expected/*.json")):
        facts, source = json.loads(path.read_text()), arguments.corpus / "tables" / path.stem
        if "unnumbered-metadata-name" in facts["features"]:
            source /= facts["metadata_file"]
        wrong = check(arguments.binary, source, arguments.filters, arguments.seed)
        if wrong is None and path.with_suffix(".rows.jsonl").exists():
            wrong = ["no rows"] if path.with_suffix(".rows.jsonl").stat().st_size else None
        for text in wrong or []:
            print(f"{path.stem}: {text}")
        passed += wrong == []
        failed += bool(wrong)
    print(f"{passed} passed, {failed} failed")
    return bool(failed or not passed)


if __name__ == "__main__":
    sys.exit(main())
