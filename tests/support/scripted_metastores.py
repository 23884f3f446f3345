"""Glue and a Hive metastore over tables of the test's own, for what moto and Hive 2.3 never do."""

import hashlib
import json
import struct

from .scripted import Handler, Reply, Request, Scripted, is_signed_by, signer
from .scripted_rest import as_json
from .scripted_s3 import KEY_ID, SECRET

REGION = "eu-west-1"
I32, STRING, STRUCT, MAP, LIST = 8, 11, 12, 13, 15
REPLY, EXCEPTION = 2, 3


class ScriptedMetastore(Scripted):
    """`tables` maps (database, name) to a support.Table or to parameters. Case is ignored."""

    def __init__(self, tables, latency=0):
        super().__init__(latency)
        self.tables = dict(tables)
        self.empty_databases = set()

    @property
    def databases(self):
        return sorted({database for database, _ in self.tables} | self.empty_databases)

    def names(self, database):
        return sorted(name for owner, name in self.tables if owner == database.lower())

    def parameters(self, database, name):
        table = self.tables.get((database.lower(), name.lower()))
        if table is None or isinstance(table, dict):
            return table
        location = table.location_of(table.metadata_files[-1])
        return {"table_type": "ICEBERG", "metadata_location": location}


def glue_error(name, message="", status=400):
    return as_json({"__type": f"com.amazonaws.glue#{name}", "Message": message}, status)


class ScriptedGlue(ScriptedMetastore):
    """It checks signatures, which moto does not."""

    def __init__(self, tables, latency=0):
        super().__init__(tables, latency)
        self.keys = {KEY_ID: SECRET}
        self.forbidden = set()  # actions
        self.page_size = 100
        self.properties = {
            "glue.endpoint": self.url,
            "glue.region": REGION,
            "glue.access-key-id": KEY_ID,
            "glue.secret-access-key": SECRET,
        }

    def calls(self, action):
        target = f"AWSGlue.{action}"
        return [json.loads(r.body) for r in self.requests if r.headers["x-amz-target"] == target]

    def refusal(self, request, action):
        key_id, *scope = signer(request)
        if key_id not in self.keys:
            return glue_error("UnrecognizedClientException", f"No key {key_id} is known.")
        if not (
            scope == [REGION, "glue"]
            and "x-amz-target" in request.headers["authorization"]
            and request.headers["x-amz-content-sha256"] == hashlib.sha256(request.body).hexdigest()
            and is_signed_by(request, self.keys[key_id])
        ):
            return glue_error("InvalidSignatureException", "The signature does not match.")
        if request.headers["content-type"] != "application/x-amz-json-1.1":
            return Reply(404, b"<UnknownOperationException/>")
        return glue_error("AccessDeniedException", "No.") if action in self.forbidden else None

    def page(self, asked, member, items):
        start = int(asked.get("NextToken", "0").strip('"'))
        end = start + asked.get("MaxResults", self.page_size)
        token = {"NextToken": f'"{end}"'} if end < len(items) else {}
        return as_json({member: items[start:end]} | token)

    def describe(self, database, name):
        return {"Name": name.lower(), "Parameters": self.parameters(database, name)}

    def answer(self, request):
        action = request.headers["x-amz-target"].removeprefix("AWSGlue.")
        if refusal := self.refusal(request, action):
            return refusal
        asked = json.loads(request.body)
        database = asked.get("DatabaseName", asked.get("Name", "")).lower()
        if action == "GetDatabases":
            return self.page(asked, "DatabaseList", [{"Name": name} for name in self.databases])
        if action == "GetTable" and self.parameters(database, asked["Name"]) is not None:
            return as_json({"Table": self.describe(database, asked["Name"])})
        if action == "GetTable" or database not in self.databases:
            return glue_error("EntityNotFoundException", "Not found.")
        if action == "GetDatabase":
            return as_json({"Database": {"Name": database}})
        tables = [self.describe(database, name) for name in self.names(database)]
        return self.page(asked, "TableList", tables)


class Map(dict):
    """Of strings. A plain dict is a struct, by the ids of its fields."""


def encode(value):
    """A type and its bytes, in Thrift's binary protocol."""
    if isinstance(value, int):
        return I32, struct.pack(">i", value)
    if isinstance(value, str):
        return STRING, struct.pack(">i", len(value.encode())) + value.encode()
    if isinstance(value, list):
        items = [encode(item) for item in value]
        head = struct.pack(">bi", items[0][0] if items else STRING, len(items))
        return LIST, head + b"".join(data for _, data in items)
    if isinstance(value, Map):
        pairs = b"".join(encode(part)[1] for pair in value.items() for part in pair)
        return MAP, struct.pack(">bbi", STRING, STRING, len(value)) + pairs
    fields = ((number, *encode(member)) for number, member in value.items())
    return STRUCT, b"".join(struct.pack(">bh", t, n) + data for n, t, data in fields) + b"\0"


def decode(stream, kind):
    def take(form):
        return struct.unpack(form, stream.read(struct.calcsize(form)))

    if kind == I32:
        return take(">i")[0]
    if kind == STRING:
        return stream.read(take(">i")[0]).decode(errors="replace")
    if kind == LIST:
        item, count = take(">bi")
        return [decode(stream, item) for _ in range(count)]
    fields = {}
    while kind := take(">b")[0]:
        (number,) = take(">h")
        fields[number] = decode(stream, kind)
    return fields


def thrift_reply(method, fields, kind=REPLY):
    head = struct.pack(">HH", 0x8001, kind) + encode(method)[1] + encode(0)[1]
    return Reply(body=head + encode(fields)[1])


class ThriftHandler(Handler):
    """A request's target is the method, and its body the arguments as JSON."""

    def receive(self):
        if not self.rfile.read(4):
            return None
        method, _, arguments = (decode(self.rfile, kind) for kind in (STRING, I32, STRUCT))
        self.method = method
        return Request("CALL", method, {}, json.dumps(arguments).encode(), self.client_address[1])

    def send(self, reply, length):
        if reply.status != 200:  # a fault that was written for HTTP
            reply = thrift_reply(self.method, {1: f"failure {reply.status}", 2: 6}, EXCEPTION)
            length = len(reply.body)
        self.wfile.write(reply.body[:length])


class ScriptedHive(ScriptedMetastore):
    """As Hive 4.0.1 unless `is_old`, and then as Hive 1."""

    def __init__(self, tables, latency=0):
        super().__init__(tables, latency)
        self.listener.RequestHandlerClass = ThriftHandler
        self.url = self.url.replace("http", "thrift")
        self.is_old = False

    def describe(self, database, name):
        columns = {1: [{1: "id", 2: "bigint"}]}
        return {1: name.lower(), 4: 0, 7: columns, 9: Map(self.parameters(database, name))}

    def get_tables(self, method, database, names):
        if method != "get_table":
            return {0: [self.describe(database, name) for name in names]}
        if self.parameters(database, names) is None:
            return {2: {1: "no such table"}}
        return {0: self.describe(database, names)}

    def result(self, method, asked):
        if method == "set_ugi":
            return {0: asked["2"]}
        if method == "get_all_databases":
            return {0: self.databases}
        if method == "get_all_tables":
            return {0: self.names(asked["1"])}
        if method == "get_database":
            name = asked["1"].lower()
            return {0: {1: name}} if name in self.databases else {1: {1: name}}
        if method.endswith("_req") == self.is_old:
            return None
        if self.is_old:
            return self.get_tables(method, asked["1"], asked["2"])
        found = self.get_tables(method.removesuffix("_req"), asked["1"]["1"], asked["1"]["2"])
        return {0: {1: found[0]}} if 0 in found else found

    def answer(self, request):
        result = self.result(request.target, json.loads(request.body))
        if result is None:
            return thrift_reply(request.target, {1: "Invalid method name", 2: 1}, EXCEPTION)
        return thrift_reply(request.target, result)
