"""We and Trino read the same rows, whichever wrote the table."""

import itertools
import os
import random
import re
import uuid

import pytest
from trino_histories import TRINO_KINDS, UNSAFE_PARTITIONS, TrinoHistory

from support import Table, bag, cat
from support.filters import Filters, columns_of, selected
from support.histories import History
from support.samples import SIMPLE, numbered
from support.schema import find
from support.sql_catalog import Database
from support.trino import SCHEMA, Trino, trino_server
from support.typed_tables import typed_table

FIRST_SEED = int(os.environ.get("ICEBERGFS_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("ICEBERGFS_SEEDS", 10)))
QUESTIONS = 12
# Trino prunes files as if -0 were less than 0, though in rows it takes them for equal.
REAL_ZERO = re.compile(r"(REAL|DOUBLE) '-?0\.0'")


@pytest.fixture(scope="session")
def trino():
    """Starting one takes long, so ICEBERGFS_TRINO_PORT may name one that runs on 127.0.0.1."""
    if port := os.environ.get("ICEBERGFS_TRINO_PORT"):
        yield Trino(int(port))
        return
    server = trino_server()
    assert server, "Trino or Java is not installed: see tests/interop/run"
    with server:
        yield Trino(server.port)


@pytest.fixture
def folder(tmp_path):
    """Its name is the table's, both to Trino and in query.sql."""
    return tmp_path / f"t{uuid.uuid4().hex}"


def check_rows(trino, m, folder, fields, expected):
    assert bag(m.jsonl(f"{folder}/rows.jsonl")) == bag(expected), folder
    sql = m.text(f"{folder}/query.sql")
    found = trino.rows(sql, fields)
    if REAL_ZERO.search(sql):
        assert bag(found) <= bag(expected), f"{folder}\n{sql}"
    else:
        assert bag(found) == bag(expected), f"{folder}\n{sql}"


def check_question(trino, m, pick, current, folder, schema, rows):
    # Trino looks a filter's columns up in the current schema, whichever snapshot it reads.
    fields = schema["fields"]
    lasting = [field for field in fields if field in current["fields"]]
    if not lasting:
        return
    made = Filters(pick, {"fields": lasting}, rows).make()
    folder, rows = f"{folder}/where/{made.text}", made.keep(rows)
    if pick.random() < 0.3:
        columns = pick.sample(list(columns_of(schema)), 2)
        folder += "/select/" + ",".join(column.text for column in columns)
        fields = [find(schema, c.path) | {"name": ".".join(c.path)} for c in columns]
        rows = selected(rows, columns)
    check_rows(trino, m, folder, fields, rows)


def check_diffs(m, readings):
    for (old, schema, before), (new, later_schema, after) in itertools.pairwise(readings):
        if schema == later_schema:
            folder = "diff/" + f"{old}..{new}".replace("snapshots/", "")
            sides = {"DELETE": [], "INSERT": []}
            for row in m.jsonl(f"{folder}/rows.jsonl"):
                sides[row.pop("_change_type")].append(row)
            assert bag(sides["DELETE"]) == bag(before) - bag(after), folder
            assert bag(sides["INSERT"]) == bag(after) - bag(before), folder


def check_table(trino, m, pick, name, metadata):
    """Trino's rows are the truth, and a filter means what its Python function does."""
    schemas, readings = {schema["schema-id"]: schema for schema in metadata["schemas"]}, []
    for snapshot in metadata["snapshots"]:
        schema, number = schemas[snapshot["schema-id"]], snapshot["snapshot-id"]
        rows = trino.rows(f"SELECT * FROM {name} FOR VERSION AS OF {number}", schema["fields"])
        assert bag(m.jsonl(f"snapshots/{number}/rows.jsonl")) == bag(rows), number
        readings.append((f"snapshots/{number}", schema, rows))
    assert any(rows for *_, rows in readings)
    check_diffs(m, readings)
    schema = schemas[metadata["current-schema-id"]]
    rows = trino.rows(f"SELECT * FROM {name}", schema["fields"])
    check_rows(trino, m, ".", schema["fields"], rows)
    folder, own, _ = pick.choice(readings)
    if partitions := m.folders(f"{folder}/partitions"):
        folder += f"/partitions/{pick.choice(partitions)}"
        check_rows(trino, m, folder, own["fields"], m.jsonl(f"{folder}/rows.jsonl"))
    for _ in range(QUESTIONS):
        reading = pick.choice([(".", schema, rows), pick.choice(readings)])
        check_question(trino, m, pick, schema, *reading)


def register(trino, table):
    name, newest = table.path.name, table.metadata_files[-1].name
    trino.run(f"CALL system.register_table('{SCHEMA}', '{name}', '{table.path}', '{newest}')")


def check_ours(trino, m, pick, table):
    register(trino, table)
    check_table(trino, m, pick, table.path.name, table.metadata)


@pytest.mark.parametrize("seed", SEEDS)
def test_histories_that_trino_writes(trino, mount, folder, seed):
    history = TrinoHistory(trino, folder, random.Random(seed))
    history.grow(10)
    check_table(trino, mount(folder), history.pick, history.name, history.metadata())


@pytest.mark.parametrize("seed", SEEDS)
def test_our_types_and_transforms(trino, mount, folder, seed):
    pick = random.Random(seed)
    table = typed_table(folder, pick, version=2, kinds=TRINO_KINDS, unpartitioned=UNSAFE_PARTITIONS)
    check_ours(trino, mount(table), pick, table)


@pytest.mark.parametrize("seed", SEEDS)
def test_our_histories(trino, mount, folder, seed):
    history = History(folder, seed, version=1 if seed % 5 == 4 else 2)
    table = history.stream(10) if seed % 5 == 1 else history.grow(14)
    check_ours(trino, mount(table), history.pick, table)


def test_the_history_of_what_trino_updates(trino, mount, folder):
    name = folder.name
    trino.run(
        f"CREATE TABLE {name} (id bigint, status varchar, amount decimal(9, 2))"
        f" WITH (location = '{folder.as_uri()}', format_version = 2)"
    )
    for statement in (
        f"INSERT INTO {name} VALUES (1, 'new', 1.50), (2, 'new', 20), (3, 'new', 300)",
        f"INSERT INTO {name} VALUES (4, 'new', NULL)",
        f"UPDATE {name} SET status = 'paid' WHERE id IN (1, 4)",
        f"MERGE INTO {name} t USING (VALUES 1, 2, 3, 5) s(id) ON t.id = s.id"
        " WHEN MATCHED AND s.id = 1 THEN UPDATE SET status = 'sent', amount = 2"
        " WHEN MATCHED AND s.id = 2 THEN DELETE"
        " WHEN MATCHED THEN UPDATE SET status = t.status"
        " WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'new', -7)",
        f"ALTER TABLE {name} EXECUTE optimize",
    ):
        trino.run(statement)
    m = mount(folder)
    trend = m.tsv("select/amount/trend.tsv")
    ids = [line["snapshot_id"] for line in trend]
    assert [line["operation"] for line in trend[-3:]] == ["overwrite", "overwrite", "replace"]
    figures = "count(*), count(*) - count(amount), min(amount), max(amount), sum(amount)"
    for line in trend:
        (row,) = trino.run(f"SELECT {figures} FROM {name} FOR VERSION AS OF {line['snapshot_id']}")
        assert list(line.values())[3:] == ["" if cell is None else str(cell) for cell in row]

    # Each edit is led by how many commits came after it.
    edited = (list(line.values()) for line in m.tsv("key/id/edits.tsv"))
    assert sorted(" ".join([str(ids[::-1].index(e[1])), *e[2:]]).strip() for e in edited) == [
        *("1 DELETE 2", "1 INSERT 5", "1 UPDATE 1 amount 1.50 2.00", "1 UPDATE 1 status paid sent"),
        *("2 UPDATE 1 status new paid", "2 UPDATE 4 status new paid"),
        *("3 INSERT 4", "4 INSERT 1", "4 INSERT 2", "4 INSERT 3"),
    ]
    assert m.text("current/changes/key/id/count.txt") == "0\n"

    live = m.jsonl("stored/where/_live=true/select/*/rows.jsonl")
    assert bag(live) == bag(trino.rows(f"SELECT * FROM {name}", m.json("schema.json")["fields"]))
    versions = m.jsonl("stored/where/id=1/where/_live=false/rows.jsonl")
    assert sorted(row["status"] for row in versions) == ["new", "paid", "sent"]
    (deleted,) = m.jsonl("stored/where/id=2/rows.jsonl")
    assert (deleted["_live"], deleted["_last_snapshot_id"]) == (False, ids[-2])


def test_health_s_advice_cures_small_files(trino, folder, tmp_path):
    table, catalog = Table(folder, SIMPLE), Database(tmp_path / "catalog.db")
    table.commit([table.data_file(numbered(n, n + 1)) for n in range(5)])
    register(trino, table)
    catalog.point(SCHEMA, folder.name, table)
    page = cat(catalog.uri, f"{SCHEMA}/{folder.name}/health/summary.txt").decode()
    (advice,) = re.findall(r"In Trino: (.+)", page)
    trino.run(advice)
    (written,) = set(folder.glob("metadata/*.metadata.json")) - set(table.metadata_files)
    assert b"no excess of small files" in cat(written, "health/summary.txt")
    assert cat(written, "count.txt") == b"5\n"
