"""What the writer remembers of a table, and the rows that follow from it.

This is the oracle: it applies the specification's rules to the values that a test wrote, and
reads no file.
"""

from dataclasses import dataclass, field
from pathlib import Path

from .text import iso
from .values import as_json

DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)
EXISTING, ADDED, DELETED = range(3)


@dataclass(eq=False)
class File:
    """A data or delete file. `record` holds its manifest fields by name."""

    path: Path
    record: dict
    spec: dict
    partition: tuple
    rows: list = field(default_factory=list)
    positions: dict = field(default_factory=dict)  # by data File

    @property
    def name(self):
        return self.path.name

    @property
    def location(self):
        return self.record["file_path"]

    @property
    def content(self):
        return self.record["content"]

    @property
    def is_vector(self):
        return self.record["file_format"] == "PUFFIN"


@dataclass(frozen=True)
class Entry:
    status: int
    file: File
    snapshot_id: int
    sequence_number: int
    file_sequence_number: int


@dataclass(eq=False)
class Manifest:
    """`record` is its row in a manifest list."""

    path: Path
    record: dict
    entries: list

    @property
    def live(self):
        return [entry for entry in self.entries if entry.status != DELETED]


@dataclass(eq=False)
class Snapshot:
    """`json` is its object in the table's metadata, which a test may edit before publishing."""

    json: dict
    parent: "Snapshot | None"
    schema: dict
    manifests: list
    list_path: Path
    added: list

    @property
    def id(self):
        return self.json["snapshot-id"]

    @property
    def time(self):
        return iso(self.json["timestamp-ms"])

    @property
    def name(self):
        return f"{self.time.replace(':', '-')}_{self.id}"

    @property
    def folder(self):
        return f"snapshots/{self.name}"

    @property
    def entries(self):
        """The live entries in the order of rows: oldest manifest first."""
        return [entry for manifest in reversed(self.manifests) for entry in manifest.live]

    @property
    def data_files(self):
        return [entry.file for entry in self.entries if entry.file.content == DATA]

    @property
    def delete_files(self):
        return [entry.file for entry in self.entries if entry.file.content != DATA]

    @property
    def paths(self):
        """Every file that the snapshot needs."""
        named = [*self.manifests, *(entry.file for entry in self.entries)]
        return {self.list_path, *(item.path for item in named)}

    def deletes_of(self, file):
        entries = self.entries
        data = next(entry for entry in entries if entry.file is file)
        found = [entry.file for entry in entries if applies(entry, data)]
        if any(delete.is_vector for delete in found):
            return [d for d in found if d.is_vector or d.content == EQUALITY_DELETES]
        return found

    def live(self, file):
        """The rows of a data file that no delete removes, by position, in the model's form."""
        rows = dict(enumerate(file.rows))
        for delete in self.deletes_of(file):
            ids = delete.record.get("equality_ids")
            if ids:
                keys = {key(row, ids) for row in delete.rows}
                rows = {at: row for at, row in rows.items() if key(row, ids) not in keys}
            for position in delete.positions.get(file, ()):
                rows.pop(position, None)
        return rows

    def rows(self, schema=None, files=None):
        """What rows.jsonl holds, in order."""
        files = self.data_files if files is None else files
        return [as_json(schema or self.schema, r) for f in files for r in self.live(f).values()]


def applies(delete, data):
    """Whether one entry's deletes can remove rows of another."""
    same_partition = (delete.file.spec, delete.file.partition) == (
        data.file.spec,
        data.file.partition,
    )
    if delete.file.content == EQUALITY_DELETES:
        is_global = all(f["transform"] == "void" for f in delete.file.spec["fields"])
        return data.sequence_number < delete.sequence_number and (is_global or same_partition)
    return (
        delete.file.content == POSITION_DELETES
        and data.sequence_number <= delete.sequence_number
        and same_partition
        and delete.file.record.get("referenced_data_file") in (None, data.file.location)
    )


def key(row, ids):
    """By repr, so that NaN equals NaN."""
    return tuple(repr(nested(row, field_id)) for field_id in ids)


def nested(row, field_id):
    if field_id in row:
        return row[field_id]
    inner = (nested(value, field_id) for value in row.values() if isinstance(value, dict))
    return next((value for value in inner if value is not None), None)
