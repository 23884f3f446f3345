"""Where AWS's keys come from: STS, a container's agent and an instance's metadata service."""

import hashlib
import itertools
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from .scripted import Reply, Request, Scripted, is_signed_by, signer
from .scripted_rest import as_json

ROLES = "/latest/meta-data/iam/security-credentials/"
WEB_TOKEN, POD_TOKEN, SESSION = "hunter2.web+token", "hunter2-pod-token", "hunter2-session"


def arn(role: str) -> str:
    return f"arn:aws:iam::123456789012:role/{role}"


def sts_error(status: int, code: str, message: str = "") -> Reply:
    error = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
    return Reply(status, f"<ErrorResponse>{error}</ErrorResponse>".encode())


def form_of(request: Request) -> dict[str, str]:
    return dict(parse_qsl(request.body.decode()))


class ScriptedAws(Scripted):
    """It adds the keys that it issues to `keys`, as ScriptedS3 has them.

    Their ids are NAME.NUMBER. A role's name goes on with "-by-" and the name of whoever asked.
    """

    def __init__(self, keys, certificate=None):
        super().__init__(certificate=certificate)
        self.keys, self.numbers = keys, itertools.count()
        self.lifetime = 3600
        self.web_token, self.pod_token = WEB_TOKEN, POD_TOKEN
        self.has_sessions = True

    def issue(self, name: str, token_member: str = "SessionToken") -> dict[str, object]:
        key_id = f"{name}.{next(self.numbers)}"
        secret, token = self.keys[key_id] = (f"hunter2/{key_id}", f"hunter2+{key_id}=")
        end = datetime.now(UTC) + timedelta(seconds=self.lifetime)
        return {
            "Version": 1,
            "AccessKeyId": key_id,
            "SecretAccessKey": secret,
            token_member: token,
            "Expiration": end.isoformat(timespec="microseconds"),
        }

    def refusal(self, request: Request, form: dict[str, str]) -> Reply | None:
        key_id, _, service = signer(request)
        if form["Action"] == "AssumeRoleWithWebIdentity":
            if form["WebIdentityToken"] == self.web_token and not key_id:
                return None
            return sts_error(400, "InvalidIdentityToken", f"Not {form['WebIdentityToken']}")
        secret, token = self.keys.get(key_id, (None, None))
        if not secret or request.headers.get("x-amz-security-token") != token:
            return sts_error(403, "InvalidClientTokenId", f"No key {key_id}")
        digest = hashlib.sha256(request.body).hexdigest()
        covers_body = request.headers.get("x-amz-content-sha256", digest) == digest
        if service == "sts" and covers_body and is_signed_by(request, secret):
            return None
        return sts_error(403, "SignatureDoesNotMatch")

    def as_sts(self, request: Request) -> Reply:
        form = form_of(request)
        if form["Version"] != "2011-06-15" or not form["RoleSessionName"]:
            return sts_error(400, "ValidationError")
        if refusal := self.refusal(request, form):
            return refusal
        asker = signer(request)[0].partition(".")[0] or "web"
        keys = self.issue(f"{form['RoleArn'].rpartition('/')[2]}-by-{asker}")
        xml = "".join(f"<{name}>{value}</{name}>" for name, value in keys.items())
        for name in ("Credentials", f"{form['Action']}Result", f"{form['Action']}Response"):
            xml = f"<{name}>{xml}</{name}>"
        return Reply(200, xml.encode())

    def as_instance(self, request: Request) -> Reply:
        if request.path == "/latest/api/token":
            asks = "x-aws-ec2-metadata-token-ttl-seconds" in request.headers
            opens = self.has_sessions and asks and request.method == "PUT"
            return Reply(200, SESSION.encode()) if opens else Reply(405)
        if self.has_sessions and request.headers.get("x-aws-ec2-metadata-token") != SESSION:
            return Reply(401)
        if request.method == "GET" and request.path == ROLES:
            return Reply(200, b"its+role")
        if request.method == "GET" and request.path == f"{ROLES}its+role":
            return as_json(self.issue("instance", "Token"))
        return Reply(404)

    def answer(self, request: Request) -> Reply:
        if request.method == "POST":
            return self.as_sts(request)
        if request.path != "/pod":
            return self.as_instance(request)
        if (token := request.headers.get("authorization")) != self.pod_token:
            return as_json({"message": f"Not {token}"}, 401)
        return as_json(self.issue("container", "Token"))
