"""The model's answer for a diff, and the two sides of the program's."""

from .model import DATA
from .text import bag
from .values import as_json

COMMIT_COLUMNS = ("_commit_snapshot_id", "_committed_at")


def difference(old, new, schema=None):
    """The rows deleted and inserted between two snapshots; `old` may be None."""
    schema = schema or new.schema
    before, after = bag(old.rows(schema) if old else []), bag(new.rows(schema))
    return {"DELETE": before - after, "INSERT": after - before}


def changed_rows(ours, theirs, schema):
    """The rows at places that only one snapshot has: first of whole files, then of shared ones."""
    if not ours:
        return []
    shared = {(e.file, e.sequence_number) for e in theirs.entries} if theirs else set()
    whole, parts = [], []
    for entry in (entry for entry in ours.entries if entry.file.content == DATA):
        rows = ours.live(entry.file)
        if (entry.file, entry.sequence_number) in shared:
            still = theirs.live(entry.file)
            parts += [row for at, row in rows.items() if at not in still]
        else:
            whole += rows.values()
    return [as_json(schema, row) for row in whole + parts]


def ordered_difference(old, new, schema):
    """A diff's lines in their order. Of equal rows, the first on each side cancel."""
    found = {"DELETE": changed_rows(old, new, schema), "INSERT": changed_rows(new, old, schema)}
    lines = []
    for change, other in (("DELETE", "INSERT"), ("INSERT", "DELETE")):
        cancelling = bag(found[other])
        for row in found[change]:
            if bag([row]) <= cancelling:
                cancelling -= bag([row])
            else:
                lines.append({"_change_type": change} | row)
    return lines


def ordered_changelog(table):
    """The lines of changelog.jsonl, for a table with no file listed twice."""
    lines, previous = [], None
    for commit in reversed(list(ancestry(table, table.current))):
        lead = dict(zip(COMMIT_COLUMNS, (str(commit.id), commit.time), strict=True))
        lines += [line | lead for line in ordered_difference(previous, commit, table.schema)]
        previous = commit
    return lines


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
