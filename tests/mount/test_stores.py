"""What Google Cloud Storage and Azure have in common with S3, and where each differs."""

import errno
import os
import random
import re
from pathlib import Path

import pytest

from support import Table, cat, folders, jsonl, refusal, run, tsv, wait_until
from support.samples import SIMPLE, numbered
from support.scripted import as_options, mishap, reply_with, without_header
from support.scripted_azure import ACCOUNT, HOST, ScriptedAzure, azure_error
from support.scripted_fixtures import IMPATIENT
from support.scripted_gcs import ScriptedGcs
from support.scripted_rest import ScriptedRest

MIB = 1 << 20
ROWS = "sales/orders/rows.jsonl"
LISTING = "comp=list|/o\\?"
only_azure = pytest.mark.parametrize("store", [ScriptedAzure], indirect=True)
only_google = pytest.mark.parametrize("store", [ScriptedGcs], indirect=True)


@pytest.fixture(params=[ScriptedGcs, ScriptedAzure])
def store(request, serve, tmp_path):
    (tmp_path / "lake").mkdir()
    return serve(request.param({"lake": tmp_path / "lake"}))


def table_in(store, key, *commits, root=None):
    table = Table(store.buckets["lake"] / key, SIMPLE, location=f"{root or store.root}/{key}")
    for rows in commits:
        table.append(rows)
    return table


@pytest.fixture
def orders(store):
    return table_in(store, "sales/orders", numbered(0, 3), numbered(3, 5))


def rows(store, source, path="rows.jsonl"):
    return jsonl(cat(source, path, options=store.options + IMPATIENT))


def keys_of(request):
    return request.query.get("sig") or request.headers["authorization"]


def make_old(folder):
    for path in folder.rglob("*"):
        os.utime(path, (1e9, 1e9))


def test_a_table_a_metadata_file_and_a_warehouse(store, orders):
    store.page_size = 2
    assert rows(store, f"{orders.location}/") == orders.rows()
    assert len(rows(store, orders.location_of(orders.metadata_files[-2]))) == 3
    assert rows(store, store.root, ROWS) == orders.rows()
    assert folders(store.root, "sales", options=store.options) == ["orders"]
    assert "does not exist" in refusal(
        store.root.replace("lake", "pond"), "rows.csv", options=store.options
    )


@pytest.mark.parametrize(
    ("store", "root"),
    [
        (ScriptedGcs, "gcs://lake"),
        (ScriptedAzure, f"abfs://lake@{HOST}"),
        (ScriptedAzure, f"wasbs://lake@{ACCOUNT}.blob.core.windows.net"),
    ],
    indirect=["store"],
)
def test_other_spellings_name_the_same_files(store, root):
    table = table_in(store, "t", numbered(0, 2), root=root)
    (table.path / "data/orphan").touch()
    make_old(table.path)
    assert rows(store, table.location) == table.rows()
    unreferenced = tsv(cat(f"{store.root}/t", "health/unreferenced.tsv", options=store.options))
    assert [row["path"] for row in unreferenced] == [f"{store.root}/t/data/orphan"]
    assert b'"moved": false' in cat(f"{store.root}/t", "table.json", options=store.options)


@pytest.mark.parametrize("name", ["a b+c%2F", "größe&a=b?c#d", "<'\">\x01"])
def test_a_key_is_encoded_once_and_never_decoded(store, name):
    table = table_in(store, f"odd {name}", numbered(0, 2))
    assert rows(store, table.location) == table.rows()
    assert tsv(cat(table.location, "health/missing.tsv", options=store.options)) == []


def test_a_commit_shows_on_refresh(store, orders, mount):
    mounted = mount(orders.location, *store.options, "refresh=1")
    orders.append(numbered(5, 9))
    wait_until(lambda: mounted.jsonl("rows.jsonl") == orders.rows())


@pytest.mark.parametrize(("count", "requests"), [(3, 1), (30_000, 2)])
def test_a_footer_takes_one_request(store, count, requests):
    table = table_in(store, "t")
    table.append(numbered(0, count), group_rows=count)
    assert rows(store, table.location) == table.rows()
    assert len(store.seen(r"\.parquet")) == requests


@pytest.mark.parametrize("count", [3, 30_000])
@pytest.mark.parametrize("factor", [0, 0.5, 0.9999, 1.0001, 1000])
@only_azure
def test_a_wrong_recorded_size_costs_only_requests(store, count, factor):
    table = table_in(store, "t")
    file = table.data_file(numbered(0, count))
    file.record["file_size_in_bytes"] = int(file.path.stat().st_size * factor)
    table.commit([file])
    assert rows(store, table.location) == table.rows()


def test_raw_files_are_read_ahead_and_held_to_one_version(store, mount):
    table, content = table_in(store, "t"), random.Random(1).randbytes(20 * MIB + 1)
    for name, body in {"big": content, "changes": content[: 2 * MIB], "empty": b""}.items():
        (table.path / f"data/{name}.orc").write_bytes(body)
        table.add_file(table.path / f"data/{name}.orc", 1)
    mounted = mount(table.location, *store.options)
    assert mounted.read("current/data/big.orc") == content
    assert len(store.seen("big")) <= 20
    assert mounted.read("current/data/empty.orc") == b""
    with open(mounted / "current/data/changes.orc", "rb", buffering=0) as file:
        file.read(10)
        (table.path / "data/changes.orc").write_bytes(content[: 2 * MIB][::-1])
        mounted.fails(2 * MIB - 10, "changed", action=lambda at: os.pread(file.fileno(), 10, at))


@pytest.mark.parametrize("fault", [reply_with(429), reply_with(503), mishap("cut")])
def test_a_passing_fault_is_ridden_out(store, orders, fault):
    kinds = [LISTING, "metadata.json", "snap-", "parquet"]
    injections = [store.inject(fault, kind, times=2) for kind in kinds]
    assert rows(store, orders.location) == orders.rows()
    assert [injection.times for injection in injections] == [0] * len(kinds)


def test_only_the_store_can_say_that_a_file_is_missing(store, orders):
    orders.current.added[0].path.unlink()
    assert "missing from storage" in refusal(orders.location, "rows.csv", options=store.options)
    for page in (b"<html><p>No such site</p></html>", b"404 page not found"):
        store.heal()
        store.inject(reply_with(404, page), "parquet")
        assert "missing" not in refusal(orders.location, "rows.csv", options=store.options)


@pytest.mark.parametrize("body", [b"", b"{}", b"<html></html>", b'{"kind": "storage#objects"'])
def test_a_bad_listing_is_no_empty_folder(store, orders, body):
    store.inject(reply_with(200, body), LISTING)
    assert "the reply is not" in refusal(orders.location, "rows.csv", options=store.options)


def test_an_ignored_range_is_noticed(store):
    table = table_in(store, "large", numbered(0, 30_000))
    store.inject(without_header("range"))
    options = as_options(store.vend())
    assert "ignored the range" in refusal(table.location, "rows.csv", options=options)


def test_a_local_source_reaches_only_the_store_that_it_is_told_of(store, orders, make_table):
    table = make_table(SIMPLE)
    record = orders.current.added[0].record
    table.commit([table.existing_file(table.data_file([]).path, 2, record=record)])
    env = {"STORAGE_EMULATOR_HOST": store.url}
    env["AZURE_STORAGE_CONNECTION_STRING"] = f"BlobEndpoint={store.url}/{ACCOUNT}"
    for options in ([], ["s3.region=eu-west-1"]):
        assert "only when given a" in refusal(table, "rows.csv", env=env, options=options)
    assert not store.requests
    assert len(rows(store, table)) == 2


def test_a_shared_mount_keeps_to_what_is_allowed(store, orders, mount):
    table = table_in(store, "other")
    record = orders.current.added[0].record
    table.commit([table.existing_file(table.data_file([]).path, 2, record=record)])
    confined = [*store.options, "allow_other", f"allow_path={store.root}/sales/order"]
    mount(table.location, *confined).fails("rows.csv", "allow_path", code=errno.EACCES)
    assert store.seen("orders") == []
    spelled = store.root.replace("gs:", "gcs:").replace("abfss:", "wasb:").replace("dfs", "blob")
    assert mount(table.location, *confined, f"allow_path={spelled}/sales").csv("rows.csv")


def test_a_password_in_source_is_not_shown(store):
    source = store.root.replace("://", "://me:hunter2@")
    done = run("--ls", source, *(f"-o{option}" for option in store.options))
    assert "not of the form" in done.stderr
    assert "hunter2" not in done.stderr


class TestVendedKeys:
    @pytest.fixture
    def rest(self, serve, store, orders):
        rest = serve(ScriptedRest({("sales", "orders"): orders}))
        rest.extras = lambda: {"config": store.vend()}
        return rest

    def test_come_first_and_are_renewed(self, rest, store, orders, mount):
        mounted = mount(rest.url, *store.options, "refresh=0")
        assert mounted.jsonl(ROWS) == orders.rows()
        store.lapse()
        assert mounted.csv("sales/orders/rows.csv")
        assert all("vended-" in keys_of(request) for request in store.requests)

    def test_by_prefix(self, rest, store, orders):
        prefix = orders.location.replace("gs:", "gcs:").replace(".dfs.", ".blob.")
        vended = [{"prefix": prefix, "config": store.vend()}]
        rest.extras = lambda: {"storage-credentials": vended}
        assert jsonl(cat(rest.url, ROWS, options=as_options(store.endpoint))) == orders.rows()

    def test_an_announced_lapse_meets_no_refusal(self, rest, store, mount):
        rest.extras = lambda: {"config": store.vend(life=1)}
        mounted = mount(rest.url, *as_options(store.endpoint), "refresh=0")
        mounted.read(ROWS)
        first = store.requests[0]

        def renewed():
            mounted.read("sales/orders/health/missing.tsv")
            return keys_of(store.requests[-1]) != keys_of(first)

        wait_until(renewed)
        assert max(request.status for request in store.requests) < 400

    def test_that_never_work_are_eacces_and_stay_secret(self, rest, store, mount):
        rest.extras = lambda: {"config": (store.vend(), store.lapse())[0]}
        mounted = mount(rest.url, *store.options, "refresh=0")
        mounted.fails(ROWS, "keys that the catalog gave", "(hidden)", code=errno.EACCES)
        shown = mounted.sh("cat .icebergfs/* sales/orders/table.json") + mounted.log()
        shown += Path("/proc/mounts").read_text()
        assert "vended-" not in shown
        assert list(store.properties.values())[-1] not in shown

    def test_own_keys_do_not_follow_to_another_endpoint(self, serve, rest, store, orders):
        other = serve(type(store)(store.buckets))
        rest.extras = lambda: {"config": other.endpoint}
        message = refusal(rest.url, ROWS, options=store.options)
        assert {request.headers.get("authorization") for request in other.requests} == {None}
        advice = re.search(r"-o (\S+)\)", message)[1]
        assert jsonl(cat(rest.url, ROWS, options=[*store.options, advice])) == orders.rows()


@only_azure
class TestAzure:
    @pytest.mark.parametrize("scheme", ["abfs", "az"])
    def test_the_account_may_be_left_to_the_settings(self, store, scheme):
        table = table_in(store, "t", numbered(0, 2), root=f"{scheme}://lake")
        assert "adls.account-name" in refusal(table.location, "rows.csv", options=store.options)
        options = [*store.options, f"adls.account-name={ACCOUNT}"]
        assert jsonl(cat(table.location, "rows.jsonl", options=options)) == table.rows()

    @pytest.mark.parametrize(
        ("place", "mark"),
        [
            ("Properties", "<ResourceType>directory</ResourceType>"),
            ("Blob", "<Metadata><hdi_isfolder>true</hdi_isfolder></Metadata>"),
        ],
    )
    def test_a_folder_is_no_unreferenced_file(self, store, orders, place, mark):
        def with_folder(request, answer):
            assert request.query["include"] == "metadata"
            reply = answer(request)
            end = f"(<Name>[^<]*/folder<.*?)(</{place}>)"
            reply.body = re.sub(end, rf"\1{mark}\2", reply.body.decode()).encode()
            return reply

        (orders.path / "data/folder").touch()
        make_old(orders.path)
        report = (orders.location, "health/unreferenced.tsv")
        assert len(tsv(cat(*report, options=store.options))) == 1
        store.inject(with_folder, LISTING)
        assert tsv(cat(*report, options=store.options)) == []

    def test_a_missing_role_is_named(self, store, orders):
        store.inject(lambda *_: azure_error(403, "AuthorizationPermissionMismatch", "No."))
        assert "Blob Data Reader" in refusal(orders.location, "rows.csv", options=store.options)


@only_google
def test_the_requester_can_pay_at_google(store, orders):
    def unless_paid(request, answer):
        paid = request.query.get("userProject") == "mine"
        words = b'{"error": {"message": "Bucket is a requester pays bucket."}}'
        return answer(request) if paid else reply_with(400, words)(request, answer)

    store.inject(unless_paid)
    assert "gcs.user-project" in refusal(orders.location, "rows.csv", options=store.options)
    for paying in (["gcs.user-project=mine"], ["gcs.requester-pays=true,gcs.project-id=mine"]):
        assert cat(orders.location, "rows.csv", options=store.options + paying)
