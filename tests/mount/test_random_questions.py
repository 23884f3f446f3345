"""Seeded random questions, with pruning and without, against the model."""

import math
import os
import random
import uuid
from datetime import date, datetime, time
from decimal import Decimal

import pytest

from support import Table, bag, struct
from support.changes import ancestry, sides
from support.filters import Filters, selected
from support.histories import History
from support.schema import described, list_of

SEEDS = range(int(os.environ.get("ICEBERGFS_SEEDS", 10)))
MOMENTS = [
    datetime(1969, 12, 31, 23, 59, 59, 999999),
    datetime(1970, 1, 1),
    datetime(1931, 3, 1, 5),
    datetime(2024, 2, 29, 23, 30),
    datetime(2026, 11, 30, 23, 59, 59, 999999),
    datetime(2026, 12, 1),
    datetime(2026, 12, 1, 1, 0, 0, 1),
]
REALS = [math.nan, math.inf, -math.inf, 0.0, -0.0, 0.1, -2.5, 1e30]
TEXTS = ["", "a", "ab", "abc", "abd", "a/b", "it's", "50%", "é", "😀x", "null", "z" * 20, "a\nb"]
BYTES = [b"", b"\0", b"\x7f\xff", b"\x80", b"\xff\xff", b"\xff\xff\x01", b"\xff" * 17]
PERIODS = ["year", "month", "day", "hour"]
# A column's type, its values, and the transforms that it allows beside identity.
KINDS = {
    "flag": ("boolean", [False, True], []),
    "small": ("int", [-(2**31) + 9, -11, -1, 0, 7, 10, 2**31 - 1], ["bucket[3]", "truncate[10]"]),
    "large": ("long", [-(2**62), -1, 0, 34, 2**53 + 1, 2**63 - 1], ["bucket[4]", "truncate[7]"]),
    "single": ("float", REALS, []),
    "twice": ("double", REALS, []),
    "price": (
        "decimal(9, 2)",
        [Decimal(text) for text in ("-1.28", "-1.29", "0", "1.27", "1.28", "9999999.99")],
        ["bucket[5]", "truncate[50]"],
    ),
    "huge": (
        "decimal(38, 10)",
        [Decimal(text) for text in ("-1e27", "-0.0000000001", "14.2", "9" * 28)],
        ["bucket[2]", "truncate[1000]"],
    ),
    "on": ("date", [m.date() for m in MOMENTS] + [date(1, 1, 1)], ["bucket[3]", *PERIODS[:3]]),
    "clock": ("time", [time(0), time(9, 30), time(23, 59, 59, 999999)], ["bucket[2]"]),
    "local": ("timestamp", MOMENTS, ["bucket[3]", *PERIODS]),
    "zoned": ("timestamptz", MOMENTS, ["bucket[3]", *PERIODS]),
    "fine": ("timestamp_ns", [-1, 0, 1796083199999999999, 1796083200000000001], PERIODS),
    "text": ("string", TEXTS, ["bucket[3]", "truncate[1]", "truncate[2]"]),
    "key": ("uuid", [uuid.UUID(int=n << 124 | n) for n in (0, 7, 8, 15)], ["bucket[3]"]),
    "blob": ("binary", BYTES, ["bucket[3]", "truncate[2]"]),
    "pair": ("fixed[2]", [b"\0\0", b"\x7f\xff", b"\x80\0"], ["bucket[2]"]),
}


def random_spec(pick, names):
    chosen = pick.sample(names, pick.randint(0, 2))
    return [(pick.choice(["identity", "void", *KINDS[name][2] * 2]), name) for name in chosen]


def random_row(pick, names, spread):
    row = {name: pick.choice([None, *spread[name] * 3]) for name in names}
    inner = {"city": pick.choice([None, *TEXTS[:4]]), "zip": pick.choice([None, 1, 2])}
    return row | {"ship": pick.choice([None, inner, inner]), "tags": pick.choice([None, [], [1]])}


def typed_table(folder, pick):
    """Each commit draws on a few values of each column, so that bounds can prune."""
    names = pick.sample(list(KINDS), 5)
    columns = {name: KINDS[name][0] for name in names}
    is_nested = pick.random() < 0.4
    if is_nested:
        columns |= {"ship": struct(city="string", zip="int"), "tags": list_of("int")}
    table = Table(folder, columns, random_spec(pick, names), version=3)
    with table.transaction():
        for commit in range(8):
            spread = {name: pick.sample(KINDS[name][1], 2) for name in names}
            table.file_format = "avro" if is_nested else pick.choice(["parquet", "avro"])
            table.append([random_row(pick, names, spread) for _ in range(6)])
            if commit % 2:
                table.set_spec(random_spec(pick, names))
            if commit == 3:
                table.add_column("late", described("int", initial_default=5))
            if commit == 3 and is_nested:
                table.add_column(("ship", "floor"), described("int", initial_default=2))
            if commit == 5:
                for name, wider in (("small", "long"), ("single", "double")):
                    if name in names:
                        table.alter_column(name, type=wider)
    return table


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
