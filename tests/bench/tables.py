"""The tables, each made once. A table is whole when it has its version hint."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fastavro

from support.model import File
from support.samples import SIMPLE, numbered
from support.table import Table

FOLDER = Path(os.environ["ICEBERGFS_BENCH_DIR"]).resolve()
HINT = "metadata/version-hint.text"
SIZES = {"rows": 5_000_000, "deep": 40_000, "wide": 200_000}
ROWS, SNAPSHOTS, FILES = SIZES.values()
MANY_FILES = 10_000
Record = dict[str, Any]


def kept(name: str, make: Callable[[Path], object]) -> Path:
    folder = FOLDER / name
    if not (folder / HINT).exists():
        print(f"making {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        make(folder)
    return folder


def generated(shape: str, size: int | None = None) -> Path:
    def make(folder: Path) -> None:
        command = [sys.executable, "-m", "bench.generate", shape, str(folder)]
        subprocess.check_output([*command, f"--size={size or SIZES[shape]}"])

    return kept(f"{shape}-{size}" if size else shape, make)


def written(name: str, columns: Record, fill: Callable[[Table], object], **settings: Any) -> Path:
    """A table from the tests' writer, in one metadata file more than the empty one."""

    def make(folder: Path) -> None:
        table = Table(folder, columns, **settings)
        with table.transaction():
            fill(table)
        (folder / HINT).write_text(str(len(table.metadata_files)))

    return kept(name, make)


# Reading


def metadata_file(folder: Path) -> Path:
    return folder / f"metadata/v{(folder / HINT).read_text()}.metadata.json"


def metadata(folder: Path) -> Record:
    document: Record = json.loads(metadata_file(folder).read_bytes())
    return document


def local(location: str) -> Path:
    return Path(location.removeprefix("file://"))


def records(location: str) -> list[Any]:
    with local(location).open("rb") as file:
        return list(fastavro.reader(file))


def data_files(folder: Path) -> list[Record]:
    """As the current snapshot's manifests record them."""
    manifests = records(metadata(folder)["snapshots"][-1]["manifest-list"])
    entries = (entry for m in reversed(manifests) for entry in records(m["manifest_path"]))
    return [entry["data_file"] for entry in entries if entry["status"] != 2]


def data_paths(folder: Path) -> list[str]:
    return [str(local(file["file_path"])) for file in data_files(folder)]


# Deriving


def write_like(original: str, path: Path, content: list[Any]) -> None:
    """An Avro file with the schema and the header of `original`."""
    with local(original).open("rb") as source, path.open("wb") as file:
        header = fastavro.reader(source).metadata
        schema = json.loads(header["avro.schema"])
        fastavro.writer(file, schema, content, "deflate", metadata=header)


def link(table: Table, original: Path, rows: int) -> File:
    path = table.new_path(None, "link", "parquet")
    os.link(original, path)
    file: File = table.existing_file(path, rows)
    return file


def link_rows(table: Table, copies: int = 1) -> list[File]:
    """Commits hard links to the data files of `rows`."""
    originals = data_files(generated("rows")) * copies
    files = [link(table, local(file["file_path"]), file["record_count"]) for file in originals]
    table.commit(files)
    return files


def like_rows(name: str, fill: Callable[[Table], object] = link_rows, **settings: Any) -> Path:
    return written(name, metadata(generated("rows"))["schemas"][0], fill, **settings)


def many_files(name: str, **settings: Any) -> Path:
    def fill(table: Table) -> None:
        first = table.data_file(numbered(0, 10))
        table.commit([first, *(link(table, first.path, 10) for _ in range(MANY_FILES - 1))])

    return written(name, SIMPLE, fill, **settings)
