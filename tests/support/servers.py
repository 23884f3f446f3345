"""SeaweedFS and MinIO, started on 127.0.0.1 for the length of a `with` block."""

import contextlib
import hashlib
import http.client
import json
import os
import random
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from .scripted import Request, as_options, signature

KEY_ID, SECRET, REGION = "testkey", "testsecret", "us-east-1"
START_SECONDS = 90
PERSONAL_PREFIXES = ("AWS_", "AZURE_", "CLOUDSDK_", "GCE_", "GOOGLE_", "PYICEBERG_", "STORAGE_")
GRPC_OFFSET = 10000  # SeaweedFS takes this port too, for each that it is given


@contextlib.contextmanager
def closed_port() -> Iterator[str]:
    """The URL of a port that is ours, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


def is_free(port: int) -> bool:
    with socket.socket() as probe, contextlib.suppress(OSError):
        probe.bind(("127.0.0.1", port))
        return True
    return False


def knock(port: int) -> None:
    socket.create_connection(("127.0.0.1", port), timeout=5).close()


def free_ports(count: int) -> list[int]:
    """Below those that the kernel hands out, so that none is taken meanwhile."""
    candidates = random.SystemRandom().sample(range(12000, 20000), 100)
    return [port for port in candidates if is_free(port) and is_free(port + GRPC_OFFSET)][:count]


def is_personal(name: str) -> bool:
    """Whether an environment variable could lead a client to an account or a proxy."""
    name = name.upper()
    return name.startswith(PERSONAL_PREFIXES) or name.endswith(
        ("_PROXY", "_CA_BUNDLE", "SSL_CERT_FILE")
    )


def impersonal(home: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not is_personal(name)}
    return kept | {"HOME": str(home), "AWS_EC2_METADATA_DISABLED": "true"}


class Store:
    """A running S3 server. SeaweedFS also has `catalog`, the URL of its REST catalog."""

    def __init__(self, port: int, catalog: str = "") -> None:
        self.port, self.catalog = port, catalog
        self.properties = {
            "s3.endpoint": f"http://127.0.0.1:{port}",
            "s3.region": REGION,
            "s3.access-key-id": KEY_ID,
            "s3.secret-access-key": SECRET,
        }
        self.options = as_options(self.properties)

    def put(self, path: str, body: bytes = b"") -> None:
        """Makes the bucket or the object BUCKET[/KEY]."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{now[:8]}/{REGION}/s3/aws4_request"
        headers = {
            "host": f"127.0.0.1:{self.port}",
            "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
            "x-amz-date": now,
        }
        request = Request("PUT", f"/{quote(path)}", headers)
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{scope}, SignedHeaders={';'.join(headers)}, "
            f"Signature={signature(request, SECRET, scope, list(headers))}"
        )
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(connection):
            connection.request("PUT", request.target, body, headers)
            reply = connection.getresponse()
            if reply.status != 200:
                raise OSError(f"PUT {path}: {reply.status} {reply.read()!r}")

    def upload(self, folder: Path, prefix: str) -> None:
        def put_file(path: Path) -> None:
            key, body = f"{prefix}/{path.relative_to(folder)}", path.read_bytes()
            for pause in (0.1, 0.5, 2):  # a busy SeaweedFS may ask to be tried again
                with contextlib.suppress(OSError):
                    return self.put(key, body)
                time.sleep(pause)
            return self.put(key, body)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(put_file, filter(Path.is_file, folder.rglob("*"))))


@contextlib.contextmanager
def running(command: list[str], folder: Path, **more: str) -> Iterator[Callable[..., None]]:
    """Gives a function that repeats an action until the server lets it succeed."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("wb") as log:
        env = impersonal(folder) | more
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)

    def once_ready(action: Callable[..., object], *arguments: object) -> None:
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                action(*arguments)
                return
            time.sleep(0.1)
        raise RuntimeError(f"{command[0]} did not start:\n{(folder / 'log').read_text()[-3000:]}")

    try:
        yield once_ready
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[Store]:
    """With the bucket "plain"."""
    store = Store(free_ports(1)[0])
    command = f"minio server --address 127.0.0.1:{store.port} --certs-dir certs data"
    quiet = dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
    keys = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET}
    with running(command.split(), folder, **quiet, **keys) as once_ready:
        once_ready(store.put, "plain")
        yield store


@contextlib.contextmanager
def seaweedfs(folder: Path) -> Iterator[Store]:
    """With the bucket "plain", and the bucket "lake" behind its catalog."""
    master, volume, filer, s3, iceberg = free_ports(5)
    store = Store(s3, f"http://127.0.0.1:{iceberg}")
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List", "Tagging"],
    }
    (folder / "data").mkdir(parents=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    common = "-ip=127.0.0.1 -ip.bind=127.0.0.1"
    back = f"""weed server {common} -dir=../data -master.telemetry=false -master.port={master}
        -volume.port={volume} -master.volumeSizeLimitMB=64 -volume.max=50
        -volume.preStopSeconds=0"""
    # Apart, to name the master as it names itself: a filer that is redirected may spin for good.
    front = f"""weed filer {common} -master=127.0.0.1:{master}.{master + GRPC_OFFSET} -port={filer}
        -defaultStoreDir=../data -s3 -s3.ip.bind=127.0.0.1 -s3.port={s3} -s3.port.iceberg={iceberg}
        -s3.config=../s3.json"""
    with (
        running(back.split(), folder / "back") as once_up,
        contextlib.ExitStack() as stack,
    ):
        once_up(knock, volume)
        once_ready = stack.enter_context(running(front.split(), folder / "front"))
        once_ready(store.put, "plain")
        once_ready(store.put, "plain/ready", b"once a volume takes this")
        subprocess.run(
            ["weed", "shell", f"-master=127.0.0.1:{master}", f"-filer=127.0.0.1:{filer}"],
            input=b"s3tables.bucket -create -name lake -account 000000000000\n",
            env=impersonal(folder),
            capture_output=True,
            check=True,
            timeout=START_SECONDS,
        )
        yield store
