"""changelog.csv and changelog.jsonl."""

import pytest

from support import cat, jsonl, refusal
from support.changes import check_changelog
from support.samples import SIMPLE, numbered
from support.text import as_csv, csv


@pytest.fixture
def table(make_table):
    table = make_table(SIMPLE)
    first = table.append(numbered(0, 3))
    table.commit([table.position_deletes({first.added[0]: [1]})])
    table.append(numbered(3, 5))
    return table


def changelog(table):
    return jsonl(cat(table, "changelog.jsonl"))


def compact(table, rows):
    return table.commit(table.data_files(rows), [e.file for e in table.current.entries], "replace")


def test_commits_oldest_first_under_the_current_schema(table):
    table.alter_column("name", name="title")
    check_changelog(table, changelog(table))
    header, *records = csv(cat(table, "changelog.csv"))
    assert header == ["_change_type", "_commit_snapshot_id", "_committed_at", "id", "title"]
    assert records == as_csv(changelog(table))


def test_rolled_back_commits_and_other_branches_are_left_out(table):
    table.branch("dev")
    table.append(numbered(70, 71), branch="dev")
    table.rollback(table.current.parent)
    table.append(numbered(9, 10))
    assert [row["id"] for row in changelog(table)] == [0, 1, 2, 1, 9]


def test_opens_with_the_oldest_retained_ancestor_even_a_replace(table):
    oldest = compact(table, table.rows())
    table.append(numbered(9, 10))
    table.expire(oldest.parent, remove_files=True)
    rows = changelog(table)
    check_changelog(table, rows)
    assert [row["_commit_snapshot_id"] for row in rows[:4]] == [str(oldest.id)] * 4


def test_later_replace_is_skipped_unread(table):
    before = changelog(table)
    compact(table, table.rows()).added[0].path.unlink()
    assert changelog(table) == before


def test_replace_under_another_schema_is_not_skipped(table):
    table.drop_column("name")
    compact(table, table.rows())
    table.metadata["current-schema-id"] = 0
    table.publish()
    rows = changelog(table)
    check_changelog(table, rows)
    assert len(rows) == 6 + 2 * 4


def test_our_columns_gain_underscores(make_table):
    table = make_table({"_committed_at": "int", "_commit_snapshot_id": "int"})
    first = table.append([(1, 2)])
    assert list(changelog(table)[0].values()) == ["INSERT", str(first.id), first.time, 1, 2]


def test_missing_file_of_an_old_commit_is_a_failure(table):
    (file,) = table.current.added
    table.commit(remove=[file])
    file.path.unlink()
    assert file.name in refusal(table, "changelog.csv")


def upgrade_to_version_3(table):
    """As Java does it: later manifest lists give the one old data manifest a first row id."""

    def number(draft):
        for row in draft.records:
            if row["content"] == 0 and row.get("first_row_id") is None:
                row["first_row_id"] = 0

    table.version, table.edit_list = 3, number
    table.metadata |= {"format-version": 3, "next-row-id": 100}


def test_row_that_the_first_commit_under_version_3_restores_has_its_id(make_table):
    table = make_table({"id": "long"})
    table.append([(10,), (11,)])
    deletes = table.commit([table.equality_deletes(["id"], [(11,)])]).added
    upgrade_to_version_3(table)
    table.commit(remove=deletes)
    question = "where/_row_id=1/select/id,_row_id"
    for path in (f"{question}/changelog.jsonl", f"current/changes/{question}/rows.jsonl"):
        found = jsonl(cat(table, path))
        assert [(row["id"], row["_row_id"]) for row in found] == [(11, 1)]


@pytest.mark.parametrize("upgrade", ["append", "replace"])
def test_rows_have_their_ids_from_the_first_commit_under_version_3(make_table, mount, upgrade):
    table = make_table({"id": "long"})
    table.append([(n,) for n in range(10, 15)])
    table.commit([table.equality_deletes(["id"], [(10,)])])
    upgrade_to_version_3(table)
    table.commit(operation=upgrade)
    table.commit([table.equality_deletes(["id"], [(13,)])])
    m = mount(table)
    deleted = m.jsonl("where/_change_type=DELETE/select/id,_row_id/changelog.jsonl")
    assert [(row["id"], row["_row_id"]) for row in deleted] == [(10, None), (13, 3)]
    found = m.jsonl("where/_row_id=3/where/_change_type=DELETE/changelog.jsonl")
    assert [row["id"] for row in found] == [13]
    assert [line["rows"] for line in m.tsv("where/_row_id>=3/trend.tsv")] == ["0", "0", "2", "1"]
