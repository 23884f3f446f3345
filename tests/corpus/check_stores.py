"""Checks that the corpus, uploaded to each kind of object store, reads as it does locally.

Usage: check_stores.py BINARY CORPUS [SERVER...]    (seaweedfs, minio, azurite or gcs; all if none)

For each table and server, every snapshot's list of files and its rows, and the current snapshot's
raw files, must be the same bytes, or fail in both places.
"""

import hashlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import emulators, servers
from support.mounting import Mount

TIMEOUT_SECONDS = 300
# How to start each, the prefix to upload to, and the same as a SOURCE.
SERVERS: dict[str, tuple[Callable[[Path], AbstractContextManager[Any]], str, str]] = {
    "seaweedfs": (servers.seaweedfs, "plain/corpus", "s3://plain/corpus"),
    "minio": (servers.minio, "plain/corpus", "s3://plain/corpus"),
    "azurite": (emulators.azurite, "corpus", f"{emulators.Azurite.root}/corpus"),
    "gcs": (emulators.gcs, "corpus", f"{emulators.GcsEmulator.root}/corpus"),
}
Contents = dict[str, str]


@contextmanager
def mounted(binary: str, source: object, scratch: Path, *options: str) -> Iterator[Path]:
    point = tempfile.mkdtemp(dir=scratch)
    settings = {"program": binary, "timeout": TIMEOUT_SECONDS}
    with Mount(source, point, "refresh=0", *options, **settings):
        yield Path(point)


def digest(path: Path) -> str:
    try:
        with path.open("rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as problem:
        return f"failed: {problem.strerror}"


def contents(table: Path) -> Contents:
    paths = [table / "snapshots.tsv", table / "rows.csv"]
    for snapshot in (table / "snapshots").iterdir():
        paths += [snapshot / "files.tsv", snapshot / "rows.jsonl"]
    paths += [*table.glob("current/data/*"), *table.glob("current/deletes/*")]
    return {str(path.relative_to(table)): digest(path) for path in paths}


def read_tables(root: Path, names: list[str]) -> dict[str, Contents]:
    def read(name: str) -> Contents:
        try:
            return contents(root / name)
        except OSError as problem:
            return {"the table": f"failed: {problem.strerror}"}

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(names, pool.map(read, names), strict=True))


def differences(local: Contents, remote: Contents) -> list[str]:
    if local.get("snapshots.tsv", "failed").startswith("failed"):
        return ["does not open locally"]
    return [
        f"{path}: {remote.get(path, 'absent')}, but locally {local.get(path, 'absent')}"
        for path in sorted(local.keys() | remote.keys())
        if local.get(path) != remote.get(path)
    ]


def main(binary: str, corpus: Path, scratch: Path, chosen: list[str]) -> int:
    tables = corpus / "tables"
    names = sorted(path.name for path in tables.iterdir())
    with mounted(binary, tables, scratch) as root:
        local = read_tables(root, names)
    passed = failed = 0
    for server in chosen or SERVERS:
        start, prefix, source = SERVERS[server]
        with start(scratch / server) as store:
            store.upload(tables, prefix)
            with mounted(binary, source, scratch, *store.options) as root:
                remote = read_tables(root, names)
        for name in names:
            problems = differences(local[name], remote[name])
            for problem in problems[:3]:
                print(f"FAIL {server} {name}: {problem}")
            passed, failed = passed + (not problems), failed + bool(problems)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(
            main(str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]), Path(folder), sys.argv[3:])
        )
