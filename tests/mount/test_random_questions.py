"""Seeded random questions, with pruning and without, against the model."""

import os
import random

import pytest

from support import bag
from support.changes import ancestry, sides
from support.filters import Filters, selected
from support.histories import History
from support.typed_tables import typed_table

SEEDS = range(int(os.environ.get("ICEBERGFS_SEEDS", 10)))


def check_question(mounts, folder, question, rows):
    for m in mounts:
        assert m.jsonl(f"{folder}/{question}/rows.jsonl") == rows, question
    path = f"{folder}/{question}"
    assert mounts[0].text(f"{path}/count.txt") == f"{len(rows)}\n", question
    size = os.stat(mounts[0] / f"{path}/rows.csv").st_size
    assert size == len(mounts[1].read(f"{path}/rows.csv")), question


def check_snapshot(mounts, pick, folder, schema, rows, count):
    filters = Filters(pick, schema, rows)
    for _ in range(count):
        made = filters.make()
        steps, kept = [f"where/{made.text}"], made.keep(rows)
        if pick.random() < 0.3:
            columns = pick.sample(filters.columns, min(2, len(filters.columns)))
            steps.append("select/" + ",".join(column.text for column in columns))
            kept = selected(kept, columns)
        if pick.random() < 0.2:
            steps.append(f"limit/{(limit := pick.randrange(6))}")
            kept = kept[:limit]
        pick.shuffle(steps)
        check_question(mounts, folder, "/".join(steps), kept)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_type_and_transform(tmp_path, mount, seed):
    pick = random.Random(seed)
    table = typed_table(tmp_path / "table", pick)
    mounts = mount(table), mount(table, "pruning=off")
    check_snapshot(mounts, pick, ".", table.schema, table.rows(), 40)
    early = list(table.snapshots.values())[3]
    check_snapshot(mounts, pick, early.folder, early.schema, early.rows(), 10)
    pruned, unpruned = (m.stats()["storage_opens"] for m in mounts)
    assert pruned < 2 * unpruned  # it reads each answer three times, and the other twice


def answer(snapshot, schema, made, columns):
    rows = made.keep(snapshot.rows(schema)) if snapshot else []
    return bag(selected(rows, columns) if columns else rows)


def expected_sides(old, new, *question):
    before, after = answer(old, *question), answer(new, *question)
    return {"DELETE": before - after, "INSERT": after - before}


def random_question(pick, schema, rows):
    filters = Filters(pick, schema, rows)
    made, columns = filters.make(), pick.sample(filters.columns, pick.choice([0, 0, 1, 2]))
    select = "/select/" + ",".join(column.text for column in columns) if columns else ""
    return f"where/{made.text}{select}", (schema, made, columns)


@pytest.mark.parametrize("seed", SEEDS)
def test_deletes_diffs_and_the_changelog(tmp_path, mount, seed):
    history = History(tmp_path / "table", seed)
    table, pick = history.grow(20), history.pick
    snapshots = list(table.snapshots.values())
    mounts = mount(table, pick.choice(["threads=4", "memory=32K"])), mount(table, "pruning=off")
    for snapshot in pick.sample(snapshots, 4):
        check_snapshot(mounts, pick, snapshot.folder, snapshot.schema, snapshot.rows(), 4)
    for old, new in (pick.sample(snapshots, 2) for _ in range(8)):
        path, question = random_question(pick, new.schema, new.rows() + old.rows(new.schema))
        expected, folder = expected_sides(old, new, *question), f"diff/{old.id}..{new.id}/{path}"
        for m in mounts:
            rows = m.jsonl(f"{folder}/rows.jsonl")
            assert sides(rows) == expected, path
        deleted = [row for row in rows if row["_change_type"] == "DELETE"]
        check_question(mounts, folder, "where/_change_type=DELETE", deleted)
        check_question(mounts, folder, "limit/3", rows[:3])

    commits = list(ancestry(table, table.current))[::-1]
    every_row = [row for commit in commits for row in commit.rows(table.schema)]
    for _ in range(3):
        path, question = random_question(pick, table.schema, every_row)
        for m in mounts:
            rows = m.jsonl(f"{path}/changelog.jsonl")
            for old, new in zip([None, *commits], commits, strict=False):
                own = [row for row in rows if row["_commit_snapshot_id"] == str(new.id)]
                assert sides(own) == expected_sides(old, new, *question), path
        limit = pick.randint(0, len(rows) + 1)
        assert mounts[0].jsonl(f"{path}/limit/{limit}/changelog.jsonl") == rows[:limit]
