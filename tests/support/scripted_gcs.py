"""Local folders served as buckets of Google Cloud Storage, and Google's server for tokens."""

import base64
import dataclasses
import itertools
import json
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from .scripted import Reply, Request, Scripted, as_options
from .scripted_s3 import etag, get_object, page_of

TOKEN, REFRESH_TOKEN = "token-of-the-user", "refresh/token+of-the-user"
ROBOT = "robot@example.invalid"
MARK = {"X-GUploader-UploadID": "scripted"}


def gcs_error(request: Request, status: int, message: str) -> Reply:
    """As at Google, in plain text for those who asked for an object's bytes."""
    document = json.dumps({"error": {"code": status, "message": message}})
    return Reply(status, (message if "alt" in request.query else document).encode(), dict(MARK))


def listed(root: Path, key: str) -> dict[str, str]:
    status = (root / key).stat()
    updated = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(status.st_mtime))
    return {"name": key, "size": str(status.st_size), "etag": etag(status), "updated": updated}


def decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "==")


def verified_claims(assertion: str, key: Path) -> dict[str, str] | None:
    """By the openssl program, with the public half of a key in PEM."""
    signed, _, signature = assertion.rpartition(".")
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(decode(signature))
        command = ["openssl", "dgst", "-sha256", "-prverify", str(key), "-signature", file.name]
        done = subprocess.run(command, input=signed.encode(), capture_output=True)
    header, claims = (json.loads(decode(part)) for part in signed.split("."))
    return claims if done.returncode == 0 and header["alg"] == "RS256" else None


class ScriptedGcs(Scripted):
    """`tokens` are the valid ones, unless it is `public`. It issues more at /token."""

    root = "gs://lake"

    def __init__(
        self, buckets: Mapping[str, Path], latency: float = 0, certificate: Path | None = None
    ) -> None:
        super().__init__(latency, certificate)
        self.buckets, self.public = buckets, False
        self.tokens = {TOKEN}
        self.refresh_tokens = {REFRESH_TOKEN}
        self.robot_key: Path | None = None
        self.page_size = 1000
        self.serials = itertools.count(1)

    @property
    def endpoint(self) -> dict[str, str]:
        return {"gcs.service.host": self.url}

    @property
    def properties(self) -> dict[str, str]:
        return self.endpoint | {"gcs.oauth2.token": TOKEN}

    @property
    def options(self) -> list[str]:
        return as_options(self.properties)

    def new_token(self) -> str:
        self.tokens.add(token := f"vended-token-{next(self.serials)}")
        return token

    def vend(self, life: float = 3600) -> dict[str, str]:
        """New keys, as a table's config."""
        end = str(int((time.time() + life) * 1000))
        keys = {"gcs.oauth2.token": self.new_token(), "gcs.oauth2.token-expires-at": end}
        return self.endpoint | keys

    def lapse(self) -> None:
        self.tokens.clear()

    def issue(self, request: Request) -> Reply:
        form = dict(parse_qsl(request.body.decode()))
        if request.method == "GET":
            known = request.headers.get("metadata-flavor") == "Google"
        elif form["grant_type"] == "refresh_token":
            known = form["refresh_token"] in self.refresh_tokens and "client_secret" in form
        else:
            claims = self.robot_key and verified_claims(form["assertion"], self.robot_key)
            wanted = {"iss": ROBOT, "aud": f"{self.url}/token"}
            known = bool(claims and wanted.items() <= claims.items())
        if not known:
            problem = {"error": "invalid_grant", "error_description": f"Revoked: {form}"}
            return Reply(400, json.dumps(problem).encode())
        said = {"access_token": self.new_token(), "expires_in": 3599}
        return Reply(200, json.dumps(said).encode())

    def list_objects(self, root: Path, query: Mapping[str, str]) -> Reply:
        after = query.get("pageToken", "").removeprefix("a+b/=")
        page, more = page_of(root, query, after, self.page_size)
        said = {
            "kind": "storage#objects",
            "items": [listed(root, key) for key in page if not key.endswith("/")],
            "prefixes": [key for key in page if key.endswith("/")],
            "nextPageToken": more and f"a+b/={page[-1]}",
        }
        return Reply(200, json.dumps({k: v for k, v in said.items() if v}).encode())

    def answer(self, request: Request) -> Reply:
        if request.path.endswith("/token"):
            return self.issue(request)
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not self.public and token not in self.tokens:
            return gcs_error(request, 401, f"Invalid Credentials: {token}")
        if request.path.endswith(":generateAccessToken"):
            said = {"accessToken": self.new_token(), "expireTime": "2999-01-01T00:00:00Z"}
            return Reply(200, json.dumps(said).encode())
        bucket, _, *key = map(unquote, request.path.removeprefix("/storage/v1/b/").split("/"))
        if bucket not in self.buckets:
            return gcs_error(request, 404, "The specified bucket does not exist.")
        if not key:
            return self.list_objects(self.buckets[bucket], request.query)
        (name,) = key  # its slashes must come encoded
        reply = get_object(self.buckets[bucket] / name, request.headers.get("range", ""))
        if reply.status == 404:
            return gcs_error(request, 404, f"No such object: {bucket}/{name}")
        return dataclasses.replace(reply, headers=reply.headers | MARK)
