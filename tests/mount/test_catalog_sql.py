"""SQL catalogs in SQLite."""

import errno
import shutil
import sqlite3
import threading

import pytest

from support import Table, cat, folders, jsonl, refusal, wait_until
from support.samples import SIMPLE, numbered
from support.sql_catalog import Database


@pytest.fixture
def table(make_table):
    table = make_table(SIMPLE)
    table.append(numbered(0, 2))
    table.append(numbered(2, 5))
    return table


@pytest.fixture
def database(tmp_path, table, home):
    database = Database(tmp_path / "catalog.db")
    database.point("sales", "orders", table)
    return database


def test_namespaces_nest_by_their_dots(database, table, mount):
    database.point("sales.eu.de", "a.b", table)
    database.point("sales_eu", "other", table)
    database.run("INSERT INTO iceberg_namespace_properties VALUES ('main', 'sales.new', 'e', 't')")
    mounted = mount(database.uri)
    assert mounted.folders("sales") == ["eu", "new", "orders"]
    assert mounted.folders("sales/eu") == ["de"]
    assert mounted.folders("sales/new") == []
    assert mounted.stats()["metadata_files_parsed"] == 0
    assert mounted.jsonl("sales/eu/de/a.b/rows.jsonl") == table.rows()
    for absent in ["sale", "sales.eu", "sales/e_", "sales/other", "' OR ''='"]:
        mounted.fails(absent, code=errno.ENOENT)


def test_the_pointer_wins_and_is_followed(database, table, mount):
    database.point("sales", "orders", table, version=-2)
    mounted = mount(database.uri, "refresh=1")
    assert len(mounted.jsonl("sales/orders/rows.jsonl")) == 2
    database.point("sales", "orders", table)
    wait_until(lambda: mounted.jsonl("sales/orders/rows.jsonl") == table.rows())
    assert mounted.stats()["metadata_files_parsed"] == 2
    database.run("UPDATE iceberg_tables SET table_name = 'renamed'")
    wait_until(lambda: mounted.folders("sales") == ["renamed"])
    wait_until(lambda: not (mounted / "sales/orders").exists())


def test_what_has_gone_is_no_empty_folder(database, mount):
    mounted = mount(database.uri, "refresh=0")
    mounted.sh("test -d sales/orders")  # which loads no table
    database.run("DELETE FROM iceberg_tables")
    for path in ["sales/orders", "sales"]:
        mounted.fails(path, code=errno.ENOENT, action=mounted.ls)


def test_a_writer_s_lock_is_waited_for(database, mount):
    mounted = mount(database.uri)
    writer = sqlite3.connect(database.path, isolation_level=None, check_same_thread=False)
    writer.execute("BEGIN EXCLUSIVE")
    threading.Timer(0.2, writer.close).start()
    assert mounted.folders("sales") == ["orders"]


def test_ways_to_spell_the_path(database):
    before = database.path.read_bytes()
    path = database.path
    for uri in ["sqlite:///catalog.db", f"sqlite://{path}", f"jdbc:sqlite:{path}?mode=rw"]:
        assert folders(uri, "sales", cwd=path.parent) == ["orders"]
    assert path.read_bytes() == before


def test_more_ways_to_name_the_file(database, table, tmp_path):
    (tmp_path / "my lake").mkdir()
    path = shutil.copy(database.path, tmp_path / "my lake/c.db")
    escaped = str(path).replace(" ", "%20")
    uris = ["sqlite:///my%20lake/c.db", "sqlite+pysqlite:///my lake/c.db", "my lake/c.db", path]
    uris += [
        "sqlite:///file:my%20lake/c.db?uri=true",
        f"sqlite:///file://{escaped}?mode=ro&uri=true",
    ]
    for uri in uris:
        assert folders(uri, "sales", cwd=tmp_path) == ["orders"]


def test_several_catalogs_in_one_database(database, table):
    database.point("sales", "returns", table, catalog="second")
    assert "main, second" in refusal(database.uri, "x")
    assert "'third'" in refusal(database.uri, "x", options=["sql.catalog-name=third"])
    assert folders(database.uri, "sales", options=["sql.catalog-name=second"]) == ["returns"]
    env = {"PYICEBERG_CATALOG__MAIN__URI": database.uri}
    assert folders("catalog:main", "sales", env=env) == ["orders"]


def test_a_copied_warehouse_can_be_remapped(database, table, tmp_path):
    shutil.move(table.path, tmp_path / "copy")
    assert "missing" in refusal(database.uri, "sales/orders/rows.csv")
    options = [f"remap={table.path.parent}=/other", f"remap={table.path}={tmp_path}/copy"]
    assert jsonl(cat(database.uri, "sales/orders/rows.jsonl", options=options)) == table.rows()


def test_relative_locations_start_from_the_working_folder(database, tmp_path):
    table = Table(tmp_path / "wh/t", SIMPLE, location="file://wh/t")
    table.append(numbered(0, 3))
    database.point("sales", "t", table)
    assert jsonl(cat(database.uri, "sales/t/rows.jsonl", cwd=tmp_path)) == table.rows()


def test_tables_in_s3_need_a_word_about_s3(database, s3, orders):
    database.point("sales", "orders", orders)
    path = "sales/orders/rows.jsonl"
    assert "s3." in refusal(database.uri, path, env={"AWS_ENDPOINT_URL": s3.url})
    assert not s3.requests
    assert jsonl(cat(database.uri, path, options=s3.options)) == orders.rows()


def test_what_is_no_catalog(database, tmp_path):
    assert "no such file" in refusal(f"sqlite:///{tmp_path}/absent.db", "x")
    assert not (tmp_path / "absent.db").exists()
    assert "not a regular file" in refusal(f"sqlite:///{tmp_path}", "x")
    database.run("DROP TABLE iceberg_tables")
    assert "no such table: iceberg_tables" in refusal(database.uri, "x")
    database.path.write_text("not a database, but long enough to be taken for one" * 9)
    assert "not a database" in refusal(database.uri, "x")


def test_the_last_remap_of_a_folder_serves_metadata_and_data_alike(make_table, tmp_path):
    table = make_table(SIMPLE, location="/gone/t")
    table.append(numbered(0, 3))
    database = Database(tmp_path / "remapped.db")
    database.point("db", "t", table)
    options = ["remap=/gone/t=/wrong", f"remap=/gone/t={table.path}"]
    assert jsonl(cat(database.uri, "db/t/rows.jsonl", options=options)) == table.rows()
