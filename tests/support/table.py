"""A writer of Iceberg tables that needs only the standard library.

    table = Table(folder, {"id": "long", "region": "string"}, partition_by=["region"])
    first = table.append([(1, "east"), (2, "west")])
    table.commit(add=[table.position_deletes({first.added[0]: [0]})])
    table.rows()    # what rows.jsonl must hold

Every change writes the next metadata/vN.metadata.json, except inside `with table.transaction()`.
Ids and times are fixed, so a test's table is the same on every run.
"""

import contextlib
import copy
import dataclasses
import itertools
import json
import random
import uuid
from pathlib import Path

from . import avro, manifests
from .files import FileWriter
from .model import ADDED, DATA, DELETED, EXISTING, Entry, Manifest, Snapshot
from .schema import all_fields, field, find, kind_of, struct, with_ids

START_MS = 1_767_225_600_000  # 2026-01-01T00:00Z
STEP_MS = 3_600_123


class Table(FileWriter):
    """`columns` is a dict for schema.struct, or a schema's JSON with its ids.

    `metadata` is the JSON of the next version. `edit_manifest` and `edit_list`, if set, may change
    each manifests.Draft before it is written.
    """

    def __init__(
        self,
        path,
        columns,
        partition_by=(),
        version=2,
        codec="deflate",
        file_format="parquet",
        location=None,
        properties=None,
        seed=0,
    ):
        super().__init__(file_format)
        self.path, self.version, self.codec = Path(path), version, codec
        self.location = location or str(path)
        self.random = random.Random(seed)
        self.now_ms = START_MS
        self.snapshots = {}
        self.metadata_files = []
        self.edit_manifest = self.edit_list = None
        self.in_transaction = False
        self.metadata = {
            "format-version": version,
            "table-uuid": str(uuid.UUID(int=self.random.getrandbits(128), version=4)),
            "location": self.location,
            "last-sequence-number": 0,
            "last-column-id": 0,
            "last-partition-id": 999,
            "default-sort-order-id": 0,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "properties": dict(properties or {}),
            "refs": {},
            **{key: [] for key in ("schemas", "partition-specs", "snapshots")},
            **{key: [] for key in ("snapshot-log", "metadata-log")},
        } | ({"next-row-id": 0} if version >= 3 else {})
        for folder in ("data", "metadata"):
            (self.path / folder).mkdir(parents=True, exist_ok=True)
        with self.transaction():
            self.set_schema(columns if isinstance(columns.get("fields"), list) else struct(columns))
            self.set_spec(partition_by)

    def __fspath__(self):
        return str(self.path)

    # Versions

    @contextlib.contextmanager
    def transaction(self, publish=True):
        """Makes one metadata file of several changes, or none without `publish`."""
        outer, self.in_transaction = self.in_transaction, True
        yield
        self.in_transaction = outer
        if publish:
            self.publish()

    def text(self, **changes):
        """The metadata as JSON, with some keys changed; the value ... removes a key."""
        document = self.metadata | {"last-updated-ms": self.now_ms}
        if self.version == 1:
            document |= {"schema": self.schema, "partition-spec": self.spec["fields"]}
        document |= {key.replace("_", "-"): value for key, value in changes.items()}
        return json.dumps({k: v for k, v in document.items() if v is not ...}).encode()

    def publish(self, name=None, **changes):
        """Writes the next metadata file, which appears whole, and gives its path."""
        if self.in_transaction:
            return None
        path = self.path / "metadata" / (name or f"v{len(self.metadata_files) + 1}.metadata.json")
        (self.path / "next.tmp").write_bytes(self.text(**changes))
        (self.path / "next.tmp").rename(path)
        self.metadata_files.append(path)
        logged = {"timestamp-ms": self.now_ms, "metadata-file": self.location_of(path)}
        self.metadata["metadata-log"].append(logged)
        return path

    # Schemas and specs

    @property
    def schema(self):
        return self.metadata["schemas"][self.metadata["current-schema-id"]]

    @property
    def spec(self):
        return self.metadata["partition-specs"][self.metadata["default-spec-id"]]

    def set_schema(self, schema):
        meta = self.metadata
        schema = with_ids(schema, itertools.count(meta["last-column-id"] + 1))
        meta["current-schema-id"] = len(meta["schemas"])
        meta["schemas"].append({**schema, "schema-id": meta["current-schema-id"]})
        meta["last-column-id"] = max(meta["last-column-id"], *(f["id"] for f in all_fields(schema)))
        self.publish()

    @contextlib.contextmanager
    def evolving(self, path):
        """Lends the fields of the struct around a column, and the column's name."""
        *parents, name = (path,) if isinstance(path, str) else path
        schema = copy.deepcopy(self.schema)
        yield (find(schema, parents)["type"] if parents else schema)["fields"], name
        self.set_schema(schema)

    def add_column(self, path, kind):
        with self.evolving(path) as (fields, name):
            fields.append(field(name, kind))

    def drop_column(self, path):
        with self.evolving(path) as (fields, name):
            fields[:] = [f for f in fields if f["name"] != name]

    def alter_column(self, path, **changes):
        """Renames with name=..., promotes with type=..."""
        with self.evolving(path) as (fields, name):
            next(f for f in fields if f["name"] == name).update(changes)

    def move_first(self, path):
        with self.evolving(path) as (fields, name):
            fields.sort(key=lambda f: f["name"] != name)

    def set_spec(self, partition_by):
        """Each field is a column's name, or (transform, column), or (transform, column, name)."""
        meta, fields = self.metadata, []
        known = [f for spec in meta["partition-specs"] for f in spec["fields"]]
        for item in partition_by:
            transform, column, *names = ("identity", item, item) if isinstance(item, str) else item
            new = {"source-id": find(self.schema, column)["id"], "transform": transform}
            new["name"] = names[0] if names else f"{column}_{kind_of(transform)}"
            same = next((f for f in known if new.items() <= f.items()), None)
            meta["last-partition-id"] += same is None
            fields.append(same or {**new, "field-id": meta["last-partition-id"]})
        meta["default-spec-id"] = len(meta["partition-specs"])
        meta["partition-specs"].append({"spec-id": meta["default-spec-id"], "fields": fields})
        self.publish()

    # Refs

    def head(self, ref="main"):
        return self.snapshots.get(self.metadata["refs"].get(ref, {}).get("snapshot-id"))

    @property
    def current(self):
        return self.head()

    def set_ref(self, name, kind, snapshot=None, **retention):
        snapshot = snapshot or self.current
        retention = {key.replace("_", "-"): value for key, value in retention.items()}
        old = self.metadata["refs"].get(name, {})
        self.metadata["refs"][name] = old | {"snapshot-id": snapshot.id, "type": kind} | retention
        if name == "main" and old.get("snapshot-id") != snapshot.id:
            self.metadata["current-snapshot-id"] = snapshot.id
            logged = {"snapshot-id": snapshot.id, "timestamp-ms": self.now_ms}
            self.metadata["snapshot-log"].append(logged)
        self.publish()

    def tag(self, name, snapshot=None, **retention):
        self.set_ref(name, "tag", snapshot, **retention)

    def branch(self, name, snapshot=None, **retention):
        self.set_ref(name, "branch", snapshot, **retention)

    def rollback(self, snapshot):
        self.now_ms += STEP_MS
        self.branch("main", snapshot)

    def expire(self, *snapshots, remove_files=False):
        meta, ids = self.metadata, {snapshot.id for snapshot in snapshots}
        self.snapshots = {i: s for i, s in self.snapshots.items() if i not in ids}
        for key in ("snapshots", "snapshot-log"):
            meta[key] = [item for item in meta[key] if item["snapshot-id"] not in ids]
        self.publish()
        if remove_files:
            for path in reached(snapshots) - reached(self.snapshots.values()):
                path.unlink()

    # Commits

    def write_avro(self, name, draft, edit):
        if edit:
            edit(draft)
        path = self.path / "metadata" / name
        path.write_bytes(avro.container(**vars(draft)))
        return path

    def write_manifest(self, entries, snapshot_id, sequence_number):
        partition = manifests.partition_type(entries[0].file.spec, self.metadata["schemas"])
        draft = manifests.manifest_draft(self.version, self.schema, partition, entries, self.codec)
        name = f"manifest-{next(self.file_numbers):05}.avro"
        path = self.write_avro(name, draft, self.edit_manifest)
        record = manifests.list_record(partition, entries) | {
            "manifest_path": self.location_of(path),
            "manifest_length": path.stat().st_size,
            "added_snapshot_id": manifests.signed(snapshot_id),
            "sequence_number": sequence_number,
        }
        if self.version >= 3 and record["content"] == DATA:
            record["first_row_id"] = self.metadata["next-row-id"]
            self.metadata["next-row-id"] += record["added_rows_count"]
            self.metadata["next-row-id"] += record["existing_rows_count"]
        return Manifest(path, record, entries)

    def next_manifests(self, parent, added, remove, merge, snapshot_id, sequence_number):
        """Newest first. Only manifests that lose a file are rewritten, or all with `merge`."""

        def carried(entry):
            if entry.file in remove:
                return dataclasses.replace(entry, status=DELETED, snapshot_id=snapshot_id)
            return dataclasses.replace(entry, status=EXISTING)

        def write(entries):
            return self.write_manifest(entries, snapshot_id, sequence_number)

        old = [manifest for manifest in parent.manifests if manifest.live] if parent else []
        if merge and parent:
            added, old = [*map(carried, parent.entries), *added], []
        groups = {}
        for entry in added:
            groups.setdefault((entry.file.spec["spec-id"], entry.file.content > 0), []).append(
                entry
            )
        return [write(entries) for entries in groups.values()] + [
            write([*map(carried, m.live)]) if any(e.file in remove for e in m.live) else m
            for m in old
        ]

    def commit(self, add=(), remove=(), operation=None, branch="main", merge=False, **settings):
        """Settings: `snapshot_id`, `at_ms`, `data_sequence_number`, and `summary` keys to add."""
        meta, parent = self.metadata, self.head(branch)
        self.now_ms = settings.get("at_ms", self.now_ms + STEP_MS)
        snapshot_id = settings.get("snapshot_id", self.random.getrandbits(62) | 1 << 62)
        meta["last-sequence-number"] += self.version > 1
        sequence, first_row = meta["last-sequence-number"], meta.get("next-row-id")
        data_sequence = settings.get("data_sequence_number", sequence)
        added = [Entry(ADDED, file, snapshot_id, data_sequence, sequence) for file in add]
        listed = self.next_manifests(parent, added, set(remove), merge, snapshot_id, sequence)
        kind, keys = manifests.list_type(self.version), {"format-version": str(self.version)}
        records = [manifest.record for manifest in listed]
        draft = manifests.draft("manifest_file", kind, records, self.codec, keys)
        path = self.write_avro(f"snap-{snapshot_id}.avro", draft, self.edit_list)
        document = {
            "snapshot-id": snapshot_id,
            **({"parent-snapshot-id": parent.id} if parent else {}),
            **({"sequence-number": sequence} if self.version > 1 else {}),
            "timestamp-ms": self.now_ms,
            "manifest-list": self.location_of(path),
            "schema-id": self.schema["schema-id"],
        }
        if self.version >= 3:
            document |= {"first-row-id": first_row, "added-rows": meta["next-row-id"] - first_row}
        snapshot = Snapshot(document, parent, self.schema, listed, path, list(add))
        document["summary"] = summary(snapshot, remove, operation) | settings.get("summary", {})
        self.snapshots[snapshot_id] = snapshot
        meta["snapshots"].append(document)
        self.branch(branch, snapshot)
        return snapshot

    def append(self, rows, branch="main", **settings):
        """Commits a data file for each partition; `settings` go to data_file."""
        return self.commit(self.data_files(rows, **settings), branch=branch)

    def add_file(self, path, record_count, partition=(), file_format=None, **settings):
        """Commits a data file that something else wrote, whose rows the model does not know."""
        file = self.existing_file(path, record_count, partition, file_format, **settings)
        return self.commit([file])

    def rows(self):
        """What the table's own rows.jsonl holds."""
        return self.current.rows(self.schema) if self.current else []


def reached(snapshots):
    return {path for snapshot in snapshots for path in snapshot.paths}


def summary(snapshot, removed, operation):
    def total(files, key="record_count"):
        return sum(file.record[key] for file in files)

    added = [file for file in snapshot.added if file.content == DATA]
    deleted = [file for file in removed if file.content == DATA]
    takes_rows = bool(removed) or len(added) < len(snapshot.added)
    usual = ("overwrite" if added else "delete") if takes_rows else "append"
    changes = {
        "added-data-files": len(added),
        "added-records": total(added),
        "added-delete-files": len(snapshot.added) - len(added),
        "deleted-data-files": len(deleted),
        "deleted-records": total(deleted),
    }
    data, deletes = snapshot.data_files, snapshot.delete_files
    totals = {
        "total-records": total(data),
        "total-data-files": len(data),
        "total-delete-files": len(deletes),
        "total-files-size": total(data + deletes, "file_size_in_bytes"),
    }
    counts = {key: count for key, count in changes.items() if count} | totals
    return {"operation": operation or usual} | {key: str(n) for key, n in counts.items()}
