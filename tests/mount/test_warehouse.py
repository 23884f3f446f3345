"""A folder or a prefix with tables below it."""

import errno
import os
import shutil

import pytest

from support import cat, folders, refusal, run, wait_until
from support.samples import SIMPLE, numbered
from support.scripted import reply_with
from support.table import Table


class Warehouse:
    def __init__(self, folder, source, options=()):
        self.folder, self.source, self.options = folder, source, options

    def add(self, path, count=2):
        table = Table(self.folder / path, SIMPLE, location=f"{self.source}/{path}")
        table.append(numbered(0, count))
        return table


@pytest.fixture
def local(tmp_path):
    (tmp_path / "wh").mkdir()
    return Warehouse(tmp_path / "wh", str(tmp_path / "wh"))


@pytest.fixture(params=["local", "s3"])
def warehouse(request):
    if request.param == "local":
        return request.getfixturevalue("local")
    s3 = request.getfixturevalue("s3")
    return Warehouse(s3.buckets["lake"] / "wh", "s3://lake/wh", s3.options)


def names(mounted, path="."):
    return [name for name in mounted.folders(path) if name != ".icebergfs"]


def test_namespaces_nest_and_hold_tables(warehouse, mount):
    paths = ["top", "sales.db/orders", "sales.db/eu/de/orders", "sales.db/metadata/data"]
    tables = {path: warehouse.add(path, count) for count, path in enumerate(paths, 1)}
    warehouse.add(".trash/old")
    (warehouse.folder / "sales.db/notes.txt").write_text("no table")
    mounted = mount(warehouse.source, *warehouse.options)
    assert names(mounted) == ["sales.db", "top"]
    assert names(mounted, "sales.db") == ["eu", "metadata", "orders"]
    for path, table in tables.items():
        assert mounted.jsonl(f"{path}/rows.jsonl") == table.rows()
    for absent in ["nope", "sales.db/notes.txt", "sales.db/order", ".trash", "%2E%2E", "a%2Fb"]:
        mounted.fails(absent, code=errno.ENOENT)


def test_listing_loads_no_table(warehouse, mount):
    for number in range(12):
        warehouse.add(f"sales/t{number}")
    mounted = mount(warehouse.source, *warehouse.options)
    assert mounted.sh("ls -l sales | wc -l") == "15\n"
    assert mounted.stats()["metadata_files_parsed"] == 0
    assert mounted.cost(mounted.read, "sales/t7/rows.csv")["metadata_files_parsed"] == 1


def test_new_and_dropped_tables_show_on_refresh(warehouse, mount):
    old = warehouse.add("sales/old")
    mounted = mount(warehouse.source, *warehouse.options, "refresh=1")
    assert mounted.jsonl("sales/old/rows.jsonl") == old.rows()
    assert not (mounted / "sales/new").exists()
    new = warehouse.add("sales/new", 5)
    shutil.rmtree(old.path)
    wait_until(lambda: names(mounted, "sales") == ["new"])
    wait_until(lambda: (mounted / "sales/new").exists() and not (mounted / "sales/old").exists())
    assert mounted.jsonl("sales/new/rows.jsonl") == new.rows()


def test_a_broken_table_spoils_no_other(warehouse, mount):
    sound, broken = warehouse.add("sales/sound"), warehouse.add("sales/broken")
    broken.metadata_files[-1].write_text("{")
    mounted = mount(warehouse.source, *warehouse.options)
    assert names(mounted, "sales") == ["broken", "sound"]
    mounted.fails("sales/broken", broken.metadata_files[-1].name, action=mounted.ls)
    assert mounted.jsonl("sales/sound/rows.jsonl") == sound.rows()


def test_a_folder_without_tables_says_what_to_give(warehouse):
    (warehouse.folder / "photos/metadata").mkdir(parents=True)
    (warehouse.folder / "photos/metadata/index.json").write_text("{}")
    message = refusal(warehouse.source, "rows.csv", options=warehouse.options)
    assert warehouse.source in message
    assert "give a table's folder" in message


class TestRefusals:
    def test_a_table_with_closed_metadata_is_no_namespace(self, s3, orders, lake_table, mount):
        lake_table("sales/closed", numbered(0, 1))
        s3.inject(reply_with(403), "closed%2Fmetadata")
        mounted = mount("s3://lake", *s3.options)
        mounted.fails("sales/closed/rows.csv", "HTTP 403", code=errno.EACCES)
        assert names(mounted, "sales") == ["closed", "orders"]

    def test_a_namespace_needs_no_right_to_its_metadata(self, s3, orders, lake_table):
        lake_table("other")
        s3.inject(reply_with(403), "sales%2Fmetadata")
        assert folders("s3://lake", "sales", options=s3.options) == ["orders"]

    def test_closed_folders_are_not_said_to_hold_no_table(self, s3, orders):
        s3.inject(reply_with(403), "orders")
        assert "HTTP 403" in refusal("s3://lake", "x", options=s3.options)


def test_a_load_that_is_tried_again_looks_afresh(s3, orders, mount):
    mounted = mount("s3://lake", *s3.options, "http.retries=0", "refresh=0")
    s3.inject(reply_with(503), "version-hint")
    mounted.fails("sales/orders/rows.jsonl", "HTTP 503")
    s3.heal()
    orders.append(numbered(5, 6))
    assert mounted.jsonl("sales/orders/rows.jsonl") == orders.rows()


def test_a_namespace_that_has_gone_is_no_empty_folder(warehouse, mount):
    warehouse.add("sales/orders")
    mounted = mount(warehouse.source, *warehouse.options, "refresh=0")
    assert (mounted / "sales").is_dir()
    shutil.rmtree(warehouse.folder / "sales")
    mounted.fails("sales", code=errno.ENOENT, action=mounted.ls)


def test_an_idle_table_is_let_go_and_comes_back(local, mount):
    table = local.add("t")
    mounted = mount(local.source, "refresh=0.01")
    assert mounted.json("t/table.json")
    wait_until(lambda: mounted.stats()["table_versions"] == 0)
    table.append(numbered(2, 3))
    assert mounted.jsonl("t/rows.jsonl") == table.rows()


def test_the_nesting_of_namespaces_is_limited(local):
    local.add("t")
    (local.folder / ("n/" * 64)).mkdir(parents=True)
    assert folders(local.source, "n/" * 63) == ["n"]
    assert "past the limit of 63" in refusal(local.source, "n/" * 64)


def test_what_is_no_folder_is_absent(local, mount):
    local.add("t")
    os.mkfifo(local.folder / "pipe")
    mounted = mount(local.source)
    for absent in ["pipe", "t%00"]:
        mounted.fails(absent, code=errno.ENOENT)


def test_links_lead_on_but_not_in_circles(local, make_table, mount):
    outside = make_table(SIMPLE)
    outside.append(numbered(0, 4))
    local.add("a/t")
    (local.folder / "b").mkdir()
    for link, target in {"a/linked": outside, "a/up": "..", "a/b": "../b", "b/a": "../a"}.items():
        (local.folder / link).symlink_to(target)
    mounted = mount(local.source)
    assert names(mounted, "a") == ["b", "linked", "t"]
    assert names(mounted, "a/b") == []
    assert names(mounted, "b/a") == ["linked", "t"]
    assert mounted.jsonl("a/linked/rows.jsonl") == outside.rows()


def test_a_relative_source_or_a_file_uri(local):
    local.add("a/t", 1)
    for source in ["wh", "./wh/a/..", f"file://{local.source}", f"file:{local.source}/"]:
        assert cat(source, "a/t/rows.csv", cwd=local.folder.parent) == b"id,name\n0,name 0\n"


@pytest.mark.parametrize("scheme", ["oss", "hdfs", "oracle"])
def test_a_scheme_that_we_lack_is_named(scheme):
    done = run("--ls", f"{scheme}://user:hunter2@127.0.0.1/path")
    assert done.returncode == 1
    assert f"'{scheme}' is not supported" in done.stderr
    assert "hunter2" not in done.stderr
