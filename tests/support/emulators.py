"""Microsoft's Azurite and Google's emulator of Cloud Storage, on 127.0.0.1.

Both are npm packages, which .ci/run installs, along with Node.
"""

import contextlib
import http.client
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote

from .catalog_servers import INSTALLED
from .scripted import Request, as_options
from .scripted_azure import ACCOUNT, HOST, KEY, shared_key
from .servers import free_ports, knock, running

NODE = str(INSTALLED / "node/bin/node")
# The emulator as a library: its own program would download a runtime for rules, and report use.
GCS_PROGRAM = """
const from = (name) => require(`firebase-tools/lib/emulator/${name}`);
const [host, port, projectId] = ["127.0.0.1", Number(process.argv[1]), "demo-test"];
const emulator = new (from("storage").StorageEmulator)({ projectId, host, port, rules: [] });
from("registry").EmulatorRegistry.set("storage", emulator);
from("storage/server").createApp(projectId, emulator).then((app) => app.listen(port, host));
"""


def modules(name: str) -> Path:
    return INSTALLED / name / "node_modules"


class Emulator:
    """A running server. `root` is the location of its one bucket."""

    root: str
    properties: dict[str, str]

    def __init__(self, port: int) -> None:
        self.port = port or free_ports(1)[0]
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def options(self) -> list[str]:
        return as_options(self.properties)

    def send(self, request: Request) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(connection):
            connection.request(request.method, request.target, request.body, request.headers)
            reply = connection.getresponse()
            if reply.status >= 300:
                raise OSError(f"{request.target}: {reply.status} {reply.read()!r}")

    def put(self, key: str, body: bytes) -> None:
        raise NotImplementedError

    def upload(self, folder: Path, prefix: str) -> None:
        def put_file(path: Path) -> None:
            self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put_file, filter(Path.is_file, folder.rglob("*"))))


class Azurite(Emulator):
    root = f"abfss://lake@{HOST}"

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.endpoint = {"adls.account-name": ACCOUNT}
        for service in ("blob", "dfs"):
            self.endpoint[f"adls.{service}-storage-authority"] = f"127.0.0.1:{self.port}"
            self.endpoint[f"adls.{service}-storage-scheme"] = "http"
        self.properties = self.endpoint | {"adls.account-key": KEY}

    def put(self, key: str, body: bytes = b"", **more: str) -> None:
        """Without a key, makes the container."""
        headers = {"x-ms-version": "2021-12-02", "x-ms-date": formatdate(usegmt=True)} | more
        headers |= {"x-ms-blob-type": "BlockBlob"} if key else {}
        headers |= {"content-length": str(len(body))} if body else {}
        target = f"/{ACCOUNT}/lake" + (f"/{quote(key)}" if key else "?restype=container")
        request = Request("PUT", target, headers, body)
        headers["authorization"] = shared_key(request)
        self.send(request)


class GcsEmulator(Emulator):
    root = "gs://lake"

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.properties = {
            "gcs.service.host": self.url,
            "gcs.oauth2.token": "which-it-does-not-check",
            "gcs.oauth2.token-expires-at": "4102444800000",
        }

    def put(self, key: str, body: bytes) -> None:
        target = f"/upload/storage/v1/b/lake/o?uploadType=media&name={quote(key, safe='')}"
        self.send(Request("POST", target, {"content-type": "application/octet-stream"}, body))


@contextlib.contextmanager
def azurite(folder: Path, port: int = 0) -> Iterator[Azurite]:
    store = Azurite(port)
    command = [NODE, str(modules("azurite") / ".bin/azurite-blob"), "--blobHost", "127.0.0.1"]
    command += ["--blobPort", str(store.port), "--inMemoryPersistence", "--silent"]
    command += ["--disableTelemetry", "--skipApiVersionCheck"]
    with running(command, folder, AZURITE_ACCOUNTS=f"{ACCOUNT}:{KEY}") as once_ready:
        once_ready(store.put, "")
        yield store


@contextlib.contextmanager
def gcs(folder: Path, port: int = 0) -> Iterator[GcsEmulator]:
    store = GcsEmulator(port)
    places = {"NODE_PATH": str(modules("gcs")), "TMPDIR": str(folder)}
    with running([NODE, "-e", GCS_PROGRAM, str(store.port)], folder, **places) as once_ready:
        once_ready(knock, store.port)
        yield store
