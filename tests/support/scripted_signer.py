"""A REST catalog that signs each request to S3, and hands out no keys."""

import datetime
import hashlib
import json
from urllib.parse import urlsplit

from .scripted import Request, signature
from .scripted_rest import ScriptedRest, as_json, rest_error

OWN_ROUTE = "/v1/namespaces/sales/tables/orders/sign"
TOKEN = "token-of-the-user"


class SigningRest(ScriptedRest):
    """Signs at `route` alone, with keys that only it and `s3` know."""

    def __init__(self, tables, s3):
        super().__init__(tables)
        self.tokens = {TOKEN}
        self.route, self.reply_headers = OWN_ROUTE, {}
        self.settings = {"s3.endpoint": s3.url, "s3.remote-signing-enabled": "true"}
        self.extras = lambda: {"config": self.settings}
        self.secret = "known-to-the-signer"
        s3.keys["signer"] = (self.secret, None)

    def sign(self, asked):
        url = urlsplit(asked["uri"])
        now = datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%SZ")
        headers = {name.lower(): values[0] for name, values in asked["headers"].items()}
        headers |= {"host": url.netloc, "x-amz-date": now}
        headers["x-amz-content-sha256"] = hashlib.sha256().hexdigest()
        names, scope = sorted(headers), f"{now[:8]}/{asked['region']}/s3/aws4_request"
        request = Request(asked["method"], f"{url.path}?{url.query}", headers)
        headers["Authorization"] = (
            f"AWS4-HMAC-SHA256 Credential=signer/{scope}, SignedHeaders={';'.join(names)}, "
            f"Signature={signature(request, self.secret, scope, names)}"
        )
        return {"uri": asked["uri"], "headers": {name: [value] for name, value in headers.items()}}

    def answer(self, request):
        if request.method != "POST":
            return super().answer(request)
        if request.target != self.route:
            return rest_error(403 if "lapsed" in request.target else 404, "Refused", "not here")
        assert request.headers["content-type"] == "application/json"
        reply = as_json(self.sign(json.loads(request.body)), **self.reply_headers)
        return self.refusal(request) or reply
