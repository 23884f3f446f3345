"""Views, in a REST catalog and in a SQL one."""

import pytest

from support import cat, folders, refusal
from support.sql_catalog import Database
from support.views import QUERY, VIEW_SQL, view_metadata, write_view

LIST_VIEWS = "GET /v1/{prefix}/namespaces/{namespace}/views"


@pytest.fixture
def rest(rest):
    rest.config["endpoints"] = [LIST_VIEWS]
    rest.views["sales", "recent"] = view_metadata()
    return rest


def test_a_view_is_a_folder_of_two_files(rest, mount):
    mounted = mount(rest.url)
    assert mounted.text("sales/recent/view.sql") == VIEW_SQL
    assert mounted.json("sales/recent/view.json") == view_metadata()
    assert mounted.folders("sales") == ["orders", "recent"]
    before = len(rest.requests)
    assert mounted.sh("ls -l sales/recent | grep -o 'view.*'") == "view.json\nview.sql\n"
    assert not [request for request in rest.requests[before:] if "/views/" in request.target]
    assert [line["table"] for line in mounted.tsv("tables.tsv")] == ["sales/orders"]
    rest.views["sales", "recent"] = view_metadata(trino="SELECT 2")
    assert mounted.sh("tail -n 1 sales/recent/view.sql") == "SELECT 2\n"
    rest.views.clear()
    mounted.fails("sales/recent/view.sql", "no such view")


def test_a_catalog_is_asked_for_views_only_if_it_has_them(rest):
    rest.config["endpoints"] = []
    assert folders(rest.url, "sales") == ["orders"]
    assert "no such file" in refusal(rest.url, "sales/recent/view.sql")
    assert not rest.seen("views")
    assert "recent" in folders(rest.url, "sales", options=["view-endpoints-supported=true"])


def test_a_table_or_a_namespace_hides_a_view(rest, mount):
    rest.views["sales", "orders"] = view_metadata()
    rest.empty_namespaces.add(("sales", "recent"))
    for listed in (False, True):
        mounted = mount(rest.url)
        assert not listed or mounted.folders("sales") == ["orders", "recent"]
        assert "schema.txt" in mounted.ls("sales/orders")
        assert mounted.ls("sales/recent") == ["README", "tables.tsv"]


def test_each_dialect_is_shown_and_stays_text(rest):
    queries = {"a\nDROP": "SELECT 'größe\x1b[2J'\r\n\tFROM t\n", "trino": QUERY}
    view = rest.views["sales", "recent"] = view_metadata(**queries)
    del view["versions"][1]["default-catalog"]
    assert cat(rest.url, "sales/recent/view.sql").decode() == (
        "-- dialect: a\\nDROP; default namespace: sales\nSELECT 'größe\\x1b[2J'\n\tFROM t\n\n"
        f"-- dialect: trino; default namespace: sales\n{QUERY}\n"
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format-version": 2}, "format version 2 are not supported"),
        ({"current-version-id": None}, "current-version-id is missing"),
        ({"current-version-id": 9}, "9, is not among"),
        ({"versions": [{"version-id": 2, "representations": [{"type": "x"}]}]}, "has no SQL"),
    ],
)
def test_a_view_that_cannot_be_shown(rest, change, words):
    rest.views["sales", "recent"] |= change
    assert words in refusal(rest.url, "sales/recent/view.sql")


def test_in_a_sql_catalog_it_is_read_from_its_file(tmp_path, home):
    database, path = Database(tmp_path / "catalog.db"), write_view(tmp_path)
    database.run("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type")
    database.run("INSERT INTO iceberg_tables VALUES ('main', 'a', 'v', ?, NULL, 'VIEW')", str(path))
    assert cat(database.uri, "a/v/view.sql").decode() == VIEW_SQL
    path.write_text("{")
    assert "not a JSON object" in refusal(database.uri, "a/v/view.json")
    path.unlink()
    assert str(path) in refusal(database.uri, "a/v/view.json")
