"""Seeded random histories against the model. $ICEBERGFS_SEEDS asks for more of them."""

import os
from pathlib import Path

import pytest

from support.changes import check_changelog, difference, sides
from support.histories import History, retained
from support.table import reached
from support.text import iso


def check_rows(m, table):
    assert m.jsonl("rows.jsonl") == table.rows()
    for snapshot in table.snapshots.values():
        assert m.jsonl(f"{snapshot.folder}/rows.jsonl") == snapshot.rows()
    check_changelog(table, m.jsonl("changelog.jsonl"))


def check_storage(m, table):
    def size(paths):
        return str(sum(path.stat().st_size for path in paths))

    refs = {name: table.head(name) for name in table.metadata["refs"]}
    found = m.tsv("health/storage.tsv")
    assert len(found) == len(refs) + len(table.snapshots)
    for row in found:
        is_ref = row["kind"] != "snapshot"
        rivals = dict(refs if is_ref else table.snapshots)
        own = rivals.pop(row["name"] if is_ref else int(row["snapshot_id"])).paths
        assert row["reachable_bytes"] == size(own), row
        assert row["exclusive_bytes"] == size(own - reached(rivals.values())), row


@pytest.mark.parametrize("seed", range(int(os.environ.get("ICEBERGFS_SEEDS", 15))))
def test_history(tmp_path, mount, seed):
    history = History(tmp_path / "table", seed)
    table, pick = history.grow(25), history.pick
    snapshots = list(table.snapshots.values())
    m = mount(table, pick.choice(["threads=1", "threads=4", "memory=32K"]))
    check_rows(m, table)
    check_storage(m, table)
    for old, new in (pick.sample(snapshots, 2) for _ in range(15)):
        assert sides(m.jsonl(f"diff/{old.id}..{new.id}/rows.jsonl")) == difference(old, new)

    limit_ms = pick.choice(snapshots).json["timestamp-ms"] + pick.randrange(2)
    kept = retained(table, limit_ms)
    expired = [snapshot for snapshot in snapshots if snapshot not in kept]
    folder = f"expire/{iso(limit_ms)}"
    listed = [int(row["snapshot_id"]) for row in m.tsv(f"{folder}/snapshots.tsv")]
    assert listed == [snapshot.id for snapshot in expired]
    paths = [Path(row["path"]) for row in m.tsv(f"{folder}/files.tsv")]
    assert sorted(paths) == sorted(reached(expired) - reached(kept))

    for path in paths:
        path.unlink()
    table.expire(*expired)
    after = mount(table)
    check_rows(after, table)
    assert after.tsv("health/missing.tsv") == []
