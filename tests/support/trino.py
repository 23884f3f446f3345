"""Trino, which reads and writes tables with Iceberg's Java library, and its values in our form."""

import base64
import json
import shutil
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from .catalog_servers import INSTALLED, Server
from .schema import kind_of
from .values import spelled, stored

CATALOG, SCHEMA = "lake", "interop"
TIMEOUT_SECONDS = 120


class TrinoError(Exception):
    pass


def trino_server() -> Server | None:
    """Its catalog is a folder. None if tests/interop/run has not installed it."""
    home = INSTALLED / "trino/opt/trino-server"
    if not home.exists() or not shutil.which("java"):
        return None
    server = Server()
    (server.folder / "etc/catalog").mkdir(parents=True)
    (server.folder / "plugin").mkdir()
    (server.folder / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
    files = {
        "etc/config.properties": {
            "coordinator": "true",
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": server.port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://127.0.0.1:{server.port}",
            "plugin.dir": server.folder / "plugin",
            "web-ui.enabled": "false",
            "task.concurrency": 1,
        },
        f"etc/catalog/{CATALOG}.properties": {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "TESTING_FILE_METASTORE",
            "hive.metastore.catalog.dir": server.properties["warehouse"],
            "iceberg.register-table-procedure.enabled": "true",
        },
    }
    for name, settings in files.items():
        (server.folder / name).write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    server.command = ["java", "-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m"]
    server.command += ["-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true"]
    server.command += ["-Dfile.encoding=UTF-8", "-Duser.timezone=UTC"]
    server.command += ["-Dconfig=etc/config.properties", "-cp", f"{home}/lib/*"]
    server.command += ["io.trino.server.TrinoServer"]

    def check() -> None:
        if "SERVER STARTED" not in (server.folder / "log").read_text():
            raise ConnectionRefusedError

    server.check = check
    return server


class Trino:
    def __init__(self, port: int) -> None:
        self.port = port
        self.run(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")

    def run(self, sql: str) -> list[list[Any]]:
        headers = {
            "X-Trino-User": "test",
            "X-Trino-Catalog": CATALOG,
            "X-Trino-Schema": SCHEMA,
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        }
        # Its command line takes the semicolon off, and the server does not.
        statement = sql.replace(";\n", "\n").encode()
        request = Request(f"http://127.0.0.1:{self.port}/v1/statement", statement, headers)
        rows, opener = [], build_opener(ProxyHandler({}))
        while True:
            with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                reply = json.load(response)
            if "error" in reply:
                raise TrinoError(f"{reply['error']['message']}\n{sql}")
            rows += reply.get("data", [])
            if "nextUri" not in reply:
                return rows
            request = Request(reply["nextUri"], headers=headers)

    def rows(self, sql: str, fields: list[dict[str, Any]]) -> list[Any]:
        """As rows.jsonl would give them, if the result's columns are these of a schema."""
        return [from_trino({"type": "struct", "fields": fields}, row) for row in self.run(sql)]


def from_trino(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    match kind_of(kind):
        case "struct":
            pairs = zip(kind["fields"], value, strict=True)
            return {f["name"]: from_trino(f["type"], item) for f, item in pairs}
        case "list":
            return [from_trino(kind["element"], item) for item in value]
        case "map":
            return [{"key": k, "value": from_trino(kind["value"], v)} for k, v in value.items()]
        case "float" | "double":
            return spelled(kind, stored(kind, float(value)))
        case "timestamp" | "timestamptz":
            return value.replace(" UTC", "+00:00").replace(" ", "T")
        case "binary" | "fixed":
            return base64.b64decode(value).hex()
        case _:
            return value
