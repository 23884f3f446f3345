"""rows.tsv, head.txt, plan.txt and query.sql."""

import math
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from support import cat, jsonl, list_of, struct
from support.filters import quoted


def test_tsv_has_one_line_a_row(make_table):
    table = make_table(
        {"n": "int", "t": "string", "s": struct(a="long", b=list_of("string"))}, file_format="avro"
    )
    table.append([(1, "a\tb\nc\\N\x1b", {"a": 2, "b": ["x\n"]}), (None, "", None), (3, None, {})])
    assert cat(table, "rows.tsv").decode().splitlines() == [
        "n\tt\ts.a\ts.b",
        "1\ta\\tb\\nc\\\\N\\x1b\t2\t" + r'["x\\n"]',
        "\\N\t\t\\N\t\\N",
        "3\t\\N\t\\N\t\\N",
    ]
    assert cat(table, "limit/1/select/n/changelog.tsv").decode().splitlines() == [
        "_change_type\t_commit_snapshot_id\t_committed_at\tn",
        f"INSERT\t{table.current.id}\t{table.current.time}\t1",
    ]


def test_tsv_for_a_spreadsheet(make_table):
    table = make_table({"t": "string", "n": "int"})
    table.append([("=1+1", -1), ('"=2"', None)])
    found = cat(table, "rows.tsv", options=["csv=spreadsheet"])
    assert found == b"t\tn\n'=1+1\t-1\n'\"=2\"\t\\N\n"


def test_head_is_aligned_by_display_width(make_table):
    table = make_table({"n": "int", "t": "string", "end": "boolean"})
    texts = ["日本語", "e\u0301", "a\x1b\u202eb", "x" * 41, "語" * 20, None]
    table.append([(10**i, text, True) for i, text in enumerate(texts)])
    assert cat(table, "head.txt").decode().splitlines() == [
        f"     n  {'t':40}  end",
        f"     1  日本語{'':34}  true",
        f"    10  e\u0301{'':39}  true",
        r"   100  a\x1b\xe2\x80\xaeb" + f"{'':22}  true",
        f"  1000  {'x' * 39}…  true",
        f" 10000  {'語' * 20}  true",
        f"100000  {'NULL':40}  true",
    ]


def test_head_has_20_rows_or_up_to_1000(make_table):
    table = make_table({"n": "int"})
    table.append([(n,) for n in range(1200)])
    for folder, count in (
        (".", 20),
        ("limit/3", 3),
        ("limit/1,100", 1000),
        ("current/changes", 20),
    ):
        assert cat(table, f"{folder}/head.txt").count(b"\n") == count + 1


@pytest.fixture
def sales(make_table):
    columns = {"id": "long", "ts": "timestamptz", "note": "string", "score": "double"}
    table = make_table(columns | {"price": "decimal(9, 2)"}, [("month", "ts")])
    for month, note, score in ((10, "a", 1.0), (11, "x'; --\n", math.nan), (12, None, None)):
        table.append([(month, datetime(2026, month, 5, tzinfo=UTC), note, score, Decimal(month))])
    return table


def test_plan(sales):
    size = sales.current.data_files[1].record["file_size_in_bytes"]
    for file in sales.current.data_files:
        file.path.unlink()
    assert cat(sales, "where/ts=2026-11/where/not id<1.5/select/note/plan.txt").decode() == (
        "Filter        \"ts\" >= '2026-11-01T00:00:00.000000+00:00'"
        " AND \"ts\" < '2026-12-01T00:00:00.000000+00:00'\n"
        '              AND NOT ("id" < 2)\n'
        "Types         ts: timestamptz\n"
        "              id: long\n"
        "Columns       note: string\n\n"
        "Data left by pruning\n"
        "  Manifests   1 of 3\n"
        "  Files       1 of 3\n"
        "  Records     1\n"
        f"  Bytes       {size:,}\n"
    )


def test_sql_pins_the_snapshot_and_keeps_values_as_values(sales):
    name, version = sales.path.name, sales.current.id
    text = cat(sales, "where/note='x''; --'%0A/where/price>1/select/id/query.sql").decode()
    assert text.splitlines()[1:] == [
        "-- Trino:",
        'SELECT "id"',
        f'FROM "{name}" FOR VERSION AS OF {version}',
        "WHERE \"note\" = ('x''; --' || chr(10) || '')",
        "  AND \"price\" > DECIMAL '1.00';",
        "",
        "-- Spark:",
        "--   SELECT `id`",
        f"--   FROM `{name}` VERSION AS OF {version}",
        "--   WHERE `note` = 'x\\u0027; --\\u000A'",
        "--     AND `price` > 1.00BD;",
        "",
        "-- DuckDB:",
        '--   SELECT "id"',
        f'--   FROM "{name}" AT (VERSION => {version})',
        "--   WHERE \"note\" = ('x''; --' || chr(10) || '')",
        '--     AND "price" > 1.00;',
    ]


def test_sql_says_what_it_cannot_say(sales):
    assert "-- Trino has no way to say _pos.\n" in cat(sales, "where/_pos=0/query.sql").decode()
    assert b"SELECT" not in cat(sales, "where/note=%FF/query.sql")
    sales.alter_column("id", name='a"\nDROP')
    text = cat(sales, "select/" + quoted('a"\nDROP', '"') + "/query.sql").decode()
    assert "is not pinned" in text
    assert all(line.startswith("--") for line in text.splitlines() if line)


def test_sql_of_a_partition_names_its_files(sales):
    text = cat(sales, "current/partitions/ts_month=2026-11/query.sql").decode()
    assert f"WHERE \"$path\" IN ('{sales.current.data_files[1].location}');" in text


def test_text_finds_its_row_as_csv_spells_it(sales):
    for row in jsonl(cat(sales, "rows.jsonl")):
        for name, value in row.items():
            test = "=null" if value is None else f"={quoted(str(value))}"
            assert jsonl(cat(sales, f"where/{name}{test}/rows.jsonl")) == [row]
