"""Keys and edits against the model. $ICEBERGFS_SEEDS asks for more random histories."""

import os
from collections import Counter

import pytest

from support import bag, edits
from support.changes import COMMIT_COLUMNS, ancestry
from support.filters import Filters
from support.histories import History

SEEDS = range(int(os.environ.get("ICEBERGFS_SEEDS", 5)))


class HastyHistory(History):
    """Many commits follow within the minute, and some overwrites take two, as PyIceberg's do."""

    def commit(self, *arguments, **settings):
        gap_ms = self.pick.choice([5, 60_000, 60_001])
        super().commit(*arguments, at_ms=self.table.now_ms + gap_ms, **settings)

    def overwrite(self):
        if self.pick.random() < 0.3:
            return super().overwrite()
        files = self.some(self.head.data_files)
        added = self.copies(files, 0.7) + self.new_files()
        self.commit(remove=files)
        return self.commit(added)


class Question:
    def __init__(self, pick, schema, rows):
        names = [field["name"] for field in schema["fields"]]
        self.schema, self.key = schema, pick.sample(names, pick.choice([1, 2, 2]))
        self.filter = Filters(pick, schema, rows).make() if pick.random() < 0.4 else None
        chosen = pick.sample(names, pick.choice([0, 0, 2]))
        self.names = list(dict.fromkeys((chosen or names) + self.key))
        steps = ["key/" + ",".join(self.key)]
        steps += ["select/" + ",".join(chosen)] if chosen else []
        steps += [f"where/{self.filter.text}"] if self.filter else []
        self.path = "/".join(pick.sample(steps, len(steps)))

    def rows(self, snapshot):
        rows = snapshot.rows(self.schema) if snapshot else []
        rows = self.filter.keep(rows) if self.filter else rows
        return [{name: row[name] for name in self.names} for row in rows]

    def sides(self, old, new):
        return self.rows(old), self.rows(new), self.key


def cells(records):
    return Counter(tuple(record.values())[-5:] for record in records)


@pytest.fixture(params=SEEDS)
def case(request, tmp_path, mount):
    history = HastyHistory(tmp_path / "table", request.param)
    table, pick = history.grow(20), history.pick
    if table.version > 1 and request.param % 2:
        history.stream(10)
    # With little memory, the two halves of an overwrite are planned apart.
    options = ["memory=32K", "threads=4", "memory=128K", "pruning=off"]
    return table, pick, mount(table, options[request.param % len(options)])


def test_diffs(case):
    table, pick, m = case
    for old, new in (pick.sample(list(table.snapshots.values()), 2) for _ in range(10)):
        question = Question(pick, new.schema, new.rows() + old.rows(new.schema))
        folder, sides = f"diff/{old.id}..{new.id}/{question.path}", question.sides(old, new)
        rows, changed = m.jsonl(f"{folder}/rows.jsonl"), edits.by_key(*sides)
        assert bag(rows) == edits.marked(*sides), folder
        assert rows == sorted(rows, key=lambda row: edits.CHANGES.index(row["_change_type"]))
        assert cells(m.tsv(f"{folder}/edits.tsv")) == edits.lines(changed, question.key), folder
        assert edits.read_counts(m.text(f"{folder}/edits.txt")) == edits.counts([changed]), folder

        change = pick.choice(edits.CHANGES)
        some = [row for row in rows if row["_change_type"] == change]
        assert m.jsonl(f"{folder}/where/_change_type={change}/rows.jsonl") == some, folder
        assert m.jsonl(f"{folder}/limit/4/rows.jsonl") == rows[:4], folder


def test_logs(case):
    table, pick, m = case
    commits = list(ancestry(table, table.current))[::-1]
    every_row = [row for commit in commits for row in commit.rows(table.schema)]
    for _ in range(5):
        question = Question(pick, table.schema, every_row)
        steps = [question.sides(*pair) for pair in zip([None, *commits], commits, strict=False)]
        changed = [edits.by_key(*sides) for sides in steps]
        edits.join_writes(changed, [commit.json["timestamp-ms"] for commit in commits])
        path = question.path
        rows, lines = m.jsonl(f"{path}/changelog.jsonl"), m.tsv(f"{path}/edits.tsv")
        for commit, sides, own in zip(commits, steps, changed, strict=True):
            found = [row for row in rows if row["_commit_snapshot_id"] == str(commit.id)]
            found = [{k: v for k, v in row.items() if k not in COMMIT_COLUMNS} for row in found]
            assert bag(found) == edits.marked(*sides), path
            found = [line for line in lines if line["snapshot_id"] == str(commit.id)]
            assert cells(found) == edits.lines(own, question.key), path
            assert {line["committed_at"] for line in found} <= {commit.time}
        assert lines == sorted(lines, key=lambda line: line["committed_at"])
        assert edits.read_counts(m.text(f"{path}/edits.txt")) == edits.counts(changed), path

        change = pick.choice(edits.CHANGES)
        some = [row for row in rows if row["_change_type"] != change]
        assert m.jsonl(f"{path}/where/_change_type!={change}/changelog.jsonl") == some, path
        assert m.jsonl(f"{path}/limit/9/changelog.jsonl") == rows[:9], path
