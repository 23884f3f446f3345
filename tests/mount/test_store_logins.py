"""Logging in to Google and to Entra. Every server, a metadata service too, is a scripted one."""

import json
import os
import subprocess
from urllib.parse import parse_qsl

import pytest

from support import Table, cat, jsonl, refusal
from support.samples import SIMPLE, need, numbered
from support.scripted import as_options
from support.scripted_azure import ACCOUNT, CLIENT_SECRET, HOST, KEY, ScriptedAzure
from support.scripted_gcs import REFRESH_TOKEN, ROBOT, ScriptedGcs, verified_claims
from support.servers import closed_port

INSTANCE = "instance-credentials"


class Lake:
    """A store with one table, whose endpoint is always among the options."""

    def __init__(self, store):
        self.store, self.options = store, as_options(store.endpoint)
        self.table = Table(store.buckets["lake"] / "t", SIMPLE, location=f"{store.root}/t")
        self.table.append(numbered(0, 3))

    def is_read(self, *options, **env):
        text = cat(self.table.location, "rows.jsonl", options=[*self.options, *options], env=env)
        return jsonl(text) == self.table.rows()

    def refusal(self, *options, **env):
        return refusal(self.table.location, "rows.csv", options=[*self.options, *options], env=env)

    def forms(self):
        return [dict(parse_qsl(request.body.decode())) for request in self.store.seen("/token")]


class TestGoogle:
    @pytest.fixture
    def lake(self, serve, tmp_path):
        return Lake(serve(ScriptedGcs({"lake": tmp_path})))

    @pytest.fixture
    def user(self, lake):
        secrets = {"client_id": "gcloud", "client_secret": "known", "refresh_token": REFRESH_TOKEN}
        return {"type": "authorized_user", "token_uri": f"{lake.store.url}/token"} | secrets

    @pytest.fixture
    def log_in(self, home):
        def write(document):
            path = home / ".config/gcloud/application_default_credentials.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(document))
            return path

        return write

    def test_no_login(self, lake):
        assert "gcloud auth application-default login" in lake.refusal()
        lake.store.public = True
        assert lake.is_read()

    def test_a_user_s_token_is_renewed_until_the_login_lapses(self, lake, user, log_in, mount):
        log_in(user)
        mounted = mount(lake.table.location, *lake.options, "refresh=0")
        lake.store.lapse()
        assert mounted.jsonl("rows.jsonl") == lake.table.rows()
        assert len(lake.forms()) == 2
        lake.store.refresh_tokens.clear()
        message = lake.refusal()
        assert "invalid_grant" in message
        assert "run 'gcloud auth application-default login'" in message
        assert "of-the-user" not in message

    def test_a_token_or_no_auth_comes_before_the_login(self, lake, user, log_in):
        log_in(user)
        assert lake.is_read(*lake.store.options)
        assert "HTTP 401" in lake.refusal("gcs.no-auth=true")
        assert "has lapsed" in lake.refusal("gcs.oauth2.token=stale")
        assert lake.forms() == []

    def test_a_service_account(self, lake, log_in, tmp_path):
        need("openssl")
        key = lake.store.robot_key = tmp_path / "key.pem"
        subprocess.run(["openssl", "genrsa", "-out", key], check=True, capture_output=True)
        account = {"type": "service_account", "client_email": ROBOT}
        account |= {"private_key": key.read_text(), "token_uri": f"{lake.store.url}/token"}
        path = log_in(account).rename(tmp_path / "robot.json")
        assert lake.is_read(GOOGLE_APPLICATION_CREDENTIALS=str(path))
        assert lake.is_read(f"gcs.credentials-path={path}")
        claims = verified_claims(lake.forms()[0]["assertion"], key)
        assert claims["scope"].endswith("/devstorage.read_only")
        assert claims["exp"] - claims["iat"] == 3600
        log_in(account | {"private_key": "hunter2"})
        assert "no RSA key" in lake.refusal()

    def test_impersonation(self, lake, user, log_in):
        url = f"{lake.store.url}/v1/projects/-/serviceAccounts/{ROBOT}:generateAccessToken"
        document = {"type": "impersonated_service_account", "delegates": []}
        log_in(document | {"source_credentials": user, "service_account_impersonation_url": url})
        assert lake.is_read()
        assert lake.store.requests[-1].headers["authorization"] == "Bearer vended-token-2"

    @pytest.mark.parametrize(
        ("document", "words"),
        [
            ({"type": "external_account", "secret": "hunter2"}, "'external_account' are not"),
            (["hunter2"], "not a JSON object"),
            ({"type": "authorized_user", "token_uri": "file:///hunter2"}, "not of the form"),
        ],
    )
    def test_a_file_that_gives_no_token(self, lake, log_in, document, words):
        path = log_in(document)
        assert f"{path}: " in (message := lake.refusal())
        assert words in message
        assert "hunter2" not in message

    def test_a_variable_that_names_no_file(self, lake):
        assert "no such file" in lake.refusal(GOOGLE_APPLICATION_CREDENTIALS="/no/key.json")
        assert "hunter2" not in lake.refusal(GOOGLE_APPLICATION_CREDENTIALS='{"key": "hunter2"}')

    def test_the_machine_s_login_only_on_request(self, lake):
        host = lake.store.url.removeprefix("http://")
        assert "no keys were found" in lake.refusal(GCE_METADATA_HOST=host)
        assert lake.forms() == []
        assert lake.is_read(INSTANCE, GCE_METADATA_HOST=host)

    def test_the_machine_s_login_passes_no_proxy(self, lake):
        host = lake.store.url.removeprefix("http://")
        with closed_port() as proxy:
            lake.refusal(INSTANCE, "http.retries=0", GCE_METADATA_HOST=host, http_proxy=proxy)
        assert lake.store.requests == lake.store.seen("/token") != []


class TestAzure:
    @pytest.fixture
    def lake(self, serve, tmp_path, monkeypatch):
        store = serve(ScriptedAzure({"lake": tmp_path}))
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", store.url)
        monkeypatch.setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", store.url)
        return Lake(store)

    def test_no_login(self, lake):
        message = lake.refusal()
        assert "az login" in message
        assert "missing" not in message
        assert lake.forms() == []
        lake.store.public = True
        assert lake.is_read()

    def test_each_way_to_give_a_key(self, lake):
        sas, token = lake.store.new_sas(), lake.store.new_token()
        for setting in (
            f"adls.account-key={KEY}",
            f"adls.auth.shared-key.account.key={KEY}",
            f"adls.connection-string=AccountName={ACCOUNT}; AccountKey={KEY}",
            f"adls.connection-string=SharedAccessSignature={sas}",
            f"adls.sas-token=?{sas}",
            f"adls.sas-token.{ACCOUNT}={sas.replace('%2B', '+')}",
            f"adls.sas-token.{HOST.replace('dfs', 'blob')}={sas}",
            f"adls.token={token}",
        ):
            assert lake.is_read(setting, AZURE_STORAGE_SAS_TOKEN="sig=stale")
        assert lake.is_read(AZURE_STORAGE_ACCOUNT=ACCOUNT, AZURE_STORAGE_KEY=KEY)

    def test_a_key_for_another_account_is_not_sent(self, lake):
        sas = lake.store.new_sas()
        for setting in (
            f"adls.sas-token.other={sas}",
            f"adls.connection-string=AccountName=other;SharedAccessSignature={sas}",
        ):
            options = [setting, f"adls.account-host.{ACCOUNT}={lake.store.url}/{ACCOUNT}"]
            assert "for this account" in lake.refusal(*options)
        assert lake.store.seen("sig=") == []

    def test_a_key_that_is_not_one(self, lake):
        assert "not in base64" in (message := lake.refusal("adls.account-key=hunter2!"))
        assert "hunter2" not in message

    def test_an_application(self, lake, mount):
        ids = ["adls.tenant-id=tenant", "adls.client-id=client"]
        secret = f"adls.client-secret={CLIENT_SECRET}"
        mounted = mount(lake.table.location, *lake.options, *ids, secret, "refresh=0")
        lake.store.lapse()
        assert mounted.jsonl("rows.jsonl") == lake.table.rows()
        assert {r.path for r in lake.store.seen("/token")} == {"/tenant/oauth2/v2.0/token"}
        assert [form["scope"] for form in lake.forms()] == [
            "https://storage.azure.com/.default"
        ] * 2
        assert "AADSTS7000215" in (message := lake.refusal(*ids, "adls.client-secret=hunter2"))
        assert "hunter2" not in message
        assert "needs its ids" in lake.refusal(secret)

    def test_a_workload(self, lake, tmp_path):
        (tmp_path / "token").write_text(f"{CLIENT_SECRET}\n")
        env = {"AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "client"}
        assert lake.is_read(AZURE_FEDERATED_TOKEN_FILE=str(tmp_path / "token"), **env)
        assert lake.forms()[0]["client_assertion_type"].endswith("jwt-bearer")

    def test_the_machine_s_login_on_request(self, lake):
        assert lake.is_read(INSTANCE)
        assert lake.store.seen("/token")[0].query["resource"] == "https://storage.azure.com"

    def test_the_login_of_az(self, lake, home):
        def az(script):
            (home / "az").write_text(f"#!/bin/sh\n{script}\n")
            (home / "az").chmod(0o755)
            return {"PATH": f"{home}:{os.environ['PATH']}"}

        said = json.dumps({"accessToken": lake.store.new_token(), "expires_on": 32503680000})
        env = az(f"echo \"$@\" >>{home}/runs; echo '{said}'")
        assert "no keys were found" in lake.refusal(**env)
        (home / ".azure").mkdir()
        (home / ".azure/azureProfile.json").touch()
        assert lake.is_read(**env)
        assert (home / "runs").read_text() == (
            "account get-access-token --output json --scope https://storage.azure.com/.default\n"
        )
        assert "'az login' renews" in lake.refusal(**az("exit 1"))
