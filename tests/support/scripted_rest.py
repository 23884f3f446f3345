"""A REST catalog over tables of the test's own: paging, ETags, OAuth2 and vended keys."""

import base64
import itertools
import json
import time
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from .scripted import Reply, Scripted, is_signed_by, signer
from .scripted_s3 import KEY_ID, SECRET

CLIENT_ID, CLIENT_SECRET = "analyst", "client&secret:of=the+user"


def as_json(document, status=200, **headers):
    return Reply(status, json.dumps(document).encode(), headers)


def rest_error(status, kind, message):
    return as_json({"error": {"type": kind, "message": message, "code": status}}, status)


class ScriptedRest(Scripted):
    """`tables` maps tuples of names to a support.Table. Its attributes set its behaviour."""

    def __init__(self, tables, latency=0, certificate: Path | None = None):
        super().__init__(latency, certificate)
        self.tables = dict(tables)
        self.views = {}  # likewise, to their metadata
        self.empty_namespaces = set()
        self.config = {"defaults": {}, "overrides": {}}
        self.warehouse = None  # if set, the only one there is
        self.root = "/v1/"  # what comes before "namespaces"
        self.separator = "\x1f"
        self.page_size = 1000
        self.heeds_parent = self.sends_etags = True
        self.tokens = None  # if set, the valid ones
        self.token_life = 3600
        self.signing = None  # if set, the region and the service
        self.keys = {KEY_ID: (SECRET, None)}  # that may sign
        self.extras = dict  # gives more members for a table's reply
        self.serials = itertools.count(1)

    def vend(self, s3, life=None):
        """New keys that `s3` accepts, as a table's config."""
        serial = next(self.serials)
        key_id, secret, token = (f"vended-{part}-{serial}" for part in ("id", "secret", "token"))
        s3.keys[key_id] = (secret, token)
        keys = {"access-key-id": key_id, "secret-access-key": secret, "session-token": token}
        if life:
            keys["session-token-expires-at-ms"] = str(int((time.time() + life) * 1000))
        return {"s3.endpoint": s3.url} | {f"s3.{name}": value for name, value in keys.items()}

    @property
    def namespaces(self):
        known = {name[:-1] for name in self.tables} | self.empty_namespaces
        return {name[:count] for name in known for count in range(1, len(name) + 1)}

    def issue_token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        client = (form.get("client_id"), form.get("client_secret"))
        if (header := request.headers.get("authorization", "")).startswith("Basic "):
            client = tuple(base64.b64decode(header[6:]).decode().split(":", 1))
        if form["grant_type"] != "client_credentials" or client != (CLIENT_ID, CLIENT_SECRET):
            return as_json({"error": "invalid_client", "error_description": f"not {client}"}, 401)
        token = f"issued-token-{next(self.serials)}"
        self.tokens.add(token)
        life = self.token_life
        return as_json({"access_token": token, "token_type": "bearer", "expires_in": life})

    def refusal(self, request):
        header = request.headers.get("original-authorization" if self.signing else "authorization")
        if self.tokens is not None and header not in {f"Bearer {t}" for t in self.tokens}:
            return rest_error(401, "NotAuthorizedException", f"unknown token in '{header}'")
        key_id, *scope = signer(request)
        if self.signing and not (
            tuple(scope) == self.signing
            and key_id in self.keys
            and is_signed_by(request, self.keys[key_id][0])
        ):
            return as_json({"message": "The signature does not match."}, 403)
        return None

    def page(self, request, member, items):
        start = int(request.query.get("pageToken", "").removeprefix("at +/&=") or 0)
        end = start + self.page_size
        token = f"at +/&={end}" if end < len(items) else None
        return as_json({member: items[start:end], "next-page-token": token})

    def list_namespaces(self, request):
        parent = request.query.get("parent")
        parent = tuple(parent.split(self.separator)) if parent else ()
        if not self.heeds_parent:
            return self.page(request, "namespaces", sorted(self.namespaces))
        if parent and parent not in self.namespaces:
            return rest_error(404, "NoSuchNamespaceException", "no such parent")
        children = sorted(name for name in self.namespaces if name[:-1] == parent)
        return self.page(request, "namespaces", children)

    def load_table(self, request, name):
        if name not in self.tables:
            return rest_error(404, "NoSuchTableException", "no such table")
        if request.method == "HEAD":
            return Reply(204)
        table = self.tables[name]
        path = table.metadata_files[-1]
        headers = {"ETag": f'W/"{path.name}"'} if self.sends_etags else {}
        if headers and request.headers.get("if-none-match") == headers["ETag"]:
            return Reply(304)
        reply = {"metadata-location": table.location_of(path)}
        return as_json(
            reply | {"metadata": json.loads(path.read_text())} | self.extras(), **headers
        )

    def load_view(self, name):
        if name not in self.views:
            return rest_error(404, "NoSuchViewException", "no such view")
        return as_json({"metadata-location": "s3://lake/unread", "metadata": self.views[name]})

    def in_namespace(self, request, steps):
        namespace = tuple(steps[0].split(self.separator))
        if namespace not in self.namespaces:
            return rest_error(404, "NoSuchNamespaceException", "no such namespace")
        if len(steps) == 1:
            return as_json({"namespace": namespace})
        of_views = steps[1] == "views"
        if len(steps) == 3:
            name = (*namespace, steps[2])
            return self.load_view(name) if of_views else self.load_table(request, name)
        known = self.views if of_views else self.tables
        names = sorted(name[-1] for name in known if name[:-1] == namespace)
        return self.page(
            request, "identifiers", [{"namespace": namespace, "name": n} for n in names]
        )

    def answer(self, request):
        if request.method == "POST":
            return self.issue_token(request)
        if refusal := self.refusal(request):
            return refusal
        if request.path.endswith("/v1/config"):
            if self.warehouse not in (None, request.query.get("warehouse")):
                return rest_error(404, "NoSuchWarehouseException", "no such warehouse")
            return as_json(self.config)
        if not request.path.startswith(f"{self.root}namespaces"):
            return Reply(404)
        steps = [unquote(step) for step in request.path.removeprefix(self.root).split("/")[1:]]
        return self.in_namespace(request, steps) if steps else self.list_namespaces(request)
