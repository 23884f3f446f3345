"""A table that changes without growing, and what each of its snapshots must read as."""

import collections
import contextlib
import functools
import itertools
import random
import threading

from support import Table
from support.model import EQUALITY_DELETES
from support.samples import SIMPLE
from support.table import reached

LARGE_FILES, LARGE_ROWS = 4, 15_000  # together, too many rows to count as cheap
SMALL_FILES, EQUALITY_FILES = 5, 2
OFFERED = 8  # snapshots that a reader may choose from
MOST_RETAINED = 24  # reached when slow readers hold up expiry
METADATA_FILES = 10
ID, NAME = 1, 2


@functools.lru_cache(2 * (LARGE_FILES + SMALL_FILES))
def spelled(file):
    """Each row's line of CSV and of JSON, by id."""
    rows = [(row[ID], row[NAME].encode()) for row in file.rows]
    return {row[0]: (b"%d,%s" % row, b'{"id":%d,"name":"%s"}' % row) for row in rows}


def live_lines(snapshot, file):
    """As Snapshot.live, but quick enough to commit beside the readers, since ids are unique."""
    lines = dict(spelled(file))
    for delete in snapshot.deletes_of(file):
        keys = delete.rows if delete.content == EQUALITY_DELETES else []
        for row in keys + [file.rows[at] for at in delete.positions.get(file, ())]:
            lines.pop(row[ID], None)
    return lines.values()


class Version:
    """A snapshot's expected contents. Its rows are all different."""

    def __init__(self, number, snapshot):
        self.number, self.snapshot = number, snapshot
        pairs = [pair for file in snapshot.data_files for pair in live_lines(snapshot, file)]
        csv, jsonl = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        self.texts = {
            "rows.csv": b"\n".join([b"id,name", *csv, b""]),
            "rows.jsonl": b"\n".join([*jsonl, b""]),
        }
        self.lines = frozenset(csv)


class History:
    """One thread commits. A reader's lease keeps what it may look at from expiring."""

    def __init__(self, folder, seed):
        self.table, self.random = Table(folder, SIMPLE), random.Random(seed)
        self.ids = itertools.count()
        self.large = [self.new_file(LARGE_ROWS, group_rows=4000) for _ in range(LARGE_FILES)]
        self.small, self.equality = [], []
        self.changes = itertools.cycle(
            [self.append, self.delete_positions, self.rewrite, self.delete_keys]
        )
        self.expired = collections.deque()  # of (the commit that expired it, snapshot)
        self.lock = threading.Lock()  # for the next three
        self.versions = {0: Version(0, self.table.commit(self.large))}
        self.visible = 0  # the newest that the mount has shown
        self.leases = []
        while self.visible < OFFERED:
            self.visible = self.commit().number

    # For readers

    @contextlib.contextmanager
    def lease(self):
        """Gives the offered versions, oldest first."""
        with self.lock:
            newest = self.visible
            self.leases.append(newest)
            offered = [self.versions[n] for n in range(newest - OFFERED + 1, newest + 1)]
        try:
            yield offered
        finally:
            with self.lock:
                self.leases.remove(newest)

    def since(self, version):
        """What a name that moves may show."""
        with self.lock:
            return [other for other in self.versions.values() if other.number >= version.number]

    # Changes, each as the files to add and to remove

    def new_file(self, count, **settings):
        ids = itertools.islice(self.ids, count)
        rows = [{ID: n, NAME: f"{self.random.getrandbits(96):x}"} for n in ids]
        return self.table.rewritten(rows, **settings)

    def append(self):
        file_format = self.random.choice(["parquet", "avro", "orc"])
        return rotate(self.small, self.new_file(100, file_format=file_format), SMALL_FILES)

    def delete_positions(self):
        positions = {self.random.choice(self.large): self.random.sample(range(LARGE_ROWS), 50)}
        return [self.table.position_deletes(positions)], []

    def delete_keys(self):
        rows = self.random.sample(self.random.choice(self.large).rows, 20)
        file = self.table.equality_deletes(["id"], [(row[ID],) for row in rows])
        return rotate(self.equality, file, EQUALITY_FILES)

    def rewrite(self):
        old = self.large[0]
        rows = list(old.rows)
        for at in self.random.sample(range(LARGE_ROWS), 30):
            rows[at] = rows[at] | {NAME: f"{self.random.getrandbits(64):x}"}
        add, remove = rotate(self.large, self.table.rewritten(rows, group_rows=4000), LARGE_FILES)
        return add, remove + [f for f in self.table.current.delete_files if old in f.positions]

    # Committing

    def oldest_lease(self):
        with self.lock:
            return min(self.leases, default=self.visible)

    def is_full(self):
        return self.visible - self.oldest_lease() + OFFERED >= MOST_RETAINED

    def expire(self, number):
        """Files outlive their snapshot until every reader began after its expiry had shown."""
        oldest = self.oldest_lease()
        with self.lock:
            due = [self.versions.pop(n) for n in list(self.versions) if n < oldest - OFFERED]
        self.table.expire(*(version.snapshot for version in due))
        self.expired.extend((number, version.snapshot) for version in due)
        while self.expired and self.expired[0][0] < oldest:
            _, snapshot = self.expired.popleft()
            snapshot.parent = None
            kept = [*self.table.snapshots.values(), *(other for _, other in self.expired)]
            for path in snapshot.paths - reached(kept):
                path.unlink()

    def commit(self):
        table, number = self.table, self.visible + 1
        with table.transaction():
            version = Version(number, table.commit(*next(self.changes)()))
            with self.lock:
                self.versions[number] = version
            self.expire(number)
            del table.metadata["metadata-log"][:-METADATA_FILES]
        if len(table.metadata_files) > 2 * MOST_RETAINED:
            table.metadata_files[-2 * MOST_RETAINED - 1].unlink()
        return version


def rotate(files, new, most):
    files.append(new)
    return [new], [files.pop(0)] if len(files) > most else []
