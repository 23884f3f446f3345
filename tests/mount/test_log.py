"""log/, diffs from a fork, further spellings of a revision, columns.tsv and commits.log."""

import errno
import os
import select
import subprocess
import time

import pytest

from support import cat, list_of, refusal, tsv
from support.changes import sides


@pytest.fixture
def forked(make_table):
    table = make_table({"id": "int"})
    table.append([(1,)])
    table.branch("audit")
    table.append([(2,)])
    table.append([(3,)])
    table.append([(9,)], branch="audit")
    return table


def ids(m, path):
    return [row["id"] for row in m.jsonl(path)]


def test_log_is_an_ancestry(forked, mount):
    m = mount(forked)
    assert m.read("log/main/changelog.csv") == m.read("changelog.csv")
    assert m.link("log/audit") == str(forked.head("audit").id)
    assert ids(m, "log/audit/changelog.jsonl") == [1, 9]
    assert ids(m, "log/audit..main/changelog.jsonl") == [2, 3]
    assert ids(m, "log/main..audit/where/id>1/changelog.jsonl") == [9]
    assert m.tsv("log/main~1..main/snapshots.tsv") == m.tsv("snapshots.tsv")[2:3]
    assert m.tsv("log/main..main~1/snapshots.tsv") == m.tsv("log/main..main/trend.tsv") == []
    assert "rows.csv" not in m.ls("log/main") + m.ls("log/main/limit/1")
    m.fails("log/main..nope/changelog.csv", "'nope': no such revision", code=errno.ENOENT)
    m.fails("log/main...audit/changelog.csv", "a log takes two dots", code=errno.ENOENT)


def test_log_is_under_its_last_commit_s_schema(forked):
    forked.alter_column("id", name="key")
    assert cat(forked, "log/main/limit/0/changelog.csv").endswith(b",id\n")
    assert cat(forked, "limit/0/changelog.csv").endswith(b",key\n")


def test_three_dots_start_at_the_fork(forked, mount):
    m = mount(forked)
    assert sides(m.jsonl("diff/main..audit/rows.jsonl"))["DELETE"].total() == 2
    assert m.text("diff/main...audit/rows.csv") == "_change_type,id\nINSERT,9\n"
    summary = m.text("diff/main..audit/summary.txt")
    assert "From is 2 commits ahead, and To is 1 commit ahead." in summary
    assert f"They forked at {forked.head('audit').parent.id}" in summary
    assert "From is 0 commits ahead" in m.text("current/changes/summary.txt")
    forked.tag("main.", forked.head("audit"))
    assert cat(forked, "diff/main...audit/count.txt") == b"0\n"
    forked.expire(forked.head("audit").parent)
    assert "no retained ancestor in common" in refusal(forked, "diff/audit...main/rows.csv")


def test_spellings_of_a_revision(make_table, mount):
    table, now_ms, hour = make_table({"id": "int"}), int(time.time() * 1000), 3600_000
    for n, hours in enumerate((400, 30, 5, 1)):
        file = table.data_file([(n,)])
        table.commit([file], at_ms=now_ms - hours * hour, snapshot_id=123456700 + n * 11)
    m, second = mount(table), list(table.snapshots.values())[1]
    expected = {"current": 4, "current~1": 3, "now": 4, "90m-ago": 3, "6h-ago": 2, "yesterday": 2}
    expected |= {"7d-ago": 1, "2w-ago": 1, "12345671": 2, second.time.replace(":", "-"): 2}
    assert {name: int(m.text(f"at/{name}/count.txt")) for name in expected} == expected
    assert m.text("diff/yesterday..now/count.txt") == "2\n"
    assert len(m.tsv("expire/6h-ago/snapshots.tsv")) == 2
    m.fails("at/123456/count.txt", "the ids of 4 snapshots start so", code=errno.ENOENT)
    m.fails("at/12345/count.txt", "no such revision", code=errno.ENOENT)
    table.tag("yesterday")
    assert cat(table, "at/yesterday/count.txt") == b"4\n"


def test_a_relative_time_follows_the_clock(table, mount):
    m = mount(table, "refresh=0")
    first = m.link("expire/now")
    time.sleep(0.002)
    assert m.link("expire/now") > first


def test_columns(make_table):
    table = make_table({"id": "int", "name": "string", "tags": list_of("int")}, file_format="avro")
    table.append([(5, "b\tc", []), (7, None, None)], record={"column_sizes": {1: 30}})
    table.alter_column("id", type="long")
    table.append([(-2, None, None)], record={"column_sizes": {1: 12}})
    table.append([(100, "z", None)], record={"lower_bounds": None, "upper_bounds": None})
    blob = {"type": "apache-datasketches-theta-v1", "fields": [1], "properties": {"ndv": "4"}}
    statistics = {"snapshot-id": table.current.id, "statistics-path": "s", "blob-metadata": [blob]}
    table.publish(statistics=[statistics])
    assert cat(table, "columns.tsv").decode().splitlines() == [
        "column\ttype\tfield_id\tvalue_count\tnull_count\tnan_count\tlower_bound\tupper_bound"
        "\tsize_in_bytes\tdistinct_estimate\tfiles_without_metrics",
        "id\tlong\t1\t4\t0\t\t-2\t7\t42\t4\t1",
        "name\tstring\t2\t4\t2\t\tb\\tc\tb\\tc\t\t\t1",
        "tags.element\tint\t4\t\t\t\t\t\t\t\t3",
    ]
    earlier = tsv(cat(table, "at/main~2/columns.tsv"))[0]
    assert (earlier["type"], earlier["value_count"], earlier["distinct_estimate"]) == (
        "int",
        "2",
        "",
    )


def test_commits_log_has_counts_and_the_writer_s_properties(make_table):
    table = make_table({"id": "int"})
    commit = table.commit([table.data_file([(1,)])], summary={"job": "a\nb"})
    assert cat(table, "commits.log").decode() == (
        f"{commit.time}\t{commit.id}\tappend\tadded-data-files=1\tadded-records=1"
        "\ttotal-records=1\tjob=a\\nb\n"
    )


def test_tail_follows_commits_log(forked, mount):
    m = mount(forked, "refresh=0.05")
    before, inode = m.read("commits.log"), os.stat(m / "commits.log").st_ino
    assert before.count(b"\n") == 4
    command = ["timeout", "60", "tail", "-f", "-n1", "-s0.05", m / "commits.log"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as tail:
        try:
            assert tail.stdout.readline() == before.splitlines(keepends=True)[-1]
            for branch in ("main", "audit"):
                with forked.transaction():
                    forked.expire(next(iter(forked.snapshots.values())))
                    commit = forked.append([(4,)], branch=branch)
                assert select.select([tail.stdout], [], [], 30)[0]
                assert tail.stdout.readline().split()[1] == str(commit.id).encode()
        finally:
            tail.terminate()
    after = m.read("commits.log")
    assert (after[: len(before)], after.count(b"\n")) == (before, 6)
    found = os.stat(m / "commits.log")
    assert (found.st_ino, found.st_size) == (inode, len(after))
