"""How particular REST catalogs behave, as their sources and recorded replies have it."""

import errno
import json
from urllib.parse import parse_qsl

import pytest

from support import cat, folders, jsonl, refusal, run, struct, wait_until
from support.scripted import Reply, as_options, reply_with
from support.scripted_azure import CLIENT_SECRET, ScriptedAzure
from support.scripted_gcs import REFRESH_TOKEN, ScriptedGcs
from support.scripted_rest import as_json, rest_error

ROWS = "sales/orders/rows.jsonl"
LOADS = "/tables/orders$"
UNUSED = ["sales/orders/health/unreferenced.tsv", "sales/orders/expire/2100-01-01/files.tsv"]
HEAD = "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}"


def forbidden(*_):
    return rest_error(403, "ForbiddenException", "not granted")


class TestGlue:
    @pytest.fixture
    def table(self, rest, lake_table):
        """Its reply numbers the nested fields anew, and has no log of metadata files."""

        def rebuild(request, answer):
            reply = json.loads(answer(request).body)
            for field in reply["metadata"]["schemas"][0]["fields"][1]["type"]["fields"]:
                field["id"] += 100
            return as_json(reply | {"metadata": reply["metadata"] | {"metadata-log": []}})

        columns = {"id": "long", "p": struct(x="int")}
        table = lake_table("nested", [(1, {"x": 7})], columns=columns, file_format="avro")
        rest.tables["sales", "orders"], rest.sends_etags = table, False
        rest.inject(rebuild, LOADS)
        return table

    def test_the_file_is_read_and_not_the_reply(self, rest, s3, table):
        options = [*s3.options, "rest.signing-name=glue"]
        assert jsonl(cat(rest.url, ROWS, options=options)) == [{"id": 1, "p": {"x": 7}}]
        assert len(s3.seen("metadata.json")) == 1
        assert jsonl(cat(rest.url, ROWS, options=s3.options)) == [{"id": 1, "p": {"x": None}}]

    def test_the_reply_serves_with_a_warning_while_storage_refuses(self, rest, s3, table, mount):
        s3.inject(reply_with(403), "metadata.json")
        mounted = mount(rest.url, *s3.options, "rest.signing-name=glue", "refresh=0.05")
        (warning,) = mounted.json("sales/orders/table.json")["warnings"]
        assert "nested columns may wrongly be null" in warning
        assert warning in mounted.errors()
        mounted.fails(UNUSED[0], "omits its earlier metadata files", code=errno.EIO)
        s3.heal()
        wait_until(lambda: mounted.jsonl(ROWS) == table.rows())


class TestSharedFiles:
    @pytest.mark.parametrize("path", UNUSED)
    @pytest.mark.parametrize("part", ["defaults", "overrides"])
    def test_nessie_has_no_unused_files(self, rest, s3, orders, path, part):
        cat(rest.url, path, options=s3.options)
        rest.config[part]["nessie.is-nessie-catalog"] = "true"
        assert "Nessie shows one commit" in refusal(rest.url, path, options=s3.options)
        assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()

    @pytest.mark.parametrize("path", ["health/unreferenced.tsv", "expire/2100-01-01/files.tsv"])
    def test_nor_has_a_table_without_gc(self, make_table, path):
        tables = {
            v: make_table({"id": "long"}, properties={"gc.enabled": v}) for v in ("TRUE", "False")
        }
        for table in tables.values():
            table.append([(1,)])
        cat(tables["TRUE"].path, path)
        assert "gc.enabled is false" in refusal(tables["False"].path, path)


class TestGrants:
    @pytest.mark.parametrize("refused", ["", r"|/tables\?", r"|pageToken"])
    def test_the_right_to_read_a_table_is_enough(self, rest, s3, orders, mount, refused):
        """As in Polaris, which denies what is absent before it looks at grants."""

        def guard(request, answer):
            reply = answer(request)
            return forbidden() if reply.status == 200 else reply

        rest.tables["sales", "eu", "orders"] = orders
        rest.inject(guard, f"namespaces/[^/]*${refused}")
        mounted = mount(rest.url, *s3.options)
        assert mounted.jsonl(ROWS) == mounted.jsonl("sales/eu/orders/rows.jsonl") == orders.rows()
        for absent in ["other", "sales/other"]:
            mounted.fails(absent, code=errno.ENOENT)
        if refused:
            mounted.fails("sales/eu", "not granted", code=errno.EACCES, action=mounted.ls)

    def test_a_listing_settles_what_is_forbidden_whether_real_or_not(self, rest, s3, mount):
        rest.inject(forbidden, r"namespaces/[^/]*$|/tables\?")
        mounted = mount(rest.url, *s3.options)
        assert (mounted / "sales").is_dir()
        mounted.fails("other", code=errno.ENOENT)

    def test_a_forbidden_table_does_not_pass_for_a_namespace(self, rest, s3, mount):
        rest.inject(forbidden, "orders|pageToken")
        mounted = mount(rest.url, *s3.options)
        mounted.fails("sales/orders", "not granted", code=errno.EACCES, action=mounted.ls)

    @pytest.mark.parametrize("status", [400, 403])
    def test_without_the_right_to_keys_our_own_serve(self, rest, s3, orders, status):
        def no_keys(request, answer):
            wanted = "x-iceberg-access-delegation" in request.headers
            return rest_error(status, "Exception", "no keys") if wanted else answer(request)

        rest.inject(no_keys)
        assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()

    @pytest.mark.parametrize("status", [403, 405, 406, 501])
    def test_tables_are_listed_though_namespaces_are_not(self, rest, s3, mount, status):
        rest.inject(lambda *_: rest_error(status, "Exception", "no nesting"), "parent=|%1F")
        mounted = mount(rest.url, *s3.options)
        assert mounted.folders("sales") == ["orders"]
        assert "sales: catalog: listing namespaces" in mounted.errors()
        mounted.fails("sales/other/rows.csv", code=errno.EACCES if status == 403 else errno.ENOENT)

    def test_what_is_withheld_from_a_listing_can_still_be_named(self, rest, s3, orders, mount):
        rest.empty_namespaces.add(("sales", "eu"))
        rest.inject(forbidden, r"/sales/tables\?")
        mounted = mount(rest.url, *s3.options)
        assert mounted.folders("sales") == ["eu"]
        assert mounted.jsonl(ROWS) == orders.rows()
        (line,) = mounted.tsv("tables.tsv")
        assert line["table"] == "sales/"
        assert "not granted" in line["error"]


class TestOtherFormats:
    @pytest.mark.parametrize("offers_head", [False, True])
    @pytest.mark.parametrize("status", [400, 404])
    def test_the_reason_is_logged(self, rest, s3, mount, status, offers_head):
        rest.config["endpoints"] = [HEAD] * offers_head
        reason = "Input table is not an iceberg table"
        rest.inject(lambda *_: rest_error(status, "Exception", reason), LOADS)
        for listed in (False, True):
            mounted = mount(rest.url, *s3.options)
            if listed:
                assert mounted.folders("sales") == ["orders"]
            mounted.fails(ROWS, reason, code=errno.ENOENT if status == 404 else errno.EIO)

    def test_a_head_that_fails_is_not_the_last_word(self, rest, s3, orders):
        rest.config["endpoints"] = [HEAD]
        rest.inject(lambda r, answer: Reply(404) if r.method == "HEAD" else answer(r))
        assert jsonl(cat(rest.url, ROWS, options=s3.options)) == orders.rows()


class TestTokenCommand:
    @pytest.fixture
    def command(self, rest, tmp_path):
        """Prints the file `token`, and adds a line to `runs`."""
        rest.tokens = {"first-token"}
        (tmp_path / "token").write_text("first-token\r\n")
        return as_options({"token-command": f"echo >>{tmp_path}/runs; cat {tmp_path}/token"})

    def test_it_is_run_again_after_a_401(self, rest, s3, orders, mount, command, tmp_path):
        mounted = mount(rest.url, *s3.options, *command)
        assert mounted.folders("sales") == ["orders"]
        assert (tmp_path / "runs").read_text() == "\n"
        rest.tokens = {"second-token"}
        mounted.fails(ROWS, "log in again", code=errno.EACCES)
        (tmp_path / "token").write_text("Bearer second-token")
        assert mounted.jsonl(ROWS) == orders.rows()
        shown = mounted.sh("cat .icebergfs/*")
        assert "first-token" not in shown
        assert str(tmp_path / "token") not in shown

    def test_a_token_comes_first(self, rest, s3, command, tmp_path):
        for kind in (command, ["auth.type=google"], ["auth.type=custom"]):
            assert folders(rest.url, "sales", options=[*s3.options, *kind, "token=first-token"])
        assert not (tmp_path / "runs").exists()
        assert folders(rest.url, "sales", options=[*s3.options, *command, "token=lapsed"])
        assert "token-command" in refusal(rest.url, ROWS, options=[*s3.options, "token=lapsed"])

    @pytest.mark.parametrize(
        ("command", "words"),
        [
            ("exit 3", "status 3"),
            ("true", "must print a token"),
            ("echo a hunter2", "nothing else"),
        ],
    )
    def test_one_that_gives_no_token(self, rest, s3, command, words):
        message = refusal(rest.url, ROWS, options=[*s3.options, f"token-command={command}"])
        assert words in message
        assert "hunter2" not in message
        assert not rest.requests

    def test_neither_a_server_nor_a_stray_file_can_set_one(self, rest, s3, tmp_path):
        command = f"touch {tmp_path}/ran; echo token"
        rest.config["overrides"]["token-command"] = command
        rest.inject(reply_with(401), "namespaces", times=1)
        assert "HTTP 401" in refusal(rest.url, ROWS, options=s3.options)
        text = f"catalog:\n  prod:\n    uri: {rest.url}\n    token-command: {command}\n"
        (tmp_path / ".pyiceberg.yaml").write_text(text)
        assert "set PYICEBERG_HOME" in refusal("catalog:prod", ROWS, cwd=tmp_path)
        assert not (tmp_path / "ran").exists()
        assert folders("catalog:prod", "sales", env={"PYICEBERG_HOME": str(tmp_path)})


class TestCloudLogins:
    def test_googles_is_renewed_until_it_lapses(self, serve, rest, s3, orders, home, mount):
        google = serve(ScriptedGcs({}))
        rest.tokens = google.tokens
        assert "gcloud auth" in refusal(rest.url, ROWS, options=["auth.type=google"])
        login = {"type": "authorized_user", "token_uri": f"{google.url}/token"}
        login |= {"client_id": "gcloud", "client_secret": "known", "refresh_token": REFRESH_TOKEN}
        (home / "login.json").write_text(json.dumps(login))
        (home / ".pyiceberg.yaml").write_text(
            f"catalog:\n  prod:\n    uri: {rest.url}\n    auth:\n      type: google\n"
            "      google:\n        credentials_path: ~/login.json\n"
        )
        mounted = mount("catalog:prod", *s3.options)
        google.lapse()
        assert mounted.jsonl(ROWS) == orders.rows()
        assert len(google.requests) == 2
        google.lapse()
        google.refresh_tokens.clear()
        mounted.fails("other", "invalid_grant", "gcloud auth", code=errno.EACCES)
        assert REFRESH_TOKEN not in mounted.errors()

    def test_entras_with_a_list_of_scopes(self, serve, rest, home):
        entra = serve(ScriptedAzure({}))
        rest.tokens, env = entra.tokens, {"AZURE_AUTHORITY_HOST": entra.url}
        text = f"catalog:\n  prod:\n    uri: {rest.url}\n    auth:\n      type: entra\n"
        (home / ".pyiceberg.yaml").write_text(text)
        assert "az login" in refusal("catalog:prod", ROWS, env=env)
        env |= {"AZURE_TENANT_ID": "us", "AZURE_CLIENT_ID": "me"}
        env |= {"AZURE_CLIENT_SECRET": CLIENT_SECRET}
        assert folders("catalog:prod", "sales", env=env) == ["orders"]
        (home / ".pyiceberg.yaml").write_text(text + "      entra:\n        scopes: [a, b]\n")
        run("--ls", "catalog:prod", env=env)
        scopes = [dict(parse_qsl(request.body.decode()))["scope"] for request in entra.requests]
        assert scopes == ["https://storage.azure.com/.default", "a b"]


def test_type_and_uri_as_options_beat_the_file(rest, home):
    (home / ".pyiceberg.yaml").write_text("catalog:\n  prod:\n    type: dynamodb\n    uri: other\n")
    assert folders("catalog:prod", "sales", options=["type=rest", f"uri={rest.url}"]) == ["orders"]
    assert "leave out -o uri=" in refusal(rest.url, ROWS, options=[f"uri={rest.url}"])


@pytest.mark.parametrize(("word", "is_set"), [("yes", 1), ("ON", 1), ("1", 1), ("no", 0), ("0", 0)])
def test_a_flag_is_spelled_as_python_would_take_it(rest, word, is_set):
    message = refusal(rest.url, "absent", options=[f"rest.sigv4-enabled={word}"])
    assert ("signing needs a region" in message) == is_set
