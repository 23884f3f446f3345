"""Totals and counts that are too high: a warning, unless the files themselves show a cut."""

import pytest

from support import avro, cat, jsonl, refusal
from support.samples import SIMPLE, numbered

TO_DELETE_BY = ["health/unreferenced.tsv", "expire/2030-01-01/files.tsv"]


def in_blocks_of(count):
    return lambda draft: setattr(draft, "block_records", count)


def cut_last_block(path):
    data = path.read_bytes()
    path.write_bytes(data[: avro.block_ends(data)[-2]])


def one_file_each(table, count):
    return [table.data_file(numbered(n, n + 1)) for n in range(count)]


@pytest.mark.parametrize("kind", ["data", "delete"])
@pytest.mark.parametrize("merge", [False, True])
def test_total_that_stays_too_high(make_table, mount, kind, merge):
    table = make_table(SIMPLE)
    first = table.append(numbered(0, 2))
    table.commit([table.position_deletes({first.added[0]: [0]})])
    for n in (2, 3):
        files = table.data_files(numbered(n, n + 1))
        table.commit(files, merge=merge, summary={f"total-{kind}-files": "9"})
    m = mount(table)
    assert m.jsonl("rows.jsonl") == table.rows()
    held = 3 if kind == "data" else 1
    warning = f"its summary counts 9 {kind} files, and its manifests hold {held}"
    assert f"snapshot {table.current.id}: {warning}" in m.log()
    assert warning in m.text("current/summary.txt")
    assert warning in m.text("health/summary.txt")
    assert "summary counts" not in m.text(f"{first.folder}/summary.txt")
    assert len(m.ls("current/data")) == 3
    assert len(m.jsonl("changelog.jsonl")) == 5
    assert m.tsv("health/unreferenced.tsv") == []
    assert len(m.tsv("expire/2030-01-01/snapshots.tsv")) == 3


def test_one_slip_does_not_load_every_ancestor(make_table, mount):
    table = make_table(SIMPLE)
    for file in one_file_each(table, 6):
        table.commit([file], summary={"total-data-files": "99"})
    m = mount(table)
    assert m.cost(m.read, "rows.csv")["manifest_lists_parsed"] == 2


@pytest.mark.parametrize("counted", [1, 5])
def test_counts_of_a_list_that_are_wrong(make_table, mount, counted):
    table = make_table(SIMPLE)
    table.edit_list = lambda draft: draft.records[0].update(added_files_count=counted)
    table.commit(one_file_each(table, 3))
    m = mount(table)
    assert m.jsonl("rows.jsonl") == table.rows()
    for page in (m.text("current/summary.txt"), m.text("health/summary.txt"), m.log()):
        assert ("counts 5 data files, and its manifests hold 3" in page) == (counted == 5)
        assert ("warning" in page.lower()) == (counted == 5)
    assert m.tsv("health/unreferenced.tsv") == []


def test_overwrite_that_drops_a_manifest_and_counts_nothing(make_table):
    table = make_table(SIMPLE)
    old = table.append(numbered(0, 2)).added
    table.edit_list = lambda draft: draft.records.pop()
    summary = {"total-data-files": "2", "deleted-data-files": "0"}
    table.commit(table.data_files(numbered(2, 4)), old, summary=summary)
    assert jsonl(cat(table, "rows.jsonl")) == table.rows()


def test_replaced_vector_that_is_still_counted(make_table):
    table = make_table(SIMPLE, version=3)
    (file,) = table.append(numbered(0, 3)).added
    old = table.commit(table.deletion_vectors({file: [0]})).added
    table.edit_list = lambda draft: draft.records.pop(1)
    table.commit(table.deletion_vectors({file: [0, 1]}), old, summary={"total-delete-files": "2"})
    assert [row["id"] for row in jsonl(cat(table, "rows.jsonl"))] == [2]


def test_part_of_a_snapshot_is_no_shortfall(make_table, mount):
    table = make_table(SIMPLE, ["id"])
    for n in range(3):
        table.append(numbered(n, n + 1))
    m = mount(table)
    for path in ("current/partitions/id=1/rows.jsonl", "current/changes/rows.jsonl"):
        assert len(m.jsonl(path)) == 1
    assert m.errors() == ""


def test_cut_list_shows_against_its_parent_s(make_table):
    table = make_table(SIMPLE)
    table.edit_list = in_blocks_of(1)
    first = table.append(numbered(0, 1))
    cut_last_block(table.append(numbered(1, 2)).list_path)
    assert f"ends before {first.manifests[0].path}" in refusal(table, "rows.csv")
    assert b"cut short" in cat(table, "current/summary.txt")


def test_cut_list_whose_newest_manifest_came_last(make_table):
    table = make_table(SIMPLE)
    table.append(numbered(0, 1))
    table.edit_list = lambda draft: (draft.records.reverse(), in_blocks_of(1)(draft))
    cut_last_block(table.append(numbered(1, 2)).list_path)
    assert "of what its commit added, it counts 0" in refusal(table, "rows.csv")


@pytest.mark.parametrize("is_cut", [False, True])
def test_nothing_is_deleted_by_a_list_that_ends_with_a_full_block(make_table, mount, is_cut):
    table = make_table(SIMPLE)
    table.edit_list = in_blocks_of(2)
    *older, last = [
        table.commit([file], summary={"total-data-files": "9"}) for file in one_file_each(table, 5)
    ]
    table.expire(*older)
    if is_cut:
        cut_last_block(last.list_path)
    m = mount(table)
    assert len(m.jsonl("rows.jsonl")) == 5 - is_cut
    assert m.tsv("health/storage.tsv")
    for path in TO_DELETE_BY:
        if is_cut:
            m.fails(path, "counts 9 data files", last.list_path.name, "could have been cut")
        else:
            assert m.tsv(path) == []


def test_nothing_is_deleted_by_a_manifest_that_may_be_cut(make_table, mount):
    table = make_table(SIMPLE)
    table.edit_manifest = in_blocks_of(1)
    table.edit_list = lambda draft: draft.records[0].update(added_files_count=1)
    (manifest,) = table.commit(one_file_each(table, 2)).manifests
    cut_last_block(manifest.path)
    m = mount(table)
    assert "counts 2 data files, and its manifests hold 1" in m.text("current/summary.txt")
    for path in TO_DELETE_BY:
        m.fails(path, manifest.path.name, "could have been cut")
