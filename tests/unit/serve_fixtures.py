"""Serves a small table in several ways, for test_remote_faults.c, until its input ends.

It works in the folder given, which is also the tests' home. Each line of input gets one in reply:

    source FIXTURE, options FIXTURE    how to open it
    commit 0, commit 1                 takes back, or makes, the table's last commit
    fail WAY N PERSISTS                sets a fault; tells whether the last one was reached
"""

import contextlib
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import Table
from support.samples import SIMPLE, numbered
from support.scripted import Reply, Slice, as_options, mishap, reply_with
from support.scripted_aws import WEB_TOKEN, ScriptedAws, arn
from support.scripted_azure import ScriptedAzure
from support.scripted_gcs import ROBOT, ScriptedGcs
from support.scripted_metastores import ScriptedGlue, ScriptedHive
from support.scripted_rest import CLIENT_ID, CLIENT_SECRET, ScriptedRest
from support.scripted_s3 import KEY_ID, SECRET, ScriptedS3
from support.scripted_signer import TOKEN, SigningRest
from support.sql_catalog import Database
from support.views import view_metadata, write_view

WAYS = {
    "busy": reply_with(503),
    "refused": reply_with(403),
    "cut": mishap("cut"),
    "gateway": reply_with(404, b"<html><body>No such site</body></html>"),
}


class Front:
    """Stands before each server. It fails the Nth request, and remembers replies to save time."""

    def __init__(self):
        self.lock = threading.Lock()
        self.fault, self.target, self.persists, self.count = None, 0, False, 0
        self.version, self.replies = None, {}

    def set_fault(self, way, target, persists):
        with self.lock:
            reached = 0 < self.target <= self.count
            self.fault, self.target, self.persists = WAYS[way], int(target), persists == "1"
            self.count = 0
        return int(reached)

    def __call__(self, request, answer):
        with self.lock:
            self.count += 1
            strikes = self.count == self.target or (self.persists and 0 < self.target < self.count)
        if strikes and self.fault is WAYS["refused"] and "pageToken" in request.target:
            return Reply(401)  # after a 403, the rest of a namespace is rightly shown
        if strikes:
            return self.fault(request, answer)
        # A signature holds the time, so it is checked again each second.
        key = (self.version, request.target, request.body, *request.headers.items())
        if key not in self.replies:
            reply = answer(request)
            if isinstance(part := reply.body, Slice):
                reply.body = part.path.read_bytes()[part.offset :][: part.length]
            self.replies[key] = reply
        return self.replies[key]


class Stage:
    def __init__(self, home, front, serve):
        self.home, self.front = home, front
        self.s3 = serve(ScriptedS3({"lake": home / "lake"}))
        self.aws = serve(ScriptedAws(self.s3.keys))
        self.rest, self.signed = serve(ScriptedRest({})), serve(ScriptedRest({}))
        self.glue, self.hive = serve(ScriptedGlue({})), serve(ScriptedHive({}))
        self.remote = self.make_table(home / "lake/sales/orders", "s3://lake/sales/orders")
        self.google = serve(ScriptedGcs(self.s3.buckets))
        self.azure = serve(ScriptedAzure(self.s3.buckets))
        self.azure_sas = self.azure.vend()
        self.signer = serve(SigningRest({("sales", "orders"): self.remote}, self.s3))
        self.signer.reply_headers = {"Cache-Control": "private"}
        self.local = self.make_table(home / "warehouse/sales/orders")
        (home / "warehouse/sales/up").symlink_to("..")
        (self.remote.path / "metadata/version-hint.text").write_text("2")
        self.database = Database(home / "catalog.db")
        self.versions = {table: table.metadata_files[-1] for table in (self.remote, self.local)}
        self.point()
        self.set_up_catalog()
        self.set_up_other_catalogs()
        self.write_settings()
        self.write_google_login()

    @staticmethod
    def make_table(path, location=None):
        table = Table(path, SIMPLE, location=location)
        # More than the request for the footer brings, so that columns are fetched ahead.
        table.append([(0, "x" * 70_000)])
        table.append(numbered(2, 3))
        table.tag("last", table.current)
        return table

    def set_up_catalog(self):
        vended = [{"prefix": "s3://lake/sales", "config": self.rest.vend(self.s3)}]
        self.rest.extras = lambda: {"storage-credentials": vended}
        self.rest.tables["sales", "orders"] = self.remote
        self.rest.empty_namespaces = {("sales", "eu"), ("sales", "us")}
        self.rest.config = {"defaults": {"prefix": "main"}, "overrides": {"header.X-Realm": "r"}}
        self.rest.root, self.rest.page_size, self.rest.tokens = "/v1/main/", 1, set()

    def set_up_other_catalogs(self):
        view = {"table_type": "iceberg-view", "metadata_location": str(write_view(self.home))}
        for metastore in (self.glue, self.hive):
            metastore.tables = {("sales", "orders"): self.local, ("sales", "recent"): view}
        self.glue.page_size = 1
        self.signed.signing = ("us-east-1", "glue")
        self.signed.tables["sales", "orders"] = self.local
        self.signed.views["sales", "recent"] = view_metadata()

    def write_settings(self):
        keys = json.dumps({"AccessKeyId": KEY_ID, "SecretAccessKey": SECRET})
        (self.home / ".aws").mkdir()
        (self.home / ".aws/config").write_text(
            f"[profile work]\nregion = us-east-1\ncredential_process = echo '{keys}'\n"
            f"[profile reader]\nrole_arn = {arn('reader')}\nsource_profile = pod\n"
            f"endpoint_url = {self.aws.url}\n"
            f"[profile pod]\nrole_arn = {arn('pod')}\nweb_identity_token_file = ~/token\n"
            f"[profile instance]\nec2_metadata_service_endpoint = {self.aws.url}\n"
        )
        (self.home / "token").write_text(WEB_TOKEN)
        (self.home / ".pyiceberg.yaml").write_text(f"catalog:\n main:\n  uri: {self.database.uri}")

    def write_google_login(self):
        """A service account that acts as another."""
        key = self.google.robot_key = self.home / "key.pem"
        subprocess.run(["openssl", "genrsa", "-out", key, "1024"], check=True, capture_output=True)
        robot = {"type": "service_account", "client_email": ROBOT, "private_key": key.read_text()}
        login = {
            "type": "impersonated_service_account",
            "source_credentials": robot | {"token_uri": f"{self.google.url}/token"},
            "service_account_impersonation_url": f"{self.google.url}/other:generateAccessToken",
        }
        (self.home / "google.json").write_text(json.dumps(login))

    def point(self):
        self.database.point("sales", "orders", self.local)

    def commit(self, made):
        self.front.version = made
        for table, path in self.versions.items():
            if made == "1" and not path.exists():
                table.metadata_files.append((table.path / "late").rename(path))
            if made == "0" and path.exists():
                table.metadata_files.pop().rename(table.path / "late")
        self.point()

    def fixture(self, name):
        """Its SOURCE and its options. A store's endpoint is always ours."""
        endpoint = {"s3.endpoint": self.s3.url}
        credential = {"credential": f"{CLIENT_ID}:{CLIENT_SECRET}"}
        signing = {
            "rest.sigv4-enabled": "true",
            "rest.signing-name": "glue",
            "client.profile-name": "work",
            "view-endpoints-supported": "true",
        }
        return {
            "s3": (self.remote.location, self.s3.properties),
            "s3 with a profile": (self.remote.location, endpoint | {"s3.profile-name": "work"}),
            "s3 with roles": (self.remote.location, endpoint | {"s3.profile-name": "reader"}),
            "s3 on an instance": (
                self.remote.location,
                endpoint | {"s3.profile-name": "instance", "instance-credentials": "true"},
            ),
            "s3 warehouse": ("s3://lake", self.s3.properties),
            "google": (
                f"{self.google.root}/sales/orders",
                self.google.endpoint | {"gcs.credentials-path": "~/google.json"},
            ),
            "azure": (f"{self.azure.root}/sales/orders", self.azure.properties),
            "azure with a sas": (f"{self.azure.root}/sales/orders", self.azure_sas),
            "rest that signs": (self.signer.url, endpoint | {"token": TOKEN}),
            "warehouse": (self.home / "warehouse", {}),
            "rest": (self.rest.url, endpoint | credential),
            "signed rest": (self.signed.url, endpoint | signing),
            "glue": ("glue:1", endpoint | self.glue.properties),
            "hive": (self.hive.url, endpoint | {"ugi": "me:us"}),
            "sql": (self.database.uri, {}),
            "named": ("catalog:main", {}),
        }[name]


def main():
    home = Path(sys.argv[1]).resolve()
    shutil.rmtree(home, ignore_errors=True)
    front = Front()
    with contextlib.ExitStack() as stack:

        def serve(server):
            server.inject(front)
            return stack.enter_context(server)

        stage = Stage(home, front, serve)
        commands = {
            "source": lambda name: stage.fixture(name)[0],
            "options": lambda name: ",".join(
                as_options(stage.fixture(name)[1] | {"http.retries": 0})
            ),
            "commit": stage.commit,
            "fail": lambda words: front.set_fault(*words.split()),
        }
        for line in sys.stdin:
            command, _, argument = line.strip().partition(" ")
            print(commands[command](argument), flush=True)


if __name__ == "__main__":
    main()
