"""A writer of Iceberg tables that is fast enough for millions of manifest entries."""

from __future__ import annotations

import errno
import io
import json
import os
import random
import shutil
import struct
import uuid
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Final

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg import types
from pyiceberg.io.pyarrow import (
    compute_statistics_plan,
    data_file_statistics_from_parquet_metadata,
    parquet_path_to_id_mapping,
    schema_to_pyarrow,
)
from pyiceberg.manifest import (
    MANIFEST_LIST_FILE_SCHEMAS,
    ManifestEntryStatus,
    data_file_with_partition,
    manifest_entry_schema_with_data_file,
)
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.utils.schema_conversion import AvroSchemaConversion

from support.avro import long

FORMAT_VERSION: Final = 2
AVRO_BLOCK_BYTES = 64_000  # Java Avro's default sync interval.
EPOCH = date(1970, 1, 1)
FIRST_DAY = (date(2024, 1, 1) - EPOCH).days
FIRST_COMMIT_MS = (date(2025, 1, 1) - EPOCH).days * 86_400_000
MICROS_PER_DAY = 86_400_000_000


# Avro. The same values are written millions of times, so records are joined
# from pieces that are encoded once; that is what keeps generation fast.


avro_long: Callable[[int], bytes] = long


def avro_string(text: str) -> bytes:
    """Encode an Avro string."""
    raw = text.encode()
    return avro_long(len(raw)) + raw


def avro_optional_long(value: int | None) -> bytes:
    """Encode a value of the union ["null", "long"]."""
    return b"\x00" if value is None else b"\x02" + avro_long(value)


def avro_record(parsed_schema: Any, record: Mapping[str, Any]) -> bytes:
    """Encode one record, without any container framing."""
    out = io.BytesIO()
    fastavro.schemaless_writer(out, parsed_schema, record)
    return out.getvalue()


def avro_container(header: Mapping[str, str], records: Sequence[bytes], sync: bytes) -> bytes:
    """Frame encoded records as a deflate-compressed Avro container file."""
    metadata = {**header, "avro.codec": "deflate"}
    out = [b"Obj\x01", avro_long(len(metadata))]
    for key, value in metadata.items():
        out += [avro_string(key), avro_string(value)]
    out += [avro_long(0), sync]

    start = pending_bytes = 0
    for end, record in enumerate(records, 1):
        pending_bytes += len(record)
        if pending_bytes >= AVRO_BLOCK_BYTES or end == len(records):
            deflater = zlib.compressobj(wbits=-15)
            block = deflater.compress(b"".join(records[start:end])) + deflater.flush()
            out += [avro_long(end - start), avro_long(len(block)), block, sync]
            start, pending_bytes = end, 0
    return b"".join(out)


def compact_json(value: Any) -> str:
    """Serialize JSON without optional whitespace."""
    return json.dumps(value, separators=(",", ":"))


def uri(path: Path) -> str:
    """Return the Iceberg location of an absolute path (never percent-encoded)."""
    return f"file://{path}"


# Iceberg.


@dataclass(frozen=True)
class DataFile:
    """A Parquet file on disk."""

    path: Path
    day: int | None  # Partition value; None in an unpartitioned table.
    rows: int
    size: int
    encoded_tail: bytes  # The Avro `data_file` fields that follow `file_path`.


@dataclass(frozen=True)
class Entry:
    """A manifest entry. `sequence_number` is that of the commit that added the file."""

    status: ManifestEntryStatus
    snapshot_id: int
    sequence_number: int
    file: DataFile

    def encode(self) -> bytes:
        """Encode as a `manifest_entry`; added files inherit their sequence numbers."""
        inherits = self.status == ManifestEntryStatus.ADDED
        sequence_number = avro_optional_long(None if inherits else self.sequence_number)
        return b"".join(
            [
                avro_long(self.status),
                avro_optional_long(self.snapshot_id),
                sequence_number,
                sequence_number,  # file_sequence_number
                avro_long(0),  # data_file.content: data
                avro_string(uri(self.file.path)),
                self.file.encoded_tail,
            ]
        )

    def carried_over(self) -> Entry:
        """Return this live entry as a later commit's manifest records it."""
        return replace(self, status=ManifestEntryStatus.EXISTING)


@dataclass(frozen=True)
class Manifest:
    """A manifest on disk."""

    entries: Sequence[Entry]
    encoded: bytes  # Its `manifest_file` record, for manifest lists.


class TableWriter:
    """Writes the files of one table.

    `snapshot_id` and `sequence_number` belong to the commit being prepared.
    Write its data files and manifests, call `commit`, repeat, then `finish`.
    """

    def __init__(self, root: Path, schema: Schema, spec: PartitionSpec, rng: random.Random) -> None:
        self.root = root
        self.schema = schema
        self.spec = spec
        self.rng = rng
        self.snapshot_id = rng.getrandbits(63)
        self.sequence_number = 1
        self._snapshots: list[dict[str, Any]] = []
        self._now_ms = FIRST_COMMIT_MS
        self._totals = {"records": 0, "files-size": 0, "data-files": 0}
        self._link_sources: dict[Path, Path] = {}
        self._directories: set[Path] = set()
        self._spec_fields = [json.loads(field.model_dump_json()) for field in spec.fields]
        self._statistics_plan = compute_statistics_plan(schema, {})
        self._column_ids = parquet_path_to_id_mapping(schema)

        data_file = data_file_with_partition(spec.partition_type(schema), FORMAT_VERSION)
        entry = manifest_entry_schema_with_data_file(FORMAT_VERSION, data_file)
        listing = MANIFEST_LIST_FILE_SCHEMAS[FORMAT_VERSION]
        entry_avro: Any = AvroSchemaConversion().iceberg_to_avro(entry, "manifest_entry")
        listing_avro: Any = AvroSchemaConversion().iceberg_to_avro(listing, "manifest_file")
        data_file_avro = entry_avro["fields"][-1]["type"]
        self._tail_schema = fastavro.parse_schema(
            {**data_file_avro, "fields": data_file_avro["fields"][2:]}
        )
        self._listing_schema = fastavro.parse_schema(listing_avro)
        self._manifest_header = {
            "schema": schema.model_dump_json(),
            "schema-id": "0",
            "partition-spec": compact_json(self._spec_fields),
            "partition-spec-id": "0",
            "format-version": str(FORMAT_VERSION),
            "content": "data",
            "avro.schema": compact_json(entry_avro),
            "iceberg.schema": entry.model_dump_json(),
        }
        self._listing_header = {
            "format-version": str(FORMAT_VERSION),
            "avro.schema": compact_json(listing_avro),
            "iceberg.schema": listing.model_dump_json(),
        }
        (root / "metadata").mkdir(parents=True)

    def write_data(self, rows: pa.Table, day: int | None = None) -> DataFile:
        """Write a zstd Parquet file and take its statistics from its footer."""
        path = self._new_data_path(day)
        rows = rows.cast(schema_to_pyarrow(self.schema))
        pq.write_table(
            rows, path, compression="zstd", store_decimal_as_integer=True, store_schema=False
        )
        metrics = data_file_statistics_from_parquet_metadata(
            pq.read_metadata(path), self._statistics_plan, self._column_ids
        ).to_serialized_dict()
        metrics["nan_value_counts"] = {
            field.field_id: pc.sum(pc.is_nan(rows[field.name]), min_count=0).as_py()
            for field in self.schema.fields
            if field.field_type == types.DoubleType()
        }
        size = path.stat().st_size
        tail: dict[str, Any] = {
            "file_format": "PARQUET",
            "partition": {field.name: day for field in self.spec.fields},
            "file_size_in_bytes": size,
            "sort_order_id": 0,
        }
        for name, value in metrics.items():
            if isinstance(value, dict):
                value = [{"key": k, "value": v} for k, v in value.items()]
            tail[name] = value
        return DataFile(path, day, rows.num_rows, size, avro_record(self._tail_schema, tail))

    def link_data(self, original: DataFile) -> DataFile:
        """Make a new data file that is a hard link to `original`."""
        path = self._new_data_path(original.day)
        try:
            os.link(self._link_sources.get(original.path, original.path), path)
        except OSError as error:
            if error.errno != errno.EMLINK:
                raise
            # The inode is full (65,000 links on ext4): go on from a fresh copy.
            shutil.copyfile(original.path, path)
            self._link_sources[original.path] = path
        return replace(original, path=path)

    def added(self, file: DataFile) -> Entry:
        """Return the entry by which the coming commit adds `file`."""
        return Entry(ManifestEntryStatus.ADDED, self.snapshot_id, self.sequence_number, file)

    def deleted(self, entry: Entry) -> Entry:
        """Return the entry by which the coming commit removes a live file."""
        return replace(entry, status=ManifestEntryStatus.DELETED, snapshot_id=self.snapshot_id)

    def write_manifest(self, entries: Sequence[Entry]) -> Manifest:
        """Write a manifest for the coming commit."""
        path = self.root / "metadata" / f"{self._uuid()}-m0.avro"
        length = self._write_avro(path, self._manifest_header, [e.encode() for e in entries])
        live = [e.sequence_number for e in entries if e.status != ManifestEntryStatus.DELETED]
        days = [e.file.day for e in entries if e.file.day is not None]
        record: dict[str, Any] = {
            "manifest_path": uri(path),
            "manifest_length": length,
            "partition_spec_id": 0,
            "content": 0,
            "sequence_number": self.sequence_number,
            "min_sequence_number": min(live, default=self.sequence_number),
            "added_snapshot_id": self.snapshot_id,
            "partitions": [
                {
                    "contains_null": False,
                    "contains_nan": False,
                    "lower_bound": struct.pack("<i", min(days)),
                    "upper_bound": struct.pack("<i", max(days)),
                }
                for _ in self.spec.fields
            ],
        }
        for status in ManifestEntryStatus:
            rows = [e.file.rows for e in entries if e.status == status]
            record[f"{status.name.lower()}_files_count"] = len(rows)
            record[f"{status.name.lower()}_rows_count"] = sum(rows)
        return Manifest(entries, avro_record(self._listing_schema, record))

    def commit(
        self,
        manifests: Sequence[Manifest],
        added: Sequence[DataFile],
        removed: Sequence[DataFile] = (),
    ) -> None:
        """Record a snapshot made of `manifests` (newest first) and begin the next."""
        parent_id = self._snapshots[-1]["snapshot-id"] if self._snapshots else None
        path = self.root / "metadata" / f"snap-{self.snapshot_id}-1-{self._uuid()}.avro"
        header = {
            "snapshot-id": str(self.snapshot_id),
            "parent-snapshot-id": json.dumps(parent_id),
            "sequence-number": str(self.sequence_number),
            **self._listing_header,
        }
        self._write_avro(path, header, [manifest.encoded for manifest in manifests])

        self._now_ms += self.rng.randrange(55_000, 65_000)
        snapshot = {
            "sequence-number": self.sequence_number,
            "snapshot-id": self.snapshot_id,
            "parent-snapshot-id": parent_id,
            "timestamp-ms": self._now_ms,
            "summary": self._summarize(added, removed),
            "manifest-list": uri(path),
            "schema-id": 0,
        }
        self._snapshots.append({k: v for k, v in snapshot.items() if v is not None})
        self.snapshot_id = self.rng.getrandbits(63)
        self.sequence_number += 1

    def finish(self) -> Path:
        """Write the table metadata and the version hint; return the metadata file."""
        current = self._snapshots[-1]
        metadata = {
            "format-version": FORMAT_VERSION,
            "table-uuid": self._uuid(),
            "location": uri(self.root),
            "last-sequence-number": current["sequence-number"],
            "last-updated-ms": current["timestamp-ms"],
            "last-column-id": self.schema.highest_field_id,
            "current-schema-id": 0,
            "schemas": [json.loads(self.schema.model_dump_json())],
            "default-spec-id": 0,
            "partition-specs": [{"spec-id": 0, "fields": self._spec_fields}],
            "last-partition-id": self.spec.last_assigned_field_id,
            "default-sort-order-id": 0,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "properties": {"write.parquet.compression-codec": "zstd"},
            "current-snapshot-id": current["snapshot-id"],
            "refs": {"main": {"snapshot-id": current["snapshot-id"], "type": "branch"}},
            "snapshots": self._snapshots,
            "statistics": [],
            "partition-statistics": [],
            "snapshot-log": [
                {"timestamp-ms": s["timestamp-ms"], "snapshot-id": s["snapshot-id"]}
                for s in self._snapshots
            ],
            "metadata-log": [],
        }
        version = len(self._snapshots) + 1  # Creating the table was version 1.
        path = self.root / "metadata" / f"v{version}.metadata.json"
        path.write_text(compact_json(metadata), encoding="utf-8")
        path.with_name("version-hint.text").write_text(str(version), encoding="utf-8")
        return path

    def _summarize(self, added: Sequence[DataFile], removed: Sequence[DataFile]) -> dict[str, str]:
        """Update the running totals and return the snapshot summary."""
        summary: dict[str, str | int] = {"operation": "overwrite" if removed else "append"}
        for total, added_key, removed_key, measure in (
            ("data-files", "added-data-files", "deleted-data-files", lambda f: 1),
            ("records", "added-records", "deleted-records", lambda f: f.rows),
            ("files-size", "added-files-size", "removed-files-size", lambda f: f.size),
        ):
            gained, lost = sum(map(measure, added)), sum(map(measure, removed))
            self._totals[total] += gained - lost
            summary[added_key] = gained
            if removed:
                summary[removed_key] = lost
        summary["changed-partition-count"] = len({f.day for f in (*added, *removed)})
        summary.update({f"total-{name}": value for name, value in self._totals.items()})
        for name in ("delete-files", "position-deletes", "equality-deletes"):
            summary[f"total-{name}"] = 0
        summary["engine-name"] = "bench"
        return {key: str(value) for key, value in summary.items()}

    def _new_data_path(self, day: int | None) -> Path:
        directory = self.root / "data"
        if day is not None:
            directory /= f"{self.spec.fields[0].name}={EPOCH + timedelta(days=day)}"
        if directory not in self._directories:
            directory.mkdir(parents=True)
            self._directories.add(directory)
        return directory / f"00000-0-{self._uuid()}-00001.parquet"

    def _write_avro(self, path: Path, header: Mapping[str, str], records: Sequence[bytes]) -> int:
        return path.write_bytes(avro_container(header, records, self.rng.randbytes(16)))

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))
