"""Tables that the real ClickHouse writes give the rows that it gives."""

import pytest

from support import bag, clickhouse

every_format = pytest.mark.parametrize("file_format", ["Parquet", "ORC", "Avro"])
SMALL_FILES = """settings iceberg_insert_max_rows_in_data_file = 4, max_block_size = 4,
    min_insert_block_size_rows = 1, max_insert_block_size = 4"""


def create(path, file_format, columns, partition_by):
    engine = f"IcebergLocal('{path}/', '{file_format}')"
    return f"create table t ({columns}) engine = {engine} partition by ({partition_by})"


@every_format
def test_history_of_a_table(tmp_path, mount, file_format):
    columns = "id Int64, region String, price Nullable(Int32), net Nullable(Int64)"
    changes = [
        f"""insert into t select number, ['east', 'west'][number % 2 + 1], number * 10,
            if(number = 3, null, number) from numbers(24) {SMALL_FILES}""",
        "alter table t delete where id % 5 = 1",
        "alter table t update price = 7 where id in (2, 9)",
        "alter table t rename column price to gross",
        "alter table t rename column net to price",
        "insert into t values (100, 'north', 119, 100), (101, 'east', null, 5)",
        "alter table t delete where gross = 7 and region = 'east'",
        "alter table t drop column gross",
        "alter table t add column gross Nullable(String)",
        "insert into t values (102, 'west', 1, 'new')",
    ]
    if file_format != "Parquet":  # in which alone ClickHouse deletes and updates
        changes = [sql for sql in changes if " where " not in sql]
    statements = [step for sql in changes for step in (sql, "select * from t")]
    start = create(tmp_path / "t", file_format, columns, "region")
    after = clickhouse.query(tmp_path, [start, *statements])[2::2]
    commits = [rows for sql, rows in zip(changes, after, strict=True) if " column " not in sql]

    m = mount(tmp_path / "t")
    assert bag(m.jsonl("rows.jsonl")) == bag(after[-1])
    first = f"snapshots/{m.ls('snapshots')[0]}"
    assert len(m.ls(f"{first}/data")) > len(m.ls(f"{first}/manifests"))
    for back, rows in enumerate(reversed(commits)):
        assert bag(m.jsonl("current/" + "parent/" * back + "rows.jsonl")) == bag(rows)
    east = [row for row in after[-1] if row["region"] == "east"]
    assert bag(m.jsonl("current/partitions/region=east/rows.jsonl")) == bag(east)
    kinds = [row["_change_type"] for row in m.jsonl("changelog.jsonl")]
    assert kinds.count("INSERT") - kinds.count("DELETE") == len(after[-1])
    assert "Warning" not in m.text("health/summary.txt")
    assert m.tsv("health/unreferenced.tsv") == []


@every_format
def test_types(tmp_path, mount, file_format):
    # Each is a type, a literal, and how icebergfs spells that.
    uuid = "f79c3e09-677c-4bbd-a479-3f349cb785e7"
    columns = {
        "id": ("Int64", "-1", -1),
        "d": ("Date32", "'2020-01-02'", "2020-01-02"),
        "at": ("DateTime64(6)", "'2020-01-02 03:04:05.123456'", "2020-01-02T03:04:05.123456"),
        "f": ("Float32", "1.5", 1.5),
        "g": ("Float64", "-2.25", -2.25),
        "a": ("Array(Nullable(Int32))", "[1, null]", [1, None]),
        "m": ("Map(String, Int64)", "{'k': 1}", [{"key": "k", "value": 1}]),
        "s": ("Tuple(x Int32, y String)", "(1, 'z')", {"x": 1, "y": "z"}),
    } | ({} if file_format == "ORC" else {"u": ("UUID", f"'{uuid}'", uuid)})
    declared = ", ".join(f"{name} {column[0]}" for name, column in columns.items())
    start = create(
        tmp_path / "t", file_format, declared, "icebergBucket(2, id), toRelativeDayNum(d)"
    )
    insert = f"insert into t values ({', '.join(column[1] for column in columns.values())})"
    clickhouse.query(tmp_path, [start, insert])
    row = {name: column[2] for name, column in columns.items()}
    assert mount(tmp_path / "t").jsonl("rows.jsonl") == [row]
