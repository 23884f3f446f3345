"""The model's answer for a diff, and the two sides of the program's."""

from .text import bag

COMMIT_COLUMNS = ("_commit_snapshot_id", "_committed_at")


def difference(old, new, schema=None):
    """The rows deleted and inserted between two snapshots; `old` may be None."""
    schema = schema or new.schema
    before, after = bag(old.rows(schema) if old else []), bag(new.rows(schema))
    return {"DELETE": before - after, "INSERT": after - before}


def sides(rows):
    """The rows of a diff or a changelog, in the form that `difference` gives."""
    found = {"DELETE": [], "INSERT": []}
    for row in rows:
        values = {name: value for name, value in row.items() if name not in COMMIT_COLUMNS}
        found[values.pop("_change_type")].append(values)
    return {change: bag(some) for change, some in found.items()}


def ancestry(table, snapshot):
    """The snapshot and its retained ancestors, newest first."""
    while snapshot and snapshot.id in table.snapshots:
        yield snapshot
        snapshot = snapshot.parent


def check_changelog(table, rows):
    """Each commit's rows are its difference, and commits come oldest first."""
    at, previous = 0, None
    for commit in reversed(list(ancestry(table, table.current))):
        expected = difference(previous, commit, table.schema)
        count = sum(side.total() for side in expected.values())
        some, at, previous = rows[at : at + count], at + count, commit
        assert sides(some) == expected
        assert {tuple(map(row.get, COMMIT_COLUMNS)) for row in some} <= {
            (str(commit.id), commit.time)
        }
    assert at == len(rows)
