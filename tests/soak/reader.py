"""What a reader does. Every answer is checked, and no error is excused."""

import collections
import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support import Table, cat, tsv
from support.samples import SIMPLE

ROWS_FILES = ["rows.csv", "rows.jsonl"]
WEIGHTS = {
    "ls": 8,
    "reports": 4,
    "cat": 4,
    "cat_current": 3,
    "head": 6,
    "seek": 6,
    "size": 4,
    "tail": 2,
    "diff": 4,
    "changelog": 1,
    "question": 4,
    "parquet": 2,
    "edits": 2,
    "log": 1,
    "raw": 4,
    "interrupt": 6,
}


def same(found, expected, what):
    if found != expected:
        at = len(os.path.commonprefix([found, expected]))
        raise AssertionError(
            f"{what}: {len(found)} bytes for {len(expected)}, and at {at} "
            f"{found[at : at + 60]!r} for {expected[at : at + 60]!r}"
        )


def output(*command):
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done
    return done.stdout


def names_by_id(version):
    return dict(line.decode().split(",") for line in version.lines)


def edits_between(old, new):
    """The lines of edits.tsv, as cells."""
    before, after = names_by_id(old), names_by_id(new)
    edits = [("DELETE", key, "", "", "") for key in before.keys() - after.keys()]
    edits += [("INSERT", key, "", "", "") for key in after.keys() - before.keys()]
    changed = (key for key in before.keys() & after.keys() if before[key] != after[key])
    return edits + [("UPDATE", key, "name", before[key], after[key]) for key in changed]


@contextlib.contextmanager
def opened(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class Reader:
    """Each method named in WEIGHTS takes the versions that its lease offers."""

    def __init__(self, mount, history, random):
        self.mount, self.history, self.random = mount, history, random

    def pick(self, offered):
        """A version, and one of the paths to its folder."""
        version = self.random.choice(offered)
        snapshot = version.snapshot
        names = [snapshot.folder, f"snapshots/{snapshot.id}", f"at/{snapshot.id}"]
        return version, self.mount / self.random.choice(names)

    def pick_rows(self, offered):
        (version, folder), name = self.pick(offered), self.random.choice(ROWS_FILES)
        return folder / name, version.texts[name]

    def pick_filter(self, version):
        """A step that pruning helps or one that it cannot, and the lines of CSV that it leaves."""
        lines = version.texts["rows.csv"].splitlines()[1:]
        if self.random.getrandbits(1):
            end = b"%02x" % self.random.getrandbits(8)
            return f"where/name like '%{end.decode()}'", [x for x in lines if x.endswith(end)]
        first = int(self.random.choice(lines).partition(b",")[0])
        last = first + self.random.choice([0, 100, 20_000])
        kept = [line for line in lines if first <= int(line.partition(b",")[0]) <= last]
        return f"where/id={first}..{last}", kept

    def ls(self, offered):
        names = os.listdir(self.mount / "snapshots")
        assert len(set(names)) == len(names), names
        assert {version.snapshot.name for version in offered} <= set(names), names
        version, folder = self.pick(offered)
        lines = map(str.split, output("ls", "-l", folder / "data").decode().splitlines()[1:])
        files = version.snapshot.data_files
        expected = sorted((file.name, file.record["file_size_in_bytes"]) for file in files)
        assert sorted((words[-1], int(words[4])) for words in lines) == expected, folder

    def reports(self, offered):
        version, folder = self.pick(offered)
        found = [line["file_path"] for line in tsv((folder / "files.tsv").read_bytes())]
        assert sorted(found) == sorted(e.file.location for e in version.snapshot.entries), folder
        found = [line["snapshot_id"] for line in tsv((self.mount / "history.tsv").read_bytes())]
        known = [str(version.snapshot.id) for version in self.history.since(offered[0])]
        found = found[found.index(known[0]) :]
        assert found == known[: len(found)], "history.tsv"

    def cat(self, offered):
        path, text = self.pick_rows(offered)
        same(self.random.choice([self.mount.read, lambda p: output("cat", p)])(path), text, path)

    def cat_current(self, offered):
        name = self.random.choice(ROWS_FILES)
        path = self.mount / self.random.choice([".", "current", "branches/main"]) / name
        found = self.random.choice([self.mount.read, type(path).read_bytes])(path)
        versions = self.history.since(offered[0])
        assert any(found == v.texts[name] for v in versions), f"{path} is no whole version"

    def head(self, offered):
        path, text = self.pick_rows(offered)
        same(output("head", path), b"\n".join([*text.split(b"\n", 10)[:10], b""]), path)

    def seek(self, offered):
        path, text = self.pick_rows(offered)
        with opened(path) as descriptor:
            for offset in self.random.sample(range(len(text) + 1000), 4):
                length = self.random.choice([1, 4096, 300_000])
                found = os.pread(descriptor, length, offset)
                same(found, text[offset : offset + length], f"{path} from {offset}")

    def size(self, offered):
        path, text = self.pick_rows(offered)
        assert (size := path.stat().st_size) == len(text), (path, size, len(text))

    def tail(self, offered):
        path, text = self.pick_rows(offered)
        same(output("tail", "-c", "5000", path), text[-5000:], path)

    def diff(self, offered):
        if self.random.getrandbits(1):
            old, new = self.random.sample(offered, 2)
            folder = f"diff/{old.snapshot.id}..{new.snapshot.id}"
        else:
            at = self.random.randrange(1, len(offered))
            old, new, folder = (
                offered[at - 1],
                offered[at],
                f"{offered[at].snapshot.folder}/changes",
            )
        expected = [b"DELETE," + line for line in old.lines - new.lines]
        expected += [b"INSERT," + line for line in new.lines - old.lines]
        header, *found = self.mount.read(f"{folder}/rows.csv").splitlines()
        same(header, b"_change_type,id,name", folder)
        same(b"\n".join(sorted(found)), b"\n".join(sorted(expected)), folder)

    def changelog(self, offered):
        rows = collections.Counter()
        for line in self.mount.read("changelog.csv").splitlines()[1:]:
            change, commit, _, row = line.split(b",", 3)
            rows[row] += {b"INSERT": 1, b"DELETE": -1}[change]
        assert set(rows.values()) <= {0, 1}, "the changelog repeats a change"
        replayed = {row for row, count in rows.items() if count}
        versions = self.history.since(offered[0])
        assert any(replayed == v.lines for v in versions), f"the changelog up to {commit}"

    def question(self, offered):
        version, folder = self.pick(offered)
        step, lines = self.pick_filter(version)
        folder /= step
        same(self.mount.read(folder / "count.txt"), b"%d\n" % len(lines), folder)
        same(self.mount.read(folder / "rows.csv"), b"\n".join([b"id,name", *lines, b""]), folder)
        names = [b"name", *(line.partition(b",")[2] for line in lines[:7]), b""]
        same((folder / "select/name/limit/7/rows.tsv").read_bytes(), b"\n".join(names), folder)

    def parquet(self, offered):
        """Another process reads it back, as the one file of another table."""
        version, folder = self.pick(offered)
        whole = ".", version.texts["rows.csv"].splitlines()[1:]
        step, lines = self.pick_filter(version) if self.random.getrandbits(1) else whole
        with tempfile.TemporaryDirectory() as scratch:
            table, copy = Table(scratch, SIMPLE), Path(scratch, "copy.parquet")
            copy.write_bytes((folder / step / "rows.parquet").read_bytes())
            table.add_file(copy, len(lines))
            same(cat(table, "rows.csv"), b"\n".join([b"id,name", *lines, b""]), folder / step)

    def edits(self, offered):
        old, new = self.random.sample(offered, 2)
        path = f"diff/{old.snapshot.id}..{new.snapshot.id}/key/id/edits.tsv"
        found = [tuple(line.values()) for line in self.mount.tsv(path)]
        assert sorted(found) == sorted(edits_between(old, new)), path

    def log(self, offered):
        versions = offered[self.random.randrange(len(offered) - 3) :][:4]
        folder = f"log/{versions[0].snapshot.id}..{versions[-1].snapshot.id}"
        found = [tuple(line.values())[1:] for line in self.mount.tsv(f"{folder}/key/id/edits.tsv")]
        expected = [
            (str(new.snapshot.id), *edit)
            for old, new in itertools.pairwise(versions)
            for edit in edits_between(old, new)
        ]
        assert sorted(found) == sorted(expected), folder
        sums = [int(line["id_sum"]) for line in self.mount.tsv(f"{folder}/select/id/trend.tsv")]
        assert sums == [sum(map(int, names_by_id(version))) for version in versions[1:]], folder

    def raw(self, offered):
        version, folder = self.pick(offered)
        file = self.random.choice(version.snapshot.data_files)
        same((folder / "data" / file.name).read_bytes(), file.path.read_bytes(), file.name)

    def interrupt(self, offered):
        """Whatever the command wrote until then must be right."""
        path, text = self.pick_rows(offered)
        command, whole = self.random.choice(
            [(["cat"], text), (["stat", "-c", "%s"], b"%d\n" % len(text))]
        )
        number = self.random.choice([signal.SIGTERM, signal.SIGKILL])
        with tempfile.TemporaryFile() as sink:
            with subprocess.Popen([*command, path], stdout=sink) as process:
                time.sleep(self.random.expovariate(20))
                process.send_signal(number)
            sink.seek(0)
            found = sink.read()
        assert process.returncode in (0, -number), (command, path, process.returncode)
        same(found, whole[: len(found)] if process.returncode else whole, (command, path))
