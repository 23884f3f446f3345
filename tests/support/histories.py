"""Random histories, and the specification's retention over them."""

import math
import random

from .changes import ancestry
from .table import Table
from .typed_tables import late_int

COLUMNS = {"id": "int", "region": "string", "score": "float"}
SPECS = [[], ["region"], [("bucket[2]", "id")], ["region", ("truncate[3]", "id")]]
# Few values, so that rows repeat.
VALUES = {
    "int": [None, *range(6)],
    "long": [None, *range(6)],
    "string": [None, "", "east", "west"],
    "float": [None, math.nan, 0.5, -0.0],
    "double": [None, math.nan, 0.5, -0.0],
}


class History:
    """Applies random changes to a table."""

    def __init__(self, folder, seed, version=None):
        self.pick = random.Random(seed)
        version = version or [2, 3, 2, 3, 1][seed % 5]
        self.table = Table(folder, COLUMNS, self.pick.choice(SPECS), version, seed=seed)
        self.branch = "main"
        self.withdrawn = []
        self.append()

    def grow(self, steps):
        changes = [self.append] * 3 + [self.overwrite, self.compact, self.merge_manifests]
        changes += [self.evolve_schema, self.evolve_spec, self.roll_back, self.switch, self.tag]
        if self.table.version > 1:
            changes += [self.delete_positions, self.delete_by_equality, self.upsert] * 2
            changes += [self.withdraw_deletes]
        return self.apply(changes, steps)

    def stream(self, steps):
        """Mostly upserts, as from Flink, with the maintenance that runs beside them."""
        changes = [self.upsert] * 8 + [self.delete_positions, self.delete_by_equality]
        changes += [self.compact_late, self.merge_manifests, self.overwrite]
        changes += [self.withdraw_deletes, self.restore_deletes, self.evolve_spec]
        return self.apply(changes, steps)

    def apply(self, changes, steps):
        with self.table.transaction():
            for _ in range(steps):
                self.table.file_format = self.pick.choice(["parquet", "avro"])
                self.pick.choice(changes)()
        return self.table

    @property
    def head(self):
        return self.table.head(self.branch)

    def commit(self, *arguments, **settings):
        self.table.commit(*arguments, branch=self.branch, **settings)

    def some(self, items):
        return self.pick.sample(items, min(len(items), self.pick.randint(1, 3)))

    def new_files(self):
        kinds = [field["type"] for field in self.table.schema["fields"]]
        rows = [tuple(self.pick.choice(VALUES[kind]) for kind in kinds) for _ in range(4)]
        return self.table.data_files(rows + self.some(rows))

    def copies(self, files, keep):
        """Files with a share of the live rows of `files`, as an engine would rewrite them."""
        groups, fields = {}, self.table.schema["fields"]
        for row in (row for file in files for row in self.head.live(file).values()):
            if self.pick.random() < keep:
                copy = {f["id"]: row.get(f["id"], f.get("initial-default")) for f in fields}
                groups.setdefault(self.table.partition_of(copy), []).append(copy)
        return [self.table.rewritten(rows) for rows in groups.values()]

    def append(self):
        self.commit(self.new_files())

    def overwrite(self):
        files = self.some(self.head.data_files)
        self.commit(self.copies(files, 0.7) + self.new_files(), files)

    def compact(self):
        files = self.some(self.head.data_files)
        self.commit(self.copies(files, 1), files, "replace")

    def merge_manifests(self):
        self.commit(operation="replace", merge=True)

    def delete_positions(self):
        files = self.some(self.head.data_files)
        positions = {file: self.some(range(len(file.rows))) for file in files}
        if self.table.version == 2:
            self.commit([self.table.position_deletes({f: positions[f]}) for f in files])
            return
        old = [d for d in self.head.delete_files if any(file in d.positions for file in files)]
        for vector in old:
            ((file, earlier),) = vector.positions.items()
            positions[file] += earlier
        self.commit(self.table.deletion_vectors(positions), old)

    def delete_by_equality(self):
        fields = self.some(self.table.schema["fields"][:2])
        keys = [tuple(self.pick.choice(VALUES[f["type"]]) for f in fields) for _ in range(3)]
        for file in self.some(self.head.data_files)[:1]:
            names = [field["name"] for field in fields]
            deletes = self.table.equality_deletes(names, keys, file.partition, spec=file.spec)
            self.commit([deletes, *self.new_files()])

    def upsert(self):
        """A key that is written twice in one commit loses its first row by position."""
        table, files = self.table, self.new_files()
        fields = table.schema["fields"][: self.pick.choice([1, 1, 1, 2])]
        names, deletes, repeats = [field["name"] for field in fields], [], {}
        for file in files:
            keys = [tuple(row.get(field["id"]) for field in fields) for row in file.rows]
            deletes.append(table.equality_deletes(names, keys, file.partition))
            if early := [at for at, key in enumerate(keys) if key in keys[at + 1 :]]:
                repeats[file] = early
        if table.version == 2:
            deletes += [table.position_deletes({file: some}) for file, some in repeats.items()]
        elif repeats:
            deletes += table.deletion_vectors(repeats)
        self.commit(files + deletes, merge=self.pick.random() < 0.15)

    def compact_late(self):
        """Rewrites all files under the last sequence number, and drops the deletes."""
        head = self.head
        sequence = {"data_sequence_number": head.json["sequence-number"]}
        old = head.data_files + head.delete_files
        self.commit(self.copies(head.data_files, 1), old, "replace", **sequence)

    def withdraw_deletes(self):
        """Their rows come back."""
        files = self.some(self.head.delete_files)
        self.withdrawn += [e for e in self.head.entries if e.file in files and not e.file.is_vector]
        self.commit(remove=files)

    def restore_deletes(self):
        if self.withdrawn:
            entry = self.withdrawn.pop()
            self.commit([entry.file], data_sequence_number=entry.sequence_number)

    def evolve_schema(self):
        table, name = self.table, f"c{len(self.table.metadata['schemas'])}"
        last = table.schema["fields"][-1]
        match self.pick.randrange(4):
            case 0 if len(table.schema["fields"]) > 2:
                table.alter_column(last["name"], name=name)
            case 1 if len(table.schema["fields"]) > 2:
                table.drop_column(last["name"])
            case 2:
                table.alter_column("id", type="long")
            case _:
                table.add_column(name, late_int(table.version, 3))

    def evolve_spec(self):
        self.table.set_spec(self.pick.choice(SPECS))
        *older, new = self.table.metadata["partition-specs"]
        # As writers do, take up an equal spec again instead of repeating it.
        for old in older:
            if old["fields"] == new["fields"]:
                self.table.metadata |= {"partition-specs": older, "default-spec-id": old["spec-id"]}

    def roll_back(self):
        self.table.rollback(self.pick.choice(list(ancestry(self.table, self.table.current))[:3]))

    def switch(self):
        self.branch = self.pick.choice(["main", "main", "dev"])
        if not self.head:
            self.table.branch("dev", min_snapshots_to_keep=2)

    def tag(self):
        self.table.tag(f"tag{len(self.table.snapshots)}", self.head)


def retained(table, limit_ms):
    """The snapshots that an expiry of what is older than `limit_ms` keeps."""
    kept = set()
    usual = int(table.metadata["properties"].get("history.expire.min-snapshots-to-keep", 1))
    for name, ref in table.metadata["refs"].items():
        kept.add(table.head(name))
        for count, snapshot in enumerate(ancestry(table, table.head(name))):
            is_old = snapshot.json["timestamp-ms"] < limit_ms
            if ref["type"] == "tag" or (
                is_old and count >= ref.get("min-snapshots-to-keep", usual)
            ):
                break
            kept.add(snapshot)
    return kept
