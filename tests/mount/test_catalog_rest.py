"""REST catalogs: configuration, names, paging, refresh and faults."""

import errno
import os

import pytest

from support import cat, folders, jsonl, refusal, run, wait_until
from support.mounting import option_arguments
from support.samples import numbered
from support.scripted import mishap, reply_with
from support.scripted_fixtures import IMPATIENT
from support.scripted_rest import as_json, rest_error
from support.servers import closed_port

ROWS = "sales/orders/rows.jsonl"
LOADS = "/tables/orders$"


def test_a_named_table_is_loaded_without_listing(rest, s3, orders):
    assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()
    assert rest.seen(r"/tables\?|parent=") == []
    assert s3.seen("metadata.json|list-type") == []


def test_listing_loads_no_table(rest, s3, orders, mount):
    rest.tables |= {("sales", f"t{n}"): orders for n in range(5)}
    assert mount(rest.url, *s3.options).sh("ls -l sales | wc -l") == "9\n"
    assert rest.seen("/tables/") == []


@pytest.mark.parametrize(
    ("default", "given", "override", "used"),
    [("d", None, None, "d"), ("d", "u", None, "u"), ("d", "u", "a%7Cb/c:d", "a%7Cb/c:d")],
)
def test_defaults_then_the_user_then_overrides(rest, s3, default, given, override, used):
    rest.config = {"defaults": {"prefix": default}, "overrides": {"prefix": override}}
    rest.root = f"/v1/{used}/"
    options = s3.options + [f"prefix={given}"] * bool(given)
    assert folders(rest.url, "sales", options=options) == ["orders"]


def test_the_warehouse_is_passed_and_the_uri_can_move(rest, s3):
    rest.warehouse, rest.root = "s3://lake/a b&c", "/moved/v1/"
    rest.config["overrides"]["uri"] = f"{rest.url}/moved/"
    options = [*s3.options, f"warehouse={rest.warehouse}"]
    assert folders(f"{rest.url}/api/", "sales", options=options) == ["orders"]
    assert rest.requests[0].path == "/api/v1/config"


@pytest.mark.parametrize("heeds_parent", [True, False])
@pytest.mark.parametrize(("separator", "stated"), [("\x1f", None), (".", "%2E")])
def test_nested_namespaces(rest, s3, orders, mount, separator, stated, heeds_parent):
    rest.separator, rest.heeds_parent = separator, heeds_parent
    rest.config["overrides"]["namespace-separator"] = stated
    rest.tables[("sales", "e u", "d/e", "größe?")] = orders
    rest.empty_namespaces.add(("sales", "empty"))
    mounted = mount(rest.url, *s3.options)
    assert mounted.folders("sales") == ["e u", "empty", "orders"]
    assert mounted.folders("sales/empty") == []
    assert mounted.folders("sales/e u") == ["d%2Fe"]
    assert mounted.folders("sales/e u/d%2Fe") == ["größe?"]
    assert mounted.jsonl("sales/e u/d%2Fe/größe?/rows.jsonl") == orders.rows()
    for absent in ["nope", "sales/nope", "sales/%2E%2E", f"sales{separator}empty"]:
        mounted.fails(absent, code=errno.ENOENT)


def test_a_catalog_without_nesting(rest, s3, mount):
    rest.inject(lambda *_: rest_error(400, "BadRequestException", "flat"), "parent=|%1F")
    mounted = mount(rest.url, *s3.options)
    assert mounted.folders("sales") == ["orders"]
    mounted.fails("sales/nope", code=errno.ENOENT)


@pytest.mark.parametrize("match", ["/sales$", LOADS, "/tables"])
def test_a_bad_request_is_no_proof_of_absence(rest, s3, match):
    rest.inject(lambda *_: rest_error(400, "BadRequestException", "no dots"), r"/\.git$")
    assert "no such file" in refusal(rest.url, "sales/.git", options=s3.options)
    rest.inject(lambda *_: rest_error(400, "BadRequestException", "out of order"), match)
    assert "out of order" in refusal(rest.url, ROWS, options=s3.options)


def test_a_namespace_known_only_by_its_children(rest, s3, orders):
    rest.tables[("a", "b", "t")] = orders
    rest.inject(lambda *_: rest_error(404, "NoSuchNamespaceException", ""), "/a$|/a/tables")
    assert folders(rest.url, "a", options=s3.options) == ["b"]


def test_pages_are_followed(rest, s3, orders):
    rest.page_size = 2
    rest.tables |= {("sales", f"t{n}"): orders for n in range(6)}
    rest.empty_namespaces = {("sales", f"n{n}") for n in range(5)}
    assert len(folders(rest.url, "sales", options=s3.options)) == 1 + 6 + 5
    assert len(rest.seen("pageToken=at")) == 3 + 2


def test_head_is_used_where_it_is_offered(rest, s3, orders):
    rest.config["endpoints"] = ["HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}"]
    assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()
    assert [request.method for request in rest.seen(LOADS)] == ["HEAD", "GET"]


@pytest.mark.parametrize("sends_etags", [True, False])
def test_refresh_parses_only_what_is_new(rest, s3, orders, mount, sends_etags):
    def look():
        return mounted.jsonl(ROWS)

    rest.sends_etags = sends_etags
    mounted = mount(rest.url, *s3.options, "refresh=1")
    assert look() == orders.rows()
    loads = len(rest.seen(LOADS))
    wait_until(lambda: look() and any(request.status for request in rest.seen(LOADS)[loads:]))
    orders.append(numbered(5, 6))
    wait_until(lambda: look() == orders.rows())
    assert mounted.stats()["metadata_files_parsed"] == 2
    assert any(request.status == 304 for request in rest.requests) == sends_etags


def test_an_outage_keeps_the_table_and_a_drop_removes_it(rest, s3, orders, mount):
    mounted = mount(rest.url, *s3.options, *IMPATIENT, "refresh=1")
    assert mounted.jsonl(ROWS) == orders.rows()
    rest.inject(reply_with(503), LOADS)
    wait_until(lambda: mounted.jsonl(ROWS) == orders.rows() and "HTTP 503" in mounted.errors())
    rest.heal()
    rest.empty_namespaces.add(("sales",))
    rest.tables.clear()
    wait_until(lambda: not os.path.exists(mounted / "sales/orders"))


@pytest.mark.parametrize(
    "fault", [reply_with(503), reply_with(429), *map(mishap, ["reset", "cut"])]
)
def test_a_passing_fault_is_ridden_out(rest, s3, orders, fault):
    injections = [rest.inject(fault, match, times=2) for match in ("config", "sales$", LOADS)]
    assert jsonl(cat(rest.url, ROWS, options=s3.options + IMPATIENT)) == orders.rows()
    assert [injection.times for injection in injections] == [0, 0, 0]


@pytest.mark.parametrize(
    ("match", "fault", "words"),
    [
        (r"/tables\?", reply_with(500), "HTTP 500"),
        ("parent=", reply_with(500), "HTTP 500"),
        ("parent=", reply_with(404, b"<html>No such site</html>"), "HTTP 404"),
        ("parent=", lambda *_: as_json({"namespaces": ["a"]}), "not a list"),
        ("parent=", lambda *_: as_json({"namespaces": [["sales", 7]]}), "not text"),
        ("parent=", lambda *_: as_json({"namespaces": [["sales", "a\0b"]]}), "NUL"),
        ("pageToken=at", reply_with(404), "HTTP 404"),
        (r"/tables\?", reply_with(200, b'{"identifiers": [{"name": "a"}'), "not a JSON object"),
        (r"/tables\?", reply_with(200, b'{"identifiers": [7]}'), "no name"),
        (r"/tables\?", reply_with(200, b'{"error": {}}'), "not a listing"),
        (r"/tables\?", lambda *_: as_json({"next-page-token": "again"}), "never end"),
    ],
)
def test_a_failed_listing_is_no_empty_folder(rest, s3, orders, mount, match, fault, words):
    rest.page_size, rest.tables["sales", "returns"] = 1, orders
    mounted = mount(rest.url, *s3.options, *IMPATIENT)
    rest.inject(fault, match)
    mounted.fails("sales", words, action=mounted.ls)
    rest.heal()
    assert mounted.folders("sales") == ["orders", "returns"]


def test_a_table_that_is_forbidden_or_garbled(rest, s3, mount):
    mounted = mount(rest.url, *s3.options)
    rest.inject(lambda *_: rest_error(403, "ForbiddenException", "not yours"), LOADS)
    mounted.fails(ROWS, "not yours", code=errno.EACCES)
    rest.heal()
    rest.inject(reply_with(200, b"{}"), LOADS)
    mounted.fails(ROWS, "metadata-location")
    rest.heal()
    rest.inject(lambda *_: as_json({"metadata-location": ""}), LOADS)
    mounted.fails(ROWS, "names no metadata file")


def test_a_table_made_again_under_the_same_file_names(rest, s3, orders, lake_table, mount):
    rest.sends_etags = False
    mounted = mount(rest.url, *s3.options, "refresh=0.1")
    assert mounted.jsonl(ROWS) == orders.rows()
    again = lake_table("sales/orders", numbered(10, 11), numbered(11, 12), seed=1)
    assert again.metadata_files == orders.metadata_files
    wait_until(lambda: again.metadata["table-uuid"] in mounted.text("sales/orders/table.json"))
    assert mounted.jsonl(ROWS) == again.rows()


def test_a_namespace_that_has_gone_is_no_empty_folder(rest, s3, mount):
    mounted = mount(rest.url, *s3.options, "refresh=0")
    assert (mounted / "sales").is_dir()
    rest.tables.clear()
    mounted.fails("sales", code=errno.ENOENT, action=mounted.ls)
    rest.inject(reply_with(404))
    mounted.fails(".", "listing namespaces", action=mounted.ls)


@pytest.mark.parametrize(
    ("overall", "own", "refused"),
    [(None, "server", True), ("SERVER", None, True), ("server", "client", False)],
)
def test_scans_that_the_server_wants_to_plan(rest, s3, overall, own, refused):
    rest.config["overrides"]["scan-planning-mode"] = overall
    rest.extras = lambda: {"config": {"scan-planning-mode": own}}
    done = run("--cat", rest.url, ROWS, *option_arguments(s3.options))
    assert (done.returncode, "scan-planning-mode=server" in done.stderr) == (refused, refused)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("header.A B=c", "no name for a header"),
        ("rest.sigv4-enabled=true", "signing needs a region"),
        ("credential=a:b,oauth2-server-uri=ftp://127.0.0.1", "starts with http"),
        ("credential=a:b", "no access_token"),
    ],
)
def test_a_bad_setting(rest, s3, option, words):
    rest.inject(reply_with(200, b"{}"), "oauth")
    assert words in refusal(rest.url, ROWS, options=[f"s3.endpoint={s3.url}", option])


def test_tables_can_be_named_without_the_right_to_list(rest, s3, orders):
    rest.inject(lambda *_: rest_error(403, "ForbiddenException", ""), "pageToken")
    assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()


def test_failures_at_mount_name_their_cause(rest, s3):
    options = s3.options + IMPATIENT
    with closed_port() as url:
        assert "connect" in refusal(url, ROWS, options=options)
    assert "prefix" in refusal(rest.url, ROWS, options=[*options, "prefix=wrong"])
    rest.config["defaults"]["namespace-separator"] = "/"
    assert "namespace-separator is not" in refusal(rest.url, ROWS, options=options)
    rest.warehouse = "right"
    message = refusal(rest.url, ROWS, options=[*options, "warehouse=wrong"])
    assert "warehouse 'wrong'" in message
    assert "NoSuchWarehouseException" in message
    rest.inject(reply_with(200, b"<html>"))
    assert "/v1/config: the reply is not a JSON object" in refusal(rest.url, ROWS, options=options)


def test_a_loaded_table_outlasts_an_outage_of_the_catalog(rest, s3, orders, mount):
    m = mount(rest.url, *s3.options, "refresh=0.05", "http.retries=0")
    assert m.jsonl(ROWS) == orders.rows()
    rest.inject(reply_with(503))
    for _ in range(3):
        failures = len(rest.seen(LOADS))
        wait_until(lambda before=failures: len(rest.seen(LOADS)) > before + 15)
        assert m.jsonl(ROWS) == orders.rows()
    assert "503" in m.errors()
