"""Local folders served as containers of an Azure account, and Entra's server for tokens."""

import base64
import hmac
import itertools
import json
import time
from collections.abc import Mapping
from email.utils import formatdate
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote
from xml.sax.saxutils import escape

from .scripted import Reply, Request, Scripted, as_options
from .scripted_s3 import etag, get_object, page_of

ACCOUNT, HOST = "account", "account.dfs.core.windows.net"
KEY = base64.b64encode(bytes(range(192, 256))).decode()
CLIENT_SECRET = "client&secret:of=the+application"
SIGNED_HEADERS = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
]


def azure_error(status: int, code: str, message: str = "") -> Reply:
    message = escape(f"{message}\nRequestId:1\nTime:now")
    body = f"\ufeff<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Reply(status, body.encode())


def shared_key(request: Request) -> str:
    """The Authorization header that a request should have."""
    own = sorted(item for item in request.headers.items() if item[0].startswith("x-ms-"))
    lines = [request.method, *(request.headers.get(name, "") for name in SIGNED_HEADERS)]
    lines += [*map(":".join, own), f"/{ACCOUNT}{request.path}"]
    lines += map(":".join, sorted(request.query.items()))
    mac = hmac.digest(base64.b64decode(KEY), "\n".join(lines).encode(), "sha256")
    return f"SharedKey {ACCOUNT}:{base64.b64encode(mac).decode()}"


def listed(root: Path, key: str, more: str = "") -> str:
    name = f"<Name>{escape(key)}</Name>"
    if not key.isprintable():
        name = f'<Name Encoded="true">{quote(key)}</Name>'
    if key.endswith("/"):
        return f"<BlobPrefix>{name}</BlobPrefix>"
    status = (root / key).stat()
    return (
        f"<Blob>{name}<Properties><Last-Modified>{formatdate(status.st_mtime, usegmt=True)}"
        f"</Last-Modified><Etag>{etag(status)[1:-1]}</Etag>"
        f"<Content-Length>{status.st_size}</Content-Length></Properties>{more}</Blob>"
    )


class ScriptedAzure(Scripted):
    """Takes the account's key, `signatures` of a SAS, and `tokens`, which it also issues."""

    root = f"abfss://lake@{HOST}"

    def __init__(
        self, buckets: Mapping[str, Path], latency: float = 0, certificate: Path | None = None
    ) -> None:
        super().__init__(latency, certificate)
        self.buckets, self.public = buckets, False
        self.signatures: set[str] = set()
        self.tokens: set[str] = set()
        self.page_size = 1000
        self.serials = itertools.count(1)

    @property
    def endpoint(self) -> dict[str, str]:
        return {"adls.account-host": f"{self.url}/{ACCOUNT}"}

    @property
    def properties(self) -> dict[str, str]:
        return self.endpoint | {"adls.account-key": KEY}

    @property
    def options(self) -> list[str]:
        return as_options(self.properties)

    def new_token(self) -> str:
        self.tokens.add(token := f"vended-token-{next(self.serials)}")
        return token

    def new_sas(self) -> str:
        self.signatures.add(signature := f"vended-+/{next(self.serials)}=")
        return f"sv=2021-12-02&se=2999-01-01T00%3A00%3A00Z&sp=rl&sig={quote(signature, safe='')}"

    def vend(self, life: float = 3600) -> dict[str, str]:
        """New keys, as a table's config."""
        end = str(int((time.time() + life) * 1000))
        keys = {"adls.sas-token": self.new_sas(), "adls.sas-token-expires-at-ms": end}
        return self.endpoint | {f"{name}.{HOST}": value for name, value in keys.items()}

    def lapse(self) -> None:
        self.signatures.clear()
        self.tokens.clear()

    def issue(self, request: Request) -> Reply:
        form = dict(parse_qsl(request.body.decode()))
        if request.method == "GET":
            known = request.headers.get("metadata") == "true"
        else:
            known = CLIENT_SECRET in (form.get("client_secret"), form.get("client_assertion"))
        if not known:
            problem = {"error": "invalid_client", "error_description": f"AADSTS7000215: {form}"}
            return Reply(401, json.dumps(problem).encode())
        said = {"access_token": self.new_token(), "expires_in": "3599"}
        return Reply(200, json.dumps(said).encode())

    def refusal(self, request: Request) -> Reply | None:
        header, signature = request.headers.get("authorization", ""), request.query.get("sig")
        if not header and not signature:
            return None if self.public else azure_error(404, "ResourceNotFound")
        if (
            signature in self.signatures
            or header.removeprefix("Bearer ") in self.tokens
            or header == shared_key(request)
        ):
            return None
        return azure_error(403, "AuthenticationFailed", f"Not {header or signature}.")

    def list_blobs(self, root: Path, query: Mapping[str, str]) -> Reply:
        after = unquote(query.get("marker", "").removeprefix("a+b/="))
        page, more = page_of(root, query, after, self.page_size)
        blobs = "".join(listed(root, key) for key in page)
        marker = f"<NextMarker>a+b/={quote(page[-1])}</NextMarker>" if more else "<NextMarker/>"
        text = f"\ufeff<EnumerationResults><Blobs>{blobs}</Blobs>{marker}</EnumerationResults>"
        return Reply(200, text.encode())

    def answer(self, request: Request) -> Reply:
        if request.path.endswith("/token"):
            return self.issue(request)
        if refusal := self.refusal(request):
            return refusal
        container, _, key = unquote(request.path).removeprefix(f"/{ACCOUNT}/").partition("/")
        if container not in self.buckets:
            return azure_error(404, "ContainerNotFound", "The container does not exist.")
        if request.query.get("comp") == "list":
            return self.list_blobs(self.buckets[container], request.query)
        wanted = request.headers.get("range", "")
        reply = get_object(self.buckets[container] / key, "" if "=-" in wanted else wanted)
        return azure_error(404, "BlobNotFound") if reply.status == 404 else reply
