"""key/, edits.tsv and edits.txt, by example."""

import errno
import os

import pytest

from support import bag, cat, edits, list_of, refusal, struct, tsv
from support.mounting import wait_until
from support.schema import described
from support.upserts import COLUMNS, stream

ROW_ID = 2147483540
ORDERS = {"id": "long", "status": "string", "ship": struct({"city": "string", "zip": "int"})}
OSLO, ROME = {"city": "Oslo", "zip": 1}, {"city": "Rome", "zip": 1}


def replace_rows(table, rows, **settings):
    return table.commit([table.data_file(rows)], table.current.data_files, **settings)


def identify(table, *ids):
    table.set_schema(table.schema | {"identifier-field-ids": list(ids)})


def lines(data):
    """The cells from `change` on."""
    return [" ".join(list(line.values())[-5:]).strip() for line in tsv(data)]


@pytest.fixture
def orders(make_table):
    table = make_table(ORDERS, file_format="avro")
    table.append([(1, "new", OSLO), (2, "new", OSLO), (3, "new", None)])
    replace_rows(table, [(1, "paid\tlate", ROME), (3, "new", None), (4, None, None)])
    return table


def test_an_update_is_a_line_for_each_cell(orders, mount):
    m, first, last = mount(orders), *orders.snapshots.values()
    assert m.text("current/changes/key/id/edits.tsv").splitlines() == [
        "change\tkey\tcolumn\told\tnew",
        "DELETE\t2\t\t\t",
        "UPDATE\t1\tstatus\tnew\tpaid\\tlate",
        "UPDATE\t1\tship.city\tOslo\tRome",
        "INSERT\t4\t\t\t",
    ]
    assert m.text("key/id/where/id=1/select/ship.city/edits.tsv").splitlines() == [
        "committed_at\tsnapshot_id\tchange\tkey\tcolumn\told\tnew",
        f"{first.time}\t{first.id}\tINSERT\t1\t\t\t",
        f"{last.time}\t{last.id}\tUPDATE\t1\tship.city\tOslo\tRome",
    ]
    assert m.text("log/main~1..main/key/id/edits.txt") == (
        "Key             id\nInserts         1\nDeletes         1\nUpdates         1\n"
        "  status        1\n  ship.city     1\nRepeated keys   0\n"
    )
    assert m.errors() == ""


def test_a_question_comes_before_the_pairing(orders):
    folder = "current/changes/key/id"
    assert lines(cat(orders, f"{folder}/where/status=new/edits.tsv")) == ["DELETE 1", "DELETE 2"]
    assert lines(cat(orders, f"{folder}/select/ship.zip/edits.tsv")) == ["DELETE 2", "INSERT 4"]


def test_rows_name_the_two_halves_of_an_update(orders, mount):
    m, folder = mount(orders), "current/changes/select/status/key/id"
    assert m.text(f"{folder}/rows.csv").splitlines() == [
        "_change_type,status,id",
        "DELETE,new,2",
        "UPDATE_BEFORE,new,1",
        "UPDATE_AFTER,paid\tlate,1",
        "INSERT,,4",
    ]
    after = f"{folder}/where/_change_type=UPDATE_AFTER"
    assert (m.text(f"{after}/count.txt"), len(m.tsv(f"{after}/files.tsv"))) == ("1\n", 2)
    assert "UPDATE_BEFORE" in m.text(f"{folder}/head.txt")
    assert "Key           id: long" in m.text(f"{folder}/plan.txt")
    assert m.read("key/id/select/status/trend.tsv") == m.read("select/status/trend.tsv")
    parquet = pytest.importorskip("pyarrow.parquet")
    with open(m / folder / "rows.parquet", "rb") as file:
        assert parquet.read_table(file).to_pylist() == m.jsonl(f"{folder}/rows.jsonl")


def test_identifier_fields_are_the_default_key(orders, mount):
    m = mount(orders, "refresh=0.05")
    for folder in (".", "where/id=1"):
        assert "edits.tsv" not in m.ls(folder)
        m.fails(f"{folder}/edits.tsv", "no identifier fields", "key/columns/", code=errno.ENOENT)
    identify(orders, 1)
    wait_until(lambda: "edits.tsv" in m.ls() and "edits.txt" in m.ls("where/id=1"))
    assert m.read("where/id=1/edits.tsv") == m.read("key/id/where/id=1/edits.tsv")
    assert "UPDATE" not in m.text("changelog.csv")
    assert "edits.tsv" not in m.ls("current/changes")  # under that snapshot's own schema
    replace_rows(orders, [(4, "new", None)])
    assert "UPDATE 4 status \\N new" in lines(cat(orders, "current/changes/edits.tsv"))
    assert "Key             status\n" in m.text("key/status/edits.txt")


def test_a_nested_identifier_field(orders):
    identify(orders, orders.schema["fields"][2]["type"]["fields"][1]["id"], 1)
    assert lines(cat(orders, "where/id=1,4/edits.tsv")) == [
        "INSERT 1,1",
        "UPDATE 1,1 status new paid\\tlate",
        "UPDATE 1,1 ship.city Oslo Rome",
        "INSERT ,4",
    ]
    assert cat(orders, "key/ship.zip/rows.tsv") == cat(orders, "rows.tsv")


@pytest.mark.parametrize("field_id", [99, 3, None])
def test_an_identifier_that_is_no_column(make_table, field_id):
    table = make_table({"id": "long", "tags": list_of("int")})
    identify(table, field_id)
    assert "identifier-field-ids names a field that is absent" in refusal(table, "edits.tsv")


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("key/statis", "there is no column 'statis'; the nearest is 'status'"),
        ("key/id status", "a comma"),
        ("key/id,", "a column"),
        ("key/_row_id", "there is no column '_row_id'"),
        ("key/_change_type", "cannot be in a key"),
        ("key/id/key/status", "only one key"),
        ("where/_change_type=UPDATE_AFTER", "unless key/columns/ comes before"),
        ("key/id/where/_change_type=UPDATE", "update_before or update_after"),
    ],
)
def test_a_wrong_key_has_a_reason(orders, mount, path, reason):
    mount(orders).fails(f"{path}/changelog.csv", reason, code=errno.EINVAL)


def test_where_there_are_no_edits(orders, mount):
    m = mount(orders)
    assert "key" not in m.ls("current") + m.ls("stored") + m.ls("current/where/id=1")
    assert "key" not in m.ls("key/id")
    for step in ("limit/1", "where/_change_type=DELETE"):
        assert "edits.tsv" not in m.ls(f"key/id/{step}")
        m.fails(f"key/id/{step}/edits.tsv", "no edits under a limit", code=errno.ENOENT)


def test_the_readme_s_examples_work(orders, mount):
    m = mount(orders)
    for folder in (".", "current/changes", "log/main"):
        examples = [line for line in m.text(f"{folder}/key/README").split("\n") if "  cat" in line]
        assert ["update" in m.sh(f"cd {folder};{line}").lower() for line in examples] == [True] * 3


def test_a_key_that_repeats_is_not_paired(orders):
    assert lines(cat(orders, "current/changes/key/ship.zip/edits.tsv")) == [
        "DELETE 1",
        "DELETE 1",
        "INSERT 1",
        "INSERT \\N",
    ]
    text = cat(orders, "current/changes/key/ship.zip/edits.txt").decode()
    assert edits.read_counts(text) == {"Inserts": 2, "Deletes": 2, "Repeated keys": 1}
    assert "cannot be paired" in text


def test_a_key_of_several_columns_is_csv(make_table):
    table = make_table({"a": "string", "b": "int"})
    table.append([("x,y", 1), ('"', None), ("", 2), (None, None), ("=1", 3), ("l\nm", -4)])
    keys = ['"x,y",1', '"""",', '"",2', ",", "=1,3", '"l\\nm",-4']
    assert [line["key"] for line in tsv(cat(table, "key/a,b/edits.tsv"))] == keys
    guarded = tsv(cat(table, "key/b,a/where/b=3,-4/edits.tsv", options=["csv=spreadsheet"]))
    assert [line["key"] for line in guarded] == ["3,'=1", '\'-4,"l\\nm"']


def test_an_update_that_text_hides_still_has_a_line(orders):
    replace_rows(orders, [(3, "new", {"city": None, "zip": None})])
    assert lines(cat(orders, "current/changes/where/id=3/key/id/edits.tsv")) == ["UPDATE 3"]


def test_row_ids_are_a_key(make_table):
    table = make_table({"n": "int"}, version=3)
    first = table.append([(7,), (7,), (7,)])
    lineage = struct(_row_id=described("long", id=ROW_ID))
    schema = {"type": "struct", "fields": table.schema["fields"] + lineage["fields"]}
    rows = [{1: 7, ROW_ID: 0}, {1: 8, ROW_ID: 2}, {1: 7}]
    table.commit([table.write_file("data", schema, rows, (), {})], first.added)
    edited = cat(table, "current/changes/key/_row_id/edits.tsv")
    assert lines(edited) == ["DELETE 1", "UPDATE 2 n 7 8", "INSERT 5"]


def test_rows_without_ids_are_not_the_same_row(make_table):
    table = make_table({"n": "int"})
    table.append([(1,)])
    replace_rows(table, [(2,)])
    table.publish(format_version=3, next_row_id=0)
    folder = "current/changes/key/_row_id"
    assert lines(cat(table, f"{folder}/edits.tsv")) == ["DELETE \\N", "INSERT \\N"]
    assert cat(table, f"{folder}/rows.csv") == b"_change_type,n,_row_id\nDELETE,1,\nINSERT,2,\n"


@pytest.mark.parametrize(
    ("gap_ms", "expected"),
    [
        (60_000, ["DELETE 3", "UPDATE 1 status new paid"]),
        (60_001, ["DELETE 1", "DELETE 2", "DELETE 3", "INSERT 1", "INSERT 2"]),
    ],
)
def test_an_overwrite_in_two_commits(make_table, gap_ms, expected):
    table = make_table({"id": "int", "status": "string"})
    table.commit(remove=table.append([(1, "new"), (2, "new"), (3, "new")]).added)
    table.commit([table.data_file([(1, "paid"), (2, "new")])], at_ms=table.now_ms + gap_ms)
    assert lines(cat(table, "log/main~2..main/key/id/edits.tsv")) == expected
    assert b"UPDATE" not in cat(table, "key/id/changelog.csv")


def test_what_pyiceberg_writes(tmp_path, mount):
    pyarrow = pytest.importorskip("pyarrow")
    sql = pytest.importorskip("pyiceberg.catalog.sql")
    catalog = sql.SqlCatalog("test", uri=f"sqlite:///{tmp_path}/db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("n")
    schema = pyarrow.schema([pyarrow.field("id", "int64", False), ("status", "string")])
    table = catalog.create_table("n.t", schema)
    with table.update_schema() as update:
        update.set_identifier_fields("id")

    def rows(**statuses):
        pairs = [(n, status) for status, ids in statuses.items() for n in ids]
        return pyarrow.table(list(zip(*pairs, strict=True)), schema=schema)

    table.append(rows(new=[1, 2, 3]))
    table.upsert(rows(paid=[1], new=[2, 4]))
    table.overwrite(rows(sent=[1], new=[2, 4, 5]))
    table.overwrite(rows(lost=[5]), "id >= 4")
    m = mount(table.location())
    assert lines(m.read("edits.tsv")) == [
        *("INSERT 1", "INSERT 2", "INSERT 3"),
        *("UPDATE 1 status new paid", "INSERT 4"),
        *("DELETE 3", "UPDATE 1 status paid sent", "INSERT 5"),
        *("DELETE 4", "UPDATE 5 status new lost"),
    ]
    for line, snapshot in zip(m.tsv("select/id/trend.tsv"), table.snapshots(), strict=True):
        ids = table.scan(snapshot_id=snapshot.snapshot_id).to_arrow()["id"].to_pylist()
        assert (int(line["rows"]), int(line["id_sum"] or 0)) == (len(ids), sum(ids))
    found = m.jsonl("stored/where/_live=true/select/id,status/rows.jsonl")
    assert bag(found) == bag(table.scan().to_arrow().to_pylist())


def test_one_key_costs_the_files_that_may_hold_it(make_table, mount):
    m = mount(stream(make_table(COLUMNS), commits=30, new_keys=10))
    cost = m.cost(m.read, "where/id=155/key/id/edits.tsv")
    assert (cost["data_files_scanned"], cost["bytes_spilled"]) == (1, 0)


def test_a_key_over_deletes_that_are_read_in_batches(make_table, mount):
    table = make_table(COLUMNS)
    table.append([(n, 0, "") for n in range(2000)])
    table.commit([table.equality_deletes(["id"], [(n,) for n in range(1, 2000)])])
    table.expire(table.current.parent)
    rows = mount(table, "memory=32K").jsonl("key/id/changelog.jsonl")
    assert [(row["_change_type"], row["id"]) for row in rows] == [("INSERT", 0)]


def test_many_edits_spill_and_can_be_read_from_anywhere(make_table, mount):
    table, count = make_table({"id": "int", "note": "string"}), 20_000
    table.append([(n, "a" * 100) for n in range(count)])
    table.commit(remove=table.current.added)
    file = table.data_file([(n, "b" * 100) for n in reversed(range(count))])
    table.commit([file], at_ms=table.now_ms + 1)
    m = mount(table, "memory=1M")
    text = m.read("key/id/edits.tsv")
    assert m.stats()["bytes_spilled"] > 2 * 100 * count
    updates = [f"UPDATE {n} note {'a' * 100} {'b' * 100}" for n in reversed(range(count))]
    assert lines(text)[count:] == updates
    with open(mount(table) / "key/id/edits.tsv", "rb", buffering=0) as file:
        for offset in range(len(text) - 999, 0, -1_700_000):
            assert os.pread(file.fileno(), 999, offset) == text[offset : offset + 999]
