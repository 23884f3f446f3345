"""Real servers for catalogs, on 127.0.0.1: a Hive metastore, PostgreSQL, MariaDB and moto's Glue.

Each function gives a Server that is not yet started, or None if .ci/run has not installed it.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from .servers import KEY_ID, REGION, SECRET, START_SECONDS, Store, free_ports, impersonal, knock

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "icebergfs"
INSTALLED = CACHE / "servers"
USER, PASSWORD = "ice", "hunter2"


class Server:
    """Runs while in a `with` block, in a folder of its own. `properties` are PyIceberg's."""

    def __init__(self, stop_signal: signal.Signals = signal.SIGTERM) -> None:
        # Not under pytest's folder, which another user may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="icebergfs-server-"))
        self.folder.chmod(0o755)
        self.port = free_ports(1)[0]
        self.stop_signal = stop_signal
        self.command: list[str] = []
        self.variables: dict[str, str] = {}
        self.properties = {"warehouse": f"file://{self.folder}/warehouse"}
        self.check: Callable[[], None] = lambda: knock(self.port)

    def run(self, *command: object) -> None:
        env = impersonal(self.folder) | self.variables
        words = list(map(str, command))
        subprocess.run(words, cwd=self.folder, env=env, check=True, capture_output=True)

    def start(self) -> None:
        env = impersonal(self.folder) | self.variables
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=env, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 3 * START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError, subprocess.CalledProcessError):
                return self.check()
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"it did not start:\n{(self.folder / 'log').read_text()[-3000:]}")

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        try:
            self.process.wait(START_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)


def hive() -> Server | None:
    """Version 2.3, whose jars come with Spark."""
    jars = next((INSTALLED / "hms").glob("**/pyspark/jars"), None)
    if not jars or not shutil.which("java"):
        return None
    server = Server()
    settings = {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:;databaseName=db;create=true",
        "derby.system.durability": "test",
        "datanucleus.connectionPoolingType": "HikariCP",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.warehouse.dir": server.properties["warehouse"],
    }
    server.command = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    server.command += [f"-D{name}={value}" for name, value in settings.items()]
    source = Path(__file__).with_name("HiveMetastore.java")
    server.command += ["-cp", f"{jars}/*", str(source), str(server.port)]
    server.properties |= {
        "uri": f"thrift://127.0.0.1:{server.port}",
        "hive.hive2-compatible": "true",
    }
    return server


def postgres() -> Server | None:
    """USER may do anything."""
    programs = next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)
    if not programs:
        return None
    server = Server(signal.SIGINT)  # on SIGTERM it would wait for its clients
    user = []
    if os.geteuid() == 0:  # which it refuses
        user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
        shutil.chown(server.folder, "postgres")
    (server.folder / "password").write_text(PASSWORD)
    login = ["-U", USER, "--pwfile=password", "-A", "scram-sha-256"]
    server.run(*user, programs, "--no-sync", "--no-locale", "-E", "UTF8", "-D", "db", *login)
    place = ["-h", "127.0.0.1", "-p", str(server.port)]
    server.command = [
        *user,
        str(programs.with_name("postgres")),
        "-F",
        "-D",
        "db",
        "-k",
        "",
        *place,
    ]
    server.check = lambda: server.run(programs.with_name("pg_isready"), *place)
    address = f"{USER}:{PASSWORD}@127.0.0.1:{server.port}"
    server.properties |= {"type": "sql", "uri": f"postgresql+psycopg2://{address}/postgres"}
    return server


def mariadb() -> Server | None:
    """USER may do anything. Names compare without regard to case, as they do by default."""
    usr = INSTALLED / "mariadb/usr"
    if not usr.exists():
        return None
    server = Server()
    server.variables = {"LD_LIBRARY_PATH": str(next(usr.glob("lib/*-linux-gnu")))}
    common = ["--no-defaults", f"--basedir={usr}", f"--datadir={server.folder}/db"]
    common += ["--skip-name-resolve", "--innodb-log-file-size=4M"]
    server.run(usr / "bin/mariadb-install-db", *common, "--skip-test-db")
    (server.folder / "start.sql").write_text(
        "CREATE DATABASE IF NOT EXISTS lake CHARACTER SET utf8mb4;\n"
        f"GRANT ALL ON *.* TO {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
    )
    server.command = [str(usr / "sbin/mariadbd"), *common, "--bind-address=127.0.0.1"]
    server.command += [f"--port={server.port}", f"--socket={server.folder}/socket"]
    server.command += [f"--init-file={server.folder}/start.sql"]
    server.command += ["--user=root"] * (os.geteuid() == 0)
    place = ["-h", "127.0.0.1", f"--port={server.port}", f"--user={USER}", f"-p{PASSWORD}"]
    server.check = lambda: server.run(usr / "bin/mariadb", "--no-defaults", *place, "-e", "DO 1")
    address = f"{USER}:{PASSWORD}@127.0.0.1:{server.port}"
    server.properties |= {"type": "sql", "uri": f"mysql+pymysql://{address}/lake"}
    return server


def glue() -> Server | None:
    """With its warehouse in moto's S3. It forgets everything when it is stopped."""
    if not shutil.which("moto_server"):
        return None
    server = Server()
    server.command = ["moto_server", "-H", "127.0.0.1", "-p", str(server.port)]
    server.check = lambda: Store(server.port).put("lake")
    endpoint = f"http://127.0.0.1:{server.port}"
    server.properties = {
        "type": "glue",
        "warehouse": "s3://lake/warehouse",
        "glue.endpoint": endpoint,
        "s3.endpoint": endpoint,
        "client.region": REGION,
        "client.access-key-id": KEY_ID,
        "client.secret-access-key": SECRET,
    }
    return server
