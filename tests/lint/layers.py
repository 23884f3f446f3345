#!/usr/bin/env python3
"""Checks that includes point down the layers only, that headers form no circle,
and that only fs/fuse includes FUSE.

Usage: layers.py TOP
"""

import graphlib
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the top down. A file belongs to the innermost of these that holds it, so fs/fuse is in fs.
LAYERS = [
    "fs",
    "fs/tree",
    "fs/report",
    "model/catalog",
    "model/export",
    "model/scan",
    "model/maintenance",
    "model/manifest",
    "model/filter",
    "model/table",
    "model/format",
    "model/types",
    "model/io",
    "model/base",
    "cache",
]
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
FUSE = re.compile(r"(fuse3?/|linux/)?[fc]use\w*\.h")


def layer_of(path: str) -> str | None:
    return max((name for name in LAYERS if path.startswith(f"{name}/")), key=len, default=None)


def objection(path: str, own: str, header: str, is_quoted: bool) -> str | None:
    if FUSE.fullmatch(header):
        return None if path.startswith("fs/fuse/") else "only fs/fuse may include FUSE"
    other = layer_of(posixpath.normpath(header))
    if other is None:
        return "name a layer's header, from the top" if is_quoted else None
    if LAYERS.index(other) < LAYERS.index(own):
        return f"{other} is above {own}"
    return None


def sources(top: Path) -> list[Path]:
    found = (file for folder in ("fs", "model", "cache") for file in (top / folder).rglob("*"))
    return sorted(file for file in found if file.suffix in (".c", ".cc", ".h"))


def circles(top: Path, files: list[Path]) -> Iterator[str]:
    needs: dict[str, list[str]] = {}
    for file in files:
        path = file.relative_to(top).as_posix()
        matches = map(INCLUDE.match, file.read_text().splitlines())
        needs[path] = [match[2] for match in matches if match]
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        yield "a circle of includes: " + " -> ".join(reversed(error.args[1]))


def problems(top: Path) -> Iterator[str]:
    files = sources(top)
    if not files:
        yield f"{top}: no sources"
    for file in files:
        path = file.relative_to(top).as_posix()
        own = layer_of(path)
        if own is None:
            yield f"{path}: in no layer"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if match and (reason := objection(path, own, match[2], match[1] == '"')):
                yield f"{path}:{number}: {match[2]}: {reason}"
    yield from circles(top, files)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or 0)
