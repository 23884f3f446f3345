"""Ordinary tools on the demo table, which PyIceberg wrote. See docs/demo/make_table.py."""

import json
import os

import pytest

from support.samples import DEMO, need

SNAPSHOTS = 10


@pytest.fixture
def m(mount):
    return mount(DEMO)


def files_below(folder):
    """Each file's bytes and each link's target, by relative path."""
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def test_history_is_what_the_script_made(m):
    assert (m.ls("tags"), m.ls("branches")) == (["close-w51"], ["audit", "main"])
    assert [h["event"] for h in m.tsv("history.tsv")][-3:] == ["commit", "rollback", "commit"]
    assert [row["id"] for row in sorted(m.jsonl("rows.jsonl"), key=lambda row: row["id"])] == [
        number for number in range(4201, 4321) if number != 4242
    ]
    assert "price" in m.csv("tags/close-w51/rows.csv")[0]
    assert "amount" in m.csv("at/2026-12-22T09:00/rows.csv")[0]
    for snapshot in m.tsv("snapshots.tsv"):
        rows = m.jsonl(f"at/{snapshot['snapshot_id']}/rows.jsonl")
        assert len(rows) == int(snapshot["total_records"])


def test_grep_finds_the_commit_that_removed_a_row(m):
    found = [json.loads(x) for x in m.sh("""grep '"id":4242,' changelog.jsonl""").splitlines()]
    assert [(row["_change_type"], row["_committed_at"][:10]) for row in found] == [
        ("INSERT", "2026-12-17"),
        ("DELETE", "2026-12-21"),
    ]


def test_recursive_walks_end_without_errors(m):
    need("tree")
    assert m.sh("ls -lR").count("summary.txt") == 2 * SNAPSHOTS + 1
    assert len(m.sh("find . -name snapshot.json").split()) == SNAPSHOTS
    assert m.sh("tree").count("snapshot.json") == SNAPSHOTS
    assert m.errors() == ""


def test_walk_that_follows_links_ends(m):
    assert len(m.sh("find -L tags -name snapshot.json").split()) == 3


def test_ls_shows_true_sizes_on_a_small_table(m):
    for path in ("rows.csv", "changelog.jsonl", "current/changes/rows.csv", "graph.txt"):
        assert int(m.sh(f"ls -l {path}").split()[4]) == len(m.read(path))


def test_du_is_no_more_than_the_table_s_own_size(m):
    def kibibytes(path):
        return int(m.sh(f"du -sk {path}").split()[0])

    assert 0 < kibibytes(".") <= kibibytes(DEMO)


@pytest.mark.parametrize(
    "command",
    ["cp -r current/. {}", "tar -C current -c . | tar -C {} -x", "rsync -rl current/ {}"],
)
def test_copy_of_a_snapshot(m, mount, tmp_path, command):
    need(command.split()[0])
    m.sh(f"{command.format(tmp_path)} && chmod -R u+w {tmp_path}")
    copied = files_below(tmp_path)
    assert len(copied) > 50
    assert copied == files_below((mount(DEMO) / "current").resolve())


def test_diff_r_shows_the_added_files_and_reads_no_shared_one(m):
    added = m.ls("current/changes/added")
    m.sh("ls current/data current/parent/data")
    before = m.stats()["storage_opens"]
    output = m.sh("diff -r current/parent/data current/data", status=1)
    assert output.splitlines() == [f"Only in current/data: {name}" for name in added]
    assert m.stats()["storage_opens"] == before


def test_jq_keeps_snapshot_ids_whole(m):
    need("jq")
    current = m.link("current").rpartition("_")[2]
    assert m.sh("jq -r .current_snapshot_id table.json") == f"{current}\n"
    assert m.sh("""jq -r '."snapshot-id"' current/snapshot.json""") == f"{current}\n"
    assert m.sh("jq -s 'map(.record_count) | add' current/files/*/info.json") == "119\n"


def test_the_commands_in_the_trees_readme_work(mount):
    m = mount(DEMO)
    commands = m.text("README").partition("Try:\n")[2].splitlines()
    assert len(commands) >= 9
    for command in commands:
        assert m.sh(command).strip(), command
