"""Glue and Hive as scripted servers: signatures, pages, grants, versions and bad replies."""

import errno
import json

import pytest

from support import cat, folders, jsonl, refusal, wait_until
from support.samples import numbered
from support.scripted import Reply, as_options, mishap, reply_with
from support.scripted_fixtures import IMPATIENT
from support.scripted_metastores import (
    REGION,
    ScriptedGlue,
    ScriptedHive,
    glue_error,
    thrift_reply,
)
from support.scripted_rest import as_json
from support.scripted_s3 import KEY_ID, SECRET
from support.servers import closed_port
from support.views import VIEW_SQL, write_view

ROWS = "sales/orders/rows.jsonl"


@pytest.fixture
def glue(serve, s3, orders):
    glue = serve(ScriptedGlue({("sales", "orders"): orders}))
    glue.source, glue.options = "glue:", s3.options + as_options(glue.properties) + IMPATIENT
    return glue


@pytest.fixture
def hive(serve, s3, orders):
    hive = serve(ScriptedHive({("sales", "orders"): orders}))
    hive.source, hive.options = hive.url, s3.options
    return hive


@pytest.fixture(params=["glue", "hive", "old hive"])
def metastore(request):
    server = request.getfixturevalue(request.param.split()[-1])
    server.is_old = request.param == "old hive"
    return server


def test_only_what_is_icebergs_is_listed(metastore, s3, orders, mount):
    write_view(s3.buckets["lake"] / "v")
    view = "s3://lake/v/00001-view.gz.metadata.json"
    metastore.tables |= {("sales", f"t{n:03}"): orders for n in range(230)}
    metastore.tables |= {
        ("sales", "delta"): {"table_type": "DELTA"},
        ("sales", "plain"): {},
        ("sales", "lower"): metastore.parameters("sales", "orders") | {"table_type": "iceberg"},
        ("sales", "lost"): {"table_type": "ICEBERG"},
        ("sales", "view"): {"table_type": "ICEBERG-VIEW", "metadata_location": view},
    }
    metastore.empty_databases = {"empty"}
    mounted = mount(metastore.source, *metastore.options)
    mounted.fails("sales/delta", "not an Iceberg table", "DELTA", code=errno.ENOENT)
    for absent in ["SALES", "sales/ORDERS", "empty/orders", "other"]:
        mounted.fails(absent, code=errno.ENOENT)
    assert mounted.folders("empty") == []
    names = ["lost", "lower", "orders", *(f"t{n:03}" for n in range(230)), "view"]
    assert mounted.folders("sales") == names
    assert not s3.requests
    assert mounted.jsonl("sales/lower/rows.jsonl") == orders.rows()
    assert mounted.text("sales/view/view.sql") == VIEW_SQL
    mounted.fails("sales/lost/rows.csv", "names no metadata file")


def test_a_refresh_reads_only_a_new_pointer(metastore, s3, orders, mount):
    mounted = mount(metastore.source, *metastore.options, "refresh=0.05")
    assert mounted.jsonl(ROWS) == orders.rows()
    asked = len(metastore.requests)
    wait_until(lambda: mounted.jsonl(ROWS) and len(metastore.requests) > asked + 10)
    orders.append(numbered(5, 6))
    wait_until(lambda: mounted.jsonl(ROWS) == orders.rows())
    assert len(s3.seen("metadata.json")) == mounted.stats()["metadata_files_parsed"]


def test_a_database_that_has_gone_is_no_empty_folder(metastore, mount):
    mounted = mount(metastore.source, *metastore.options, "refresh=0")
    assert (mounted / "sales").is_dir()
    metastore.tables.clear()
    mounted.fails("sales", code=errno.ENOENT, action=mounted.ls)


class TestGlue:
    def test_a_named_table_is_loaded_without_listing(self, glue, orders):
        assert jsonl(cat("glue:111122223333", ROWS, options=glue.options)) == orders.rows()
        assert glue.calls("GetTables") == []
        assert {json.loads(r.body)["CatalogId"] for r in glue.requests} == {"111122223333"}

    @pytest.mark.parametrize("place", ["client", "variables", "profile"])
    def test_where_settings_come_from(self, glue, s3, home, monkeypatch, place):
        """Storage's own endpoint, region and keys are not Glue's."""
        glue.keys = {"glue-id": "glue-secret"}
        options, env = [*s3.options, "s3.region=us-east-1"], {"AWS_ENDPOINT_URL_GLUE": glue.url}
        if place == "client":
            options += ["client.access-key-id=glue-id", "client.secret-access-key=glue-secret"]
            options += [f"client.region={REGION}"]
        elif place == "variables":
            env |= {"AWS_ACCESS_KEY_ID": "glue-id", "AWS_SECRET_ACCESS_KEY": "glue-secret"}
            env |= {"AWS_REGION": REGION}
        else:
            (home / ".aws").mkdir()
            (home / ".aws/config").write_text(
                f"[profile work]\nregion = {REGION}\n"
                "aws_access_key_id = glue-id\naws_secret_access_key = glue-secret\n"
            )
            options += ["glue.profile-name=work"]
        assert folders("glue:", "sales", options=options, env=env) == ["orders"]

    def test_wrong_or_no_keys(self, glue):
        message = refusal("glue:", ROWS, options=[*glue.options, "glue.secret-access-key=hunter2"])
        assert "InvalidSignatureException" in message
        assert "log in again" in message
        message = refusal("glue:", ROWS, options=[*glue.options, "glue.access-key-id=hunter2"])
        assert "UnrecognizedClientException" in message
        assert "hunter2" not in message
        options = [f"glue.endpoint={glue.url}", f"glue.region={REGION}"]
        assert "no AWS keys" in refusal("glue:", ROWS, options=options)

    def test_lapsed_keys_are_looked_for_again(self, glue, s3, home, mount):
        def log_in(key_id):
            text = f"[default]\naws_access_key_id = {key_id}\naws_secret_access_key = {SECRET}\n"
            (home / ".aws/credentials").write_text(text)
            glue.keys = {key_id: SECRET}

        (home / ".aws").mkdir()
        log_in(KEY_ID)
        mounted = mount("glue:", *s3.options, f"glue.endpoint={glue.url}", f"glue.region={REGION}")
        glue.keys.clear()
        mounted.fails(ROWS, "log in again", code=errno.EACCES)
        log_in("renewed")
        assert mounted.jsonl(ROWS)

    @pytest.mark.parametrize("more", [set(), {"GetDatabases"}])
    def test_the_right_to_get_a_table_is_enough(self, glue, orders, mount, more):
        glue.forbidden = {"GetDatabase", "GetTables"} | more
        mounted = mount("glue:", *glue.options)
        assert mounted.jsonl(ROWS) == orders.rows()
        assert (mounted / "other").exists() == bool(more)
        mounted.fails("sales", "ask for glue:GetTables", code=errno.EACCES, action=mounted.ls)

    @pytest.mark.parametrize(
        "fault", [lambda *_: glue_error("ThrottlingException"), reply_with(500), mishap("cut")]
    )
    def test_a_passing_fault_is_ridden_out(self, glue, orders, fault):
        injection = glue.inject(fault, times=2)
        assert jsonl(cat("glue:", ROWS, options=glue.options)) == orders.rows()
        assert injection.times == 0

    @pytest.mark.parametrize(
        ("reply", "words"),
        [
            (Reply(404, b"<html>"), "HTTP 404"),
            (Reply(200, b"<html>"), "not a JSON object"),
            (as_json({}), "no TableList"),
            (as_json({"TableList": [{}]}), "no Name"),
            (as_json({"TableList": [], "NextToken": "again"}), "never end"),
            (glue_error("InvalidInputException", "odd"), "InvalidInputException: odd"),
        ],
    )
    def test_a_failed_listing_is_no_empty_folder(self, glue, mount, reply, words):
        mounted = mount("glue:", *glue.options)
        assert mounted.folders() == [".icebergfs", "sales"]
        glue.inject(lambda *_: reply)
        mounted.fails("sales", words, action=mounted.ls)

    def test_an_endpoint_that_is_not_there(self, glue):
        with closed_port() as url:
            options = [*glue.options, f"glue.endpoint={url}"]
            assert "connect" in refusal("glue:", ROWS, options=options)


class TestHive:
    def test_kerberos_is_refused_by_name(self, hive):
        options = ["hive.kerberos-authentication=yes"]
        assert "Kerberos (hive.kerberos" in refusal(hive.url, ROWS, options=options)
        assert not hive.requests

    @pytest.mark.parametrize(
        ("reply", "words"),
        [
            (Reply(body=b"\x04\0\0\0\x13Invalid status -128"), "as for Kerberos"),
            (Reply(mishap="cut"), "if it wants Kerberos or TLS"),
            (Reply(body=b"HTTP/1.1 400 Bad Request\r\n\r\n"), "not in Thrift's plain binary"),
            (Reply(body=b"\x80\x01\0\x02\xff\xff\xff\xff"), "past the limit"),
            (Reply(body=b"\x80\x01\0\x02" + bytes(8) + b"\x0c\0\0" * 200), "nesting is past"),
            (Reply(body=b"\x80\x01\0\x02" + bytes(8) + b"\x63\0\0"), "unknown type 99"),
            (thrift_reply("get_table", {}), "to another call"),
            (thrift_reply("get_all_databases", {0: "text"}), "no result"),
            (thrift_reply("get_all_databases", {1: {1: "Full.\n\tat a.b"}}), "databases: Full.\n"),
        ],
    )
    def test_a_reply_that_is_no_answer(self, hive, reply, words):
        hive.inject(lambda *_: reply)
        assert words in refusal(hive.url, ROWS)

    def test_a_refusal_says_what_to_do(self, hive, orders, mount):
        def deny(request, _):
            return thrift_reply(request.target, {1: {1: "Permission denied: user=nobody"}})

        hive.inject(deny, "get_all")
        mounted = mount(hive.url, *hive.options, "ugi=analyst:staff")
        assert json.loads(hive.requests[0].body) == {"1": "analyst", "2": ["staff"]}
        assert mounted.jsonl(ROWS) == orders.rows()
        mounted.fails("sales", "user=nobody", "ugi=", code=errno.EACCES, action=mounted.ls)

    @pytest.mark.parametrize("uri", ["thrift://", "thrift://127.0.0.1:x", "thrift://[::1]9"])
    def test_a_bad_uri(self, home, uri):
        assert "not of the form thrift://HOST[:PORT]" in refusal(uri, ROWS)
