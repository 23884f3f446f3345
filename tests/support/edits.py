"""What a key makes of the model's differences."""

import json
from collections import Counter, defaultdict
from itertools import pairwise

from .text import bag, compact

CHANGES = ["DELETE", "UPDATE_BEFORE", "UPDATE_AFTER", "INSERT"]
ONE_WRITE_MS = 60_000


def by_key(before, after, key):
    """For each key among the changed rows: its deleted rows, and its inserted ones."""
    found = defaultdict(lambda: ([], []))
    for side, rows in enumerate((bag(before) - bag(after), bag(after) - bag(before))):
        for row in map(json.loads, rows.elements()):
            found[tuple(compact(row[name]) for name in key)][side].append(row)
    return dict(found)


def marked(before, after, key):
    """The rows of a diff below key/, as a multiset."""
    rows = []
    for deleted, inserted in by_key(before, after, key).values():
        is_pair = len(deleted) == len(inserted) == 1
        rows += [{"_change_type": CHANGES[is_pair]} | row for row in deleted]
        rows += [{"_change_type": CHANGES[3 - is_pair]} | row for row in inserted]
    return bag(rows)


def cell(value):
    """For values that need no escape."""
    return "\\N" if value is None else value if isinstance(value, str) else compact(value)


def key_text(row, key):
    if len(key) == 1:
        return cell(row[key[0]])
    return ",".join("" if row[name] is None else cell(row[name]) or '""' for name in key)


def join_writes(commits, times_ms):
    """Moves a key's lone delete to the next commit, if that is soon and has its lone insert."""
    for (first, start), (second, end) in pairwise(zip(commits, times_ms, strict=True)):
        for key, (deleted, inserted) in second.items() if end - start <= ONE_WRITE_MS else ():
            if [len(side) for side in (*first.get(key, ()), deleted, inserted)] == [1, 0, 0, 1]:
                deleted += first.pop(key)[0]


def lines(changed, key):
    """The cells of edits.tsv from `change` on, as a multiset, for what by_key() gives."""
    found = []
    for deleted, inserted in changed.values():
        if len(deleted) == len(inserted) == 1:
            old, new = deleted[0], inserted[0]
            cells = ((name, cell(old[name]), cell(new[name])) for name in new)
            found += [("UPDATE", key_text(new, key), *c) for c in cells if c[1] != c[2]]
            continue
        for change, rows in (("DELETE", deleted), ("INSERT", inserted)):
            found += [(change, key_text(row, key), "", "", "") for row in rows]
    return Counter(found)


def counts(commits):
    """The numbers in edits.txt, by their labels."""
    found = Counter()
    for deleted, inserted in (sides for changed in commits for sides in changed.values()):
        if len(deleted) == len(inserted) == 1:
            old, new = deleted[0], inserted[0]
            found.update(f"  {name}" for name in new if cell(old[name]) != cell(new[name]))
            found["Updates"] += compact(old) != compact(new)
        else:
            found.update({"Deletes": len(deleted), "Inserts": len(inserted)})
            found["Repeated keys"] += max(len(deleted), len(inserted)) > 1
    return +found


def read_counts(text):
    pairs = (line.rsplit(None, 1) for line in text.split("\n\n")[0].splitlines()[1:])
    return +Counter({label: int(count.replace(",", "")) for label, count in pairs})
