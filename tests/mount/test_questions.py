"""where/, select/ and limit/, and the files in their folders."""

import errno
import math
import os
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from support import Table, cat, jsonl, list_of, refusal, struct
from support.schema import described

COLUMNS = {
    "id": "long",
    "region": "string",
    "ts": "timestamptz",
    "qty": "int",
    "score": "float",
    "price": "decimal(9, 2)",
    "zip": "string",
    "ship": struct(city="string"),
    "tags": list_of("string"),
    "Due Date": "date",
}


def at(*parts):
    return datetime(*parts, tzinfo=UTC)


ROWS = [
    (1, "asia", at(2026, 10, 31, 23, 59), 1, 0.1, Decimal("1.50"), "00041", {"city": "Oslo"}),
    (2, "europe", at(2026, 11, 1), 2, math.nan, Decimal("-2"), "41", None),
    (3, None, at(2026, 11, 15, 23), None, -0.0, None, "http://x/y", {"city": None}),
    (4, "null", at(2026, 11, 30, 12), 7, None, Decimal("14.20"), "it's", {"city": "Rome"}),
    (5, "asia", at(2026, 12, 1), -3, math.inf, Decimal("0.01"), "", {"city": "Åre"}),
]


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    table = Table(
        tmp_path_factory.mktemp("lake") / "orders", COLUMNS, ["region"], file_format="avro"
    )
    table.append([(*row, ["a"] if row[0] == 1 else None, date(2026, row[0], 1)) for row in ROWS])
    return table


def ids(table, path):
    return sorted(row["id"] for row in jsonl(cat(table, f"{path}/rows.jsonl")))


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "region=asia": [1, 5],
        " REGION == 'asia' ": [1, 5],
        "region!=asia": [2, 4],
        "region=null": [3],
        "region='null'": [4],
        "region=asia,NULL": [1, 3, 5],
        "region!=asia,null": [2, 4],
        "not region=asia": [2, 4],
        "id=2,4, 90": [2, 4],
        "id=2..4": [2, 3, 4],
        "id=4..": [4, 5],
        "id=..1,5": [1, 5],
        "id=4..2": [],
        "3 < id": [4, 5],
        "2 <= id and 4 > id and 3 >= id and 3 != id": [2],
        "id not between 2 and 4 and qty>0 or id=3": [1, 3],
        "not (qty>1 or region=asia)": [],
        "ts=2026-11": [2, 3, 4],
        "ts=2026": [1, 2, 3, 4, 5],
        "ts=2026-11-01..2026-11-15": [2, 3],
        "ts>2026-11-30": [5],
        "ts>'2026-11-30'": [4, 5],
        "ts=2026-11-01T00:59+01:00": [1],
        "ts >= timestamp '2026-11-30 12:00:00 UTC'": [4, 5],
        "ts='2026-11-15 15:00:00-08'": [3],
        '"Due Date"=2026-02..2026-03': [2, 3],
        "due%20date>2026-04-01T12": [5],
        "qty>1.5": [2, 4],
        "qty=1.5": [],
        "qty!=1.5": [1, 2, 4, 5],
        "qty<-2.5": [5],
        "id<1e30": [1, 2, 3, 4, 5],
        "id=+3.0": [3],
        "price=14.2": [4],
        "price<0.011": [2, 5],
        "score=0.1": [1],
        "score=0": [3],
        "score>0": [1, 5],
        "score>1e400": [5],
        "score>-1e-400": [1, 3, 5],
        "score!=0": [1, 2, 5],
        "not score<1": [2, 5],
        "score='NaN'": [2],
        "score is not nan": [1, 3, 5],
        "score='Infinity'": [5],
        "zip=00041": [1],
        "zip=''": [5],
        "zip='it''s'": [4],
        "zip like 'http:'%2F%2F'x%'": [3],
        "zip like %1": [1, 2],
        "zip like %2541": [1, 2],
        "ship.city like '_re'": [5],
        "ship.city>Z": [5],
        "ship.city=null": [2, 3],
        "ship is null": [2],
        "tags is not null": [1],
        "_pos=1": [5],
    }.items(),
)
def test_filter(orders, text, expected):
    assert ids(orders, f"where/{text}") == expected


@pytest.mark.parametrize(
    ("path", "words"),
    {
        "where/regoin=asia": "no column 'regoin'; the nearest is 'region'",
        "select/id,ship.cty": "the nearest is 'ship.city'",
        "where/id=abc": "column 'id': 'abc' is not a number",
        "where/ts=2026-02-30": "'2026-02-30' is not a timestamptz",
        "where/ts=01-02-2026": "write YYYY",
        "where/ts='2026-11'": "in quotes a time is an instant",
        "where/region=new york": "a value with a space needs 'quotes'",
        'where/region="asia"': "'single quotes'",
        "where/region=\u2018asia\u2019": "'single quotes'",
        "where/region=as*": "* is no operator here; write LIKE",
        "where/region like as?a": "? is no operator",
        "where/region=asia|europe": "| is no operator",
        "where/region={asia,europe}": "{ is no operator",
        "where/region='asia';": "; is no operator",
        "where/region=~as": "~ is no operator",
        "where/region=!asia": "! is no operator",
        "where/region=\\N": "\\ is no operator",
        "where/region ilike as%": "IS or LIKE at: ilike",
        "where/region contains 'as'": "IS or LIKE at: contains",
        "where/id=1,000": "a comma makes a list",
        "where/id=5..1,000": "a comma makes a list",
        "where/region='asia": "not closed",
        "where/region=": "the empty text is ''",
        "where/id<null": "IS NULL",
        "where/id in (1, null)": "IS NULL",
        "where/id=1...5": "two dots",
        "where/(id=1": "expected AND, OR or ) at the end",
        "where/id like '1%'": "LIKE needs a string",
        "where/zip like %bad%": "put the pattern in 'quotes'",
        "where/zip like %41": "put the pattern in 'quotes'",
        "where/id is nan": "a long cannot be NaN",
        "where/score>nan": "NaN has no order",
        "where/tags=a": "a list allows only IS NULL",
        "where/_row_id=1": "no column '_row_id'",
        "current/where/_change_type=DELETE": "no column '_change_type'",
        "current/changes/where/_change_type=delete": "DELETE or INSERT",
        "select/id/select/qty": "only one select",
        "select/id,": "expected a column",
        "limit/-1": "whole number",
        "limit/1,5": "whole number",
        f"where/{'(' * 65}id=1{')' * 65}": "nesting of brackets is past the limit of 64",
        "where/id=1/" * 64 + "limit/1": "number of steps is past the limit of 64",
        f"where/id={'1,' * 33000}1": "length of a question is past the limit of 65536",
    }.items(),
    ids=lambda text: text[:30],
)
def test_wrong_question_says_why(orders, path, words):
    assert words in refusal(orders, f"{path}/rows.csv")


def test_wrong_question_is_einval_and_a_stray_name_is_quiet(orders, mount):
    m = mount(orders)
    for stray in ("where/.git", "where/desktop.ini", "select/.git", "limit/.hidden"):
        assert not os.path.lexists(m / stray)
    assert m.errors() == ""
    m.fails("where/regoin=asia/rows.csv", "where/regoin=asia", "'region'", code=errno.EINVAL)


def test_is_true_and_is_false_are_never_unknown(make_table):
    table = make_table({"id": "int", "on": "boolean"})
    table.append([(1, True), (2, False), (3, None)])
    expected = {"is true": [1], "IS FALSE": [2], "is not true": [2, 3], "!=true": [2]}
    assert {text: ids(table, f"where/on {text}") for text in expected} == expected
    assert b'(NOT ("on" = true) OR "on" IS NULL)' in cat(table, "where/on is not true/query.sql")


def test_letter_case_counts_only_where_it_must(make_table):
    table = make_table(
        {"id": "int", "Ab": "int", "aB": "int", "a.b": "int", "a": struct(b="int")},
        file_format="avro",
    )
    table.append([(1, 1, 2, 1, {"b": 2}), (2, 2, 1, 2, {"b": 1})])
    found = {text: ids(table, f"where/{text}=1") for text in ("ID", "Ab", "aB", '"a.b"', "a.b")}
    assert found == {"ID": [1], "Ab": [1], "aB": [2], '"a.b"': [1], "a.b": [2]}
    assert "could mean 'Ab' or 'aB'" in refusal(table, "where/ab=1/rows.csv")


def test_select(orders):
    file = orders.current.data_files[0].location
    assert cat(orders, "where/region=asia/select/ship.city, id,_file,_pos/rows.csv").decode() == (
        f"ship.city,id,_file,_pos\nOslo,1,{file},0\nÅre,5,{file},1\n"
    )
    header = cat(orders, "select/zip,*/limit/0/rows.csv")
    assert header == b"zip,id,region,ts,qty,score,price,ship,tags,Due Date\n"


def test_member_of_a_null_struct_is_null_despite_its_default(make_table):
    table = make_table({"id": "int", "s": struct(a="int")}, version=3, file_format="avro")
    table.append([(1, {"a": 1}), (2, None)])
    table.add_column(("s", "b"), described("int", initial_default=7))
    assert cat(table, "select/id,s.b/rows.csv") == b"id,s.b\n1,7\n2,\n"
    assert (ids(table, "where/s.b=7"), ids(table, "where/s.b=null")) == ([1], [2])
    assert cat(table, "rows.tsv") == b"id\ts.a\ts.b\n1\t1\t7\n2\t\\N\t\\N\n"


def test_a_column_of_the_table_wins_over_ours(make_table):
    table = make_table({"id": "int", "_pos": "int", "_change_type": "string"})
    table.append([(1, 5, "x"), (2, 0, "DELETE")])
    assert ids(table, "where/_pos=0") == ids(table, "where/_change_type=DELETE") == [2]
    path = "current/changes/where/__change_type=INSERT/select/id/rows.csv"
    assert cat(table, path) == b"__change_type,id\nINSERT,1\nINSERT,2\n"


def test_row_lineage_is_inherited_unless_the_file_has_it(make_table):
    table = make_table({"id": "int"}, version=3)
    table.append([(10,), (11,)])
    lineage = struct(
        _row_id=described("long", id=2147483540),
        _last_updated_sequence_number=described("long", id=2147483539),
    )
    schema = {"type": "struct", "fields": table.schema["fields"] + lineage["fields"]}
    rows = [{1: 12, 2147483540: 0, 2147483539: 1}, {1: 13, 2147483540: 1}, {1: 14}]
    table.commit([table.write_file("data", schema, rows, (), {})], table.current.data_files)
    path = "select/id,_row_id,_last_updated_sequence_number/rows.csv"
    assert cat(table, f"at/main~1/{path}").split()[1:] == [b"10,0,1", b"11,1,1"]
    assert cat(table, path).split()[1:] == [b"12,0,1", b"13,1,2", b"14,4,2"]
    assert ids(table, "where/_row_id=1..") == [13, 14]


def test_rows_from_before_version_3_have_no_lineage(make_table):
    table = make_table({"id": "int"})
    table.append([(1,)])
    table.publish(format_version=3, next_row_id=0)
    assert cat(table, "select/_row_id,_last_updated_sequence_number/rows.csv").split()[1] == b","


def test_question_on_a_diff_is_the_diff_of_the_answers(make_table):
    table = make_table({"id": "int", "status": "string", "note": "string"})
    first = table.append([(1, "open", "a"), (2, "open", "b")])
    second = table.commit([table.data_file([(1, "paid", "a"), (2, "open", "c")])], first.added)
    changes = f"{second.folder}/changes/where/status=open"
    assert cat(table, f"{changes}/select/id/rows.csv") == b"_change_type,id\nDELETE,1\n"
    either = "where/_change_type=INSERT or id=1/select/note/rows.csv"
    assert cat(table, f"{second.folder}/changes/{either}") == b"_change_type,note\nINSERT,c\n"

    table.commit([table.rewritten(second.added[0].rows[::-1])], second.added, "replace")
    moves = jsonl(cat(table, "where/id=2/select/_pos/changelog.jsonl"))
    assert [(row["_change_type"], row["_pos"]) for row in moves] == [
        ("INSERT", 1),
        ("DELETE", 1),
        ("INSERT", 0),
    ]


def test_what_each_folder_lists(orders, mount):
    m = mount(orders)
    rows = {
        "rows.csv",
        "rows.jsonl",
        "rows.parquet",
        "rows.tsv",
        "head.txt",
        "count.txt",
        "query.sql",
    }
    steps = {"where", "select", "limit"}
    for folder in (".", "current", "current/partitions/region=asia/limit/1"):
        assert rows | steps <= set(m.ls(folder))
    assert (rows | steps) - set(m.ls("current/changes")) == {"query.sql"}
    assert [m.ls(step) for step in steps] == [["README"]] * 3
    assert {"changelog.tsv", "files.tsv", "plan.txt"} <= set(m.ls("where/id=1"))
    assert "changelog.csv" not in m.ls("current/where/id=1")
    assert not rows & set(m.ls("where/_change_type=DELETE"))
    file = f"current/files/{orders.current.data_files[0].name}"
    for folder in ("current/partitions/region=asia", file):
        assert (rows | steps) & set(m.ls(folder)) == {"rows.csv", "rows.jsonl"}
        assert m.text(f"{folder}/count.txt") == "2\n"
        assert m.text(f"{folder}/where/id>1/select/id/rows.csv") == "id\n5\n"


@pytest.mark.parametrize("folder", [".", "current/partitions/region=asia", "current/changes"])
def test_paths_in_files_tsv_lead_to_the_files(orders, mount, folder):
    m = mount(orders)
    (line,) = m.tsv(f"{folder}/where/id=5/files.tsv")
    stored = orders.current.data_files[0].path.read_bytes()
    assert m.read(f"{folder}/where/id=5/{line['path']}") == stored


def test_question_on_a_delete_file(make_table):
    table = make_table({"id": "int"})
    (file,) = table.append([(1,), (2,), (3,)]).added
    (deletes,) = table.commit([table.position_deletes({file: [0, 2]})]).added
    assert (
        cat(table, f"current/files/{deletes.name}/where/pos>0/select/pos/rows.csv") == b"pos\n2\n"
    )


def test_question_on_the_table_follows_commits(make_table, mount):
    table = make_table({"id": "int"})
    m = mount(table, "refresh=0.05")
    assert m.text("where/id>1/count.txt") == "0\n"
    table.append([(1,), (2,)])
    m.sh("cd 'where/id>1'; until [[ $(cat count.txt) == 1 ]]; do sleep 0.05; done")
    assert len(m.tsv("where/id>1/files.tsv")) == 1


@pytest.mark.parametrize("step", ["where", "select", "limit"])
def test_examples_in_readmes_work(orders, mount, step):
    m = mount(orders)
    examples = [line for line in m.text(f"{step}/README").splitlines() if line.startswith("  cat ")]
    assert len(examples) >= 2
    for example in examples:
        assert m.sh(example)


def test_looking_around_reads_no_data(orders, mount):
    m = mount(orders)
    m.sh("ls -lR where/id=99 limit/2 select/id; compgen -f where/id=99/r; [ -e limit/1/rows.csv ]")
    assert m.stats()["data_files_scanned"] == 0
