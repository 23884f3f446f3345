"""Following new commits to a copy of a deep table."""

import contextlib
import json
import os
import random
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import tables
from .tables import Record
from .timing import Run, expect, megabytes, mounted, timed_shell

COMMITS = 10
CHUNK_BYTES = 1 << 18
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Following(Run):
    """`seconds` are from the commit until `current` moves."""

    comparing_seconds: float  # to read that metadata file and compare it with its bytes
    kept_mb: float  # for each old version that a reader holds


class Fork:
    """A table that starts from another's metadata, and names that one's files where they are."""

    def __init__(self, original: Path, folder: Path) -> None:
        self.folder, self.random = folder, random.Random(0)
        self.document: Record = tables.metadata(original) | {"location": f"file://{folder}"}
        self.version = int((original / tables.HINT).read_text())
        for name in ("data", "metadata"):
            (folder / name).mkdir()
        self.stage()
        self.publish()

    def stage(self) -> bytes:
        text = json.dumps(self.document, separators=(",", ":")).encode()
        (self.folder / "staged").write_bytes(text)
        return text

    def publish(self) -> None:
        (self.folder / "staged").rename(self.folder / f"metadata/v{self.version}.metadata.json")
        (self.folder / "hint").write_text(str(self.version))
        (self.folder / "hint").rename(self.folder / tables.HINT)

    def write_files(self, parent: Record, snapshot_id: int) -> str:
        """Appends the parent's newest data file again, and gives the new manifest list."""
        data = self.folder / f"data/{snapshot_id}.parquet"
        manifest = self.folder / f"metadata/{snapshot_id}-m0.avro"
        listing = self.folder / f"metadata/snap-{snapshot_id}.avro"
        listed = tables.records(parent["manifest-list"])
        (entry,) = tables.records(listed[0]["manifest_path"])
        data.write_bytes(tables.local(entry["data_file"]["file_path"]).read_bytes())
        entry["data_file"]["file_path"], entry["snapshot_id"] = f"file://{data}", snapshot_id
        tables.write_like(listed[0]["manifest_path"], manifest, [entry])
        row = listed[0] | {
            "manifest_path": f"file://{manifest}",
            "manifest_length": manifest.stat().st_size,
            "added_snapshot_id": snapshot_id,
            "sequence_number": parent["sequence-number"] + 1,
            "min_sequence_number": parent["sequence-number"] + 1,
        }
        tables.write_like(parent["manifest-list"], listing, [row, *listed])
        return f"file://{listing}"

    def append(self) -> int:
        """Prepares the next version, and gives its snapshot's id."""
        document, snapshot_id = self.document, self.random.getrandbits(63)
        parent = document["snapshots"][-1]
        summary = dict(parent["summary"])
        for name in ("data-files", "records", "files-size"):
            total = int(summary[f"total-{name}"]) + int(summary[f"added-{name}"])
            summary[f"total-{name}"] = str(total)
        previous = f"file://{tables.metadata_file(self.folder)}"
        logged = {"timestamp-ms": document["last-updated-ms"], "metadata-file": previous}
        document["metadata-log"].append(logged)
        document["last-sequence-number"] += 1
        document["last-updated-ms"] += 60_000
        document["current-snapshot-id"] = document["refs"]["main"]["snapshot-id"] = snapshot_id
        logged = {"timestamp-ms": document["last-updated-ms"], "snapshot-id": snapshot_id}
        document["snapshot-log"].append(logged)
        changed = {
            "sequence-number": document["last-sequence-number"],
            "parent-snapshot-id": parent["snapshot-id"],
            "summary": summary,
            "manifest-list": self.write_files(parent, snapshot_id),
        }
        document["snapshots"].append(parent | logged | changed)
        self.version += 1
        return snapshot_id


def time_comparing(path: Path, text: bytes) -> float:
    start, chunk = time.perf_counter(), memoryview(bytearray(CHUNK_BYTES))
    with path.open("rb", buffering=0) as file:
        for offset in range(0, len(text), CHUNK_BYTES):
            expect("the file", text.startswith(chunk[: file.readinto(chunk)], offset), True)
    return time.perf_counter() - start


def time_publishing(fork: Fork, daemon: int, current: Path, snapshot_id: int) -> float:
    start = time.perf_counter()
    fork.publish()
    os.kill(daemon, signal.SIGHUP)
    while not os.readlink(current).endswith(f"_{snapshot_id}"):
        expect("current moves", time.perf_counter() - start < PATIENCE_SECONDS, True)
        time.sleep(0.0002)
    return time.perf_counter() - start


def follow(original: Path) -> Following:
    with contextlib.ExitStack() as stack:
        fork = Fork(original, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        mount = stack.enter_context(mounted(fork.folder))
        times, comparing, resident = [], [], []
        for _ in range(COMMITS + 1):
            stack.callback(os.close, os.open(mount.path / "table.json", os.O_RDONLY))
            snapshot_id, text = fork.append(), fork.stage()
            resident.append(megabytes(mount, "VmRSS"))
            comparing.append(time_comparing(fork.folder / "staged", text))
            current = mount.path / "current"
            times.append(time_publishing(fork, mount.process.pid, current, snapshot_id))
        peak, stats = megabytes(mount, "VmHWM"), mount.stats()
        expect("old versions are held", stats["table_versions"] > COMMITS, True)
        timed_shell("wc -l <current/files.tsv", mount.path, len(fork.document["snapshots"]) + 1)
    kept = (resident[-1] - resident[0]) / COMMITS
    return Following(median(times), peak, stats, median(comparing), kept)
