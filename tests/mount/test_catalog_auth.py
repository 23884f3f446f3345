"""REST catalogs: proving who we are, the keys that we are given, and where neither goes."""

import base64
import errno
import os
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from support import cat, folders, jsonl, refusal, wait_until
from support.samples import need, numbered
from support.scripted import as_options, make_certificate, reply_with, signer
from support.scripted_rest import CLIENT_ID, CLIENT_SECRET, ScriptedRest
from support.scripted_s3 import KEY_ID, SECRET, ScriptedS3

ROWS = "sales/orders/rows.jsonl"
LOADS = "/tables/orders$"
CREDENTIAL = as_options({"credential": f"{CLIENT_ID}:{CLIENT_SECRET}"})


def authorizations(server):
    return {request.headers.get("authorization") for request in server.requests}


def test_a_token_and_headers_go_to_the_catalog_alone(rest, s3, orders):
    rest.tokens = {"right-token"}
    options = [*s3.options, "token=right-token", "header.X-Realm=our-realm"]
    assert jsonl(cat(rest.url, ROWS, options=options)) == orders.rows()
    assert {request.headers["x-realm"] for request in rest.requests} == {"our-realm"}
    assert "right-token" not in repr(s3.requests)
    assert "our-realm" not in repr(s3.requests)


@pytest.mark.parametrize(
    "option", ["token=hunter2", "credential=analyst:hunter2", "header.Authorization=Bearer hunter2"]
)
def test_wrong_credentials_fail_at_mount_and_are_not_repeated(rest, s3, option):
    rest.tokens = set()
    message = refusal(rest.url, ROWS, options=[*s3.options, option])
    assert "HTTP 401" in message
    assert "(hidden)" in message
    assert "hunter2" not in message


def test_a_password_in_the_address(rest, s3, mount):
    mounted = mount(rest.url.replace("//", "//analyst:hunter%402@"), *s3.options)
    assert mounted.folders("sales") == ["orders"]
    assert authorizations(rest) == {f"Basic {base64.b64encode(b'analyst:hunter@2').decode()}"}
    assert "hunter" not in mounted.sh("cat .icebergfs/* /proc/mounts")


def test_an_unknown_kind_of_authentication_is_named(rest, s3):
    assert "'custom'" in refusal(rest.url, ROWS, options=[*s3.options, "auth.type=custom"])
    assert not rest.requests


def test_tls(serve, rest, s3, tmp_path):
    need("openssl")
    bundle = make_certificate(tmp_path)
    secure = serve(ScriptedRest(rest.tables, certificate=bundle))
    assert "certificate" in refusal(secure.url, ROWS, options=[*s3.options, "token=hunter2"])
    assert not secure.requests
    assert folders(secure.url, "sales", options=[*s3.options, f"ssl.cabundle={bundle}"]) == [
        "orders"
    ]


def test_signed_requests(rest, s3, orders):
    rest.signing, rest.tokens = ("eu-west-1", "s3tables"), {"also-a-token"}
    rest.warehouse = "arn:aws:s3tables:eu-west-1:1:bucket/lake"
    rest.config["overrides"]["prefix"] = "arn%3Aaws%2Flake/a:b"
    rest.root, rest.page_size = "/v1/arn%3Aaws%2Flake/a:b/", 1
    rest.tables |= {("sales", "e u", name): orders for name in "ab"}
    options = [*s3.options, f"warehouse={rest.warehouse}", "token=also-a-token"]
    options += ["rest.sigv4-enabled=true", "rest.signing-name=s3tables"]
    options += ["rest.signing-region=eu-west-1"]
    env = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    assert folders(rest.url, "sales/e u", options=options, env=env) == ["a", "b"]
    env["AWS_SECRET_ACCESS_KEY"] = "wrong"
    assert "signature does not match" in refusal(rest.url, ROWS, options=options, env=env)


class TestOauth:
    @pytest.fixture(autouse=True)
    def guarded(self, rest):
        rest.tokens = set()

    def test_one_token_serves_until_it_is_refused(self, rest, s3, orders, mount):
        mounted = mount(rest.url, *s3.options, *CREDENTIAL)
        assert mounted.folders("sales") == ["orders"]
        (request,) = rest.seen("/v1/oauth/tokens")
        assert dict(parse_qsl(request.body.decode()))["scope"] == "catalog"
        rest.tokens.clear()
        assert mounted.jsonl(ROWS) == orders.rows()
        assert len(rest.seen("/v1/oauth/tokens")) == 2

    def test_a_token_is_renewed_before_its_time(self, rest, s3, mount):
        rest.token_life = 1
        mounted = mount(rest.url, *s3.options, *CREDENTIAL, "refresh=1")
        wait_until(lambda: mounted.folders("sales") and len(rest.seen("oauth")) > 1)
        assert 401 not in {request.status for request in rest.requests}

    def test_an_overlong_reply(self, rest, s3):
        rest.inject(reply_with(200, b" " * (2 << 20)), "oauth")
        assert "past the limit" in refusal(rest.url, ROWS, options=s3.options + CREDENTIAL)

    def test_a_server_of_its_own(self, serve, rest, s3):
        issuer = serve(ScriptedRest({}))
        issuer.tokens = rest.tokens
        options = [*s3.options, *CREDENTIAL, "scope=PRINCIPAL_ROLE:ALL x", "header.X-Key=private"]
        options += [f"oauth2-server-uri={issuer.url}/token?realm=a"]
        assert folders(rest.url, "sales", options=options) == ["orders"]
        (request,) = issuer.requests
        assert dict(parse_qsl(request.body.decode()))["scope"] == "PRINCIPAL_ROLE:ALL x"
        assert "x-key" not in request.headers
        assert rest.seen("oauth") == []

    def test_pyicebergs_newer_settings(self, rest, s3):
        client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        client["token_url"] = f"{rest.url}/token"
        options = as_options({f"auth.oauth2.{name}": value for name, value in client.items()})
        assert folders(rest.url, "sales", options=[*s3.options, "auth.type=oauth2", *options])

    def test_the_catalog_cannot_redirect_the_secret(self, serve, rest, s3, mount):
        other = serve(ScriptedRest({}))
        rest.config["overrides"]["oauth2-server-uri"] = f"{other.url}/token"
        mounted = mount(rest.url, *s3.options, *CREDENTIAL)
        rest.tokens.clear()
        assert mounted.folders("sales") == ["orders"]
        rest.inject(reply_with(307, Location=f"{other.url}/token"), "oauth")
        assert "redirect" in refusal(rest.url, ROWS, options=s3.options + CREDENTIAL)
        assert not other.requests


def test_credentials_do_not_follow_a_catalog_to_another_server(serve, rest, s3):
    other = serve(ScriptedRest(rest.tables))
    rest.config["overrides"]["uri"] = other.url
    options = [*s3.options, "token=hunter2", "header.X-Key=hunter2"]
    assert folders(rest.url, "sales", options=options) == ["orders"]
    other.tokens = {"hunter2"}
    assert f"moved to {other.url}" in refusal(rest.url, ROWS, options=options)
    assert "hunter2" not in repr(other.requests)


def test_keys_do_not_follow_a_catalog_to_another_endpoint(serve, rest, s3, orders):
    other = serve(ScriptedS3(s3.buckets))
    rest.extras = lambda: {"config": {"s3.endpoint": other.url}}
    assert "your s3.endpoint" in refusal(rest.url, ROWS, options=s3.options)
    assert authorizations(other) == {None}
    assert jsonl(cat(rest.url, ROWS, options=other.options)) == orders.rows()


class TestVendedKeys:
    def test_in_config(self, rest, s3, orders):
        rest.extras = lambda: {"config": rest.vend(s3)}
        assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()
        assert KEY_ID not in {signer(request)[0] for request in s3.requests}
        assert rest.requests[-1].headers["x-iceberg-access-delegation"] == (
            "vended-credentials,remote-signing"
        )

    def test_by_longest_prefix(self, rest, s3, orders):
        prefixes = ["s3a://lake/sales/orders/data", "s3", "s3://lake/sales/orders/data/other"]
        vended = [{"prefix": prefix, "config": rest.vend(s3)} for prefix in prefixes]
        rest.extras = lambda: {"config": rest.vend(s3), "storage-credentials": vended}
        assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()
        assert {signer(request)[0] for request in s3.seen("parquet")} == {"vended-id-1"}
        assert {signer(request)[0] for request in s3.seen("avro")} == {"vended-id-2"}

    def test_an_unannounced_lapse_reloads_the_table_once(self, rest, s3, orders, mount):
        for number in range(5, 20):
            orders.append(numbered(number, number + 1))
        rest.extras = lambda: {"config": rest.vend(s3)}
        mounted = mount(rest.url, f"s3.endpoint={s3.url}", "refresh=0")
        mounted.read("sales/orders/current/manifests.tsv")
        s3.expired.update(s3.keys)
        assert len(rest.during(mounted.read, ROWS)) == 1
        assert mounted.jsonl(ROWS) == orders.rows()
        assert mounted.stats()["metadata_files_parsed"] == 1

    def test_an_open_file_outlasts_its_keys(self, rest, s3, orders, mount):
        content = os.urandom(4 << 20)
        (orders.path / "data/big.parquet").write_bytes(content)
        orders.add_file(orders.path / "data/big.parquet", 1)
        rest.extras = lambda: {"config": rest.vend(s3)}
        mounted = mount(rest.url, f"s3.endpoint={s3.url}", "refresh=0")
        with open(mounted / "sales/orders/current/data/big.parquet", "rb") as file:
            start = file.read(10)
            s3.expired.update(s3.keys)
            assert start + file.read() == content

    def test_an_announced_lapse_meets_no_refusal(self, rest, s3, orders, mount):
        rest.extras = lambda: {"config": rest.vend(s3, life=1)}
        mounted = mount(rest.url, f"s3.endpoint={s3.url}", "refresh=0")
        mounted.read(ROWS)
        first = signer(s3.requests[-1])
        unreferenced = "sales/orders/health/unreferenced.tsv"
        wait_until(lambda: mounted.read(unreferenced) and signer(s3.requests[-1]) != first)
        assert max(request.status for request in s3.requests) < 400

    def test_a_dropped_table_s_files_are_refused_and_not_absent(self, rest, s3, mount):
        rest.extras = lambda: {"config": rest.vend(s3)}
        mounted = mount(rest.url, f"s3.endpoint={s3.url}", "refresh=0")
        mounted.read("sales/orders/table.json")
        rest.tables.clear()
        s3.expired.update(s3.keys)
        mounted.fails(ROWS, "new storage keys", code=errno.EACCES)

    def test_a_renamed_table_renews_its_keys_under_the_new_name(self, rest, s3, orders, mount):
        """Its scan is cached, and its raw files keep their inodes."""
        rest.extras = lambda: {"config": rest.vend(s3)}
        mounted = mount(rest.url, f"s3.endpoint={s3.url}", "refresh=0")
        raw = "current/" + mounted.tsv("sales/orders/current/files.tsv")[0]["path"]
        size = os.stat(mounted / f"sales/orders/{raw}").st_size
        assert mounted.jsonl(ROWS) == orders.rows()
        with open(mounted / f"sales/orders/{raw}", "rb") as opened_before:
            rest.tables["sales", "renamed"] = rest.tables.pop(("sales", "orders"))
            mounted.read("sales/renamed/table.json")
            s3.expired.update(s3.keys)
            assert len(mounted.csv("sales/renamed/rows.csv")) >= len(orders.rows())
            s3.expired.update(s3.keys)
            assert len(opened_before.read()) == len(mounted.read(f"sales/renamed/{raw}")) == size
        assert mounted.errors() == ""

    def test_a_copy_with_the_same_uuid_keeps_its_own_keys(
        self, rest, s3, orders, lake_table, mount
    ):
        copy = rest.tables["sales", "copy"] = lake_table("copy", numbered(7, 9))
        assert copy.metadata["table-uuid"] == orders.metadata["table-uuid"]
        rest.extras = lambda: {"config": rest.vend(s3)}
        mounted = mount(rest.url, f"s3.endpoint={s3.url}", "refresh=0")
        mounted.sh("cat sales/orders/table.json sales/copy/table.json")
        assert mounted.jsonl(ROWS) == orders.rows()
        assert mounted.jsonl("sales/copy/rows.jsonl") == copy.rows()
        used = [{signer(request)[0] for request in s3.seen(name)} for name in ("orders", "copy")]
        assert [len(keys) for keys in used] == [1, 1]
        assert used[0] != used[1]

    def test_keys_that_never_work_are_eacces_and_stay_secret(self, rest, s3, mount):
        def useless():
            config = rest.vend(s3)
            s3.expired.update(s3.keys)
            return {"config": config}

        rest.extras = useless
        mounted = mount(rest.url, f"s3.endpoint={s3.url}", "refresh=0")
        mounted.fails(ROWS, "keys that the catalog gave", code=errno.EACCES)
        shown = mounted.sh("cat .icebergfs/* sales/orders/table.json") + mounted.log()
        assert "vended-" not in shown + Path("/proc/mounts").read_text()
