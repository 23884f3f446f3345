"""A Hive metastore, PostgreSQL, MariaDB and moto's Glue, with tables that PyIceberg writes."""

import contextlib
import errno
import itertools
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import cat, catalog_servers, jsonl, ls, refusal, run, wait_until
from support.catalog_servers import PASSWORD, USER
from support.relay import Relay
from support.scripted import as_options, make_certificate
from support.servers import closed_port
from support.views import VIEW_SQL, write_view

pa = pytest.importorskip("pyarrow")
catalogs = pytest.importorskip("pyiceberg.catalog")
sqlalchemy = pytest.importorskip("sqlalchemy")
pytestmark = pytest.mark.usefixtures("home")

DATABASES = ["postgres", "mariadb"]
SOCKETS = ["hive", *DATABASES]
ALL = ["glue", *SOCKETS]
SERIALS = itertools.count()


def rows(*ids):
    return [{"id": n, "point": {"x": n, "tags": [f"größe {n}"]}} for n in ids]


def by_id(found):
    return sorted(found, key=lambda row: row["id"])


class Lake:
    """A server, and a new namespace in it that has the table t."""

    def __init__(self, server):
        self.server, self.namespace = server, f"db{next(SERIALS)}"
        self.uri = server.properties.get("uri")
        self.path = f"{self.namespace}/t/rows.jsonl"
        self.connect()

    def connect(self):
        self.catalog = catalogs.load_catalog("prod", **self.server.properties)
        self.catalog.create_namespace_if_not_exists(self.namespace)
        if not self.catalog.table_exists((self.namespace, "t")):
            self.create("t")

    def create(self, name):
        data = pa.Table.from_pylist(rows(1, 2))
        self.catalog.create_table((self.namespace, name), data.schema).append(data)

    def append(self, number):
        self.catalog.load_table((self.namespace, "t")).append(pa.Table.from_pylist(rows(number)))

    def sql(self, *statements):
        with self.catalog.engine.begin() as connection:
            for statement in statements:
                connection.execute(sqlalchemy.text(statement))

    def at_port(self, port):
        return self.uri.replace(f":{self.server.port}", f":{port}")


@pytest.fixture(scope="module")
def servers():
    """Each is started when it is first asked for."""
    started = {}
    with contextlib.ExitStack() as stack:

        def get(name):
            if name not in started:
                server = getattr(catalog_servers, name)() or pytest.skip(f"{name} is missing")
                started[name] = stack.enter_context(server)
            return started[name]

        yield get


@pytest.fixture
def lake(servers, kind, home):
    lake = Lake(servers(kind))
    lines = "".join(f"    {name}: {value}\n" for name, value in lake.server.properties.items())
    (home / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n{lines}")
    return lake


@pytest.mark.parametrize("kind", ALL)
def test_commits_and_names_are_followed(lake, mount):
    mounted = mount("catalog:prod", "refresh=0.2")
    assert lake.namespace in mounted.folders()
    assert by_id(mounted.jsonl(lake.path)) == rows(1, 2)
    lake.append(3)
    wait_until(lambda: by_id(mounted.jsonl(lake.path)) == rows(1, 2, 3))
    lake.create("u")
    wait_until(lambda: mounted.folders(lake.namespace) == ["t", "u"])
    lines = mounted.tsv(f"{lake.namespace}/tables.tsv")
    assert [(line["table"], line["total_records"]) for line in lines] == [("t", "3"), ("u", "2")]
    lake.catalog.drop_table((lake.namespace, "t"))
    wait_until(lambda: not (mounted / lake.namespace / "t").exists())
    assert PASSWORD not in mounted.sh("cat .icebergfs/* /proc/mounts")


@pytest.mark.parametrize("kind", ALL)
def test_only_the_very_name_is_found(lake, mount):
    """Without a listing, each name is put to the server, which may ignore its case."""
    mounted = mount("catalog:prod")
    db = lake.namespace
    odd = ["T", "t ", "_", "%25", "' OR ''='", "\\", "größe", "😀", "%FF", "%0A", "t" * 200]
    for name in [db.upper(), f"{db} ", "%FF", ".git", *(f"{db}/{name}" for name in odd)]:
        mounted.fails(name, code=errno.ENOENT)
    assert (mounted / db / "t").is_dir()


@pytest.mark.parametrize("kind", ALL)
def test_a_restart_under_the_mount(lake, mount):
    mounted = mount("catalog:prod", "refresh=0.2", "http.retries=0", timeout=600)
    assert by_id(mounted.jsonl(lake.path)) == rows(1, 2)
    lake.server.stop()
    try:
        schema = f"{lake.namespace}/t/schema.txt"
        wait_until(lambda: mounted.text(schema) and "refresh failed" in mounted.errors())
        mounted.fails(f"{lake.namespace}/other", "connect")
    finally:
        lake.server.start()
    lake.connect()
    lake.append(3)
    wait_until(lambda: by_id(mounted.jsonl(lake.path)) == rows(1, 2, 3))


@pytest.mark.parametrize("kind", DATABASES)
def test_a_restart_between_two_questions_goes_unnoticed(lake, mount):
    mounted = mount(lake.uri, "refresh=0")
    lake.server.stop()
    lake.server.start()
    assert by_id(mounted.jsonl(lake.path)) == rows(1, 2)
    assert not mounted.errors()


@pytest.mark.parametrize("kind", ["glue"])
def test_roles_from_motos_sts(lake, home, mount):
    (home / "token").write_text("of the pod")
    env = {
        "AWS_ENDPOINT_URL": lake.server.properties["glue.endpoint"],
        "AWS_REGION": lake.server.properties["client.region"],
        "AWS_WEB_IDENTITY_TOKEN_FILE": "~/token",
        "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/pod",
    }
    mounted = mount("glue:", "client.role-arn=arn:aws:iam::123456789012:role/reader", env=env)
    assert by_id(mounted.jsonl(lake.path)) == rows(1, 2)
    # To moto, the keys of another account's role open that account's catalog, which is empty.
    options = ["client.role-arn=arn:aws:iam::999999999999:role/reader"]
    assert lake.namespace not in ls("glue:", options=options, env=env)


@pytest.mark.parametrize("kind", ALL)
def test_as_source(lake, kind):
    port = lake.server.port
    login = f"user={USER}&password={PASSWORD}"
    sources = {
        "glue": ["glue:", "glue://123456789012"],
        "hive": [lake.uri, f"{lake.uri}/"],
        "postgres": [
            f"postgres://{USER}:{PASSWORD.replace('h', '%68')}@127.0.0.1:{port}/postgres",
            f"jdbc:postgresql://127.0.0.1:{port}/postgres?{login}&currentSchema=public&other=1",
            f"postgresql:///postgres?host=127.0.0.1&port={port}&{login}",
        ],
        "mariadb": [
            f"mariadb://{USER}:{PASSWORD}@127.0.0.1:{port}/lake?charset=utf8mb4",
            f"jdbc:mysql://127.0.0.1:{port}/lake?{login}&useSSL=false",
        ],
    }[kind]
    options = as_options(lake.server.properties) if kind == "glue" else []
    for source in sources:
        shown = cat(source, lake.path, ".icebergfs/config", options=options)
        assert by_id(jsonl(shown.partition(b"source=")[0])) == rows(1, 2)
        assert b"unter2" not in shown


@pytest.mark.parametrize("kind", ["hive", "postgres"])
def test_the_second_host_is_tried(lake, kind):
    with closed_port() as url:
        first = url.removeprefix("http://") + (",thrift://" if kind == "hive" else ",")
        assert lake.namespace in ls(lake.uri.replace("127.0.0.1", f"{first}127.0.0.1"))


@pytest.mark.parametrize("kind", SOCKETS)
def test_a_server_that_is_not_there_or_says_nothing(lake):
    with closed_port() as url:
        message = refusal(lake.at_port(url.rpartition(":")[2]), lake.path)
    assert "check the uri, and that the" in message
    assert PASSWORD not in message
    with Relay(lake.server.port) as relay:
        relay.spoil(1, "stall")
        hasty = ["http.connect-timeout=0.1", "http.stall-timeout=0.1"]
        assert "timed out" in refusal(lake.at_port(relay.port), lake.path, options=hasty)


@pytest.mark.parametrize("kind", SOCKETS)
def test_a_reader_can_leave_a_stalled_server(lake, mount):
    with Relay(lake.server.port) as relay:
        mounted = mount(lake.at_port(relay.port), "http.stall-timeout=1000")
        relay.spoil(1, "stall")
        reader = subprocess.Popen(["ls", mounted / lake.namespace])
        wait_until(relay.is_spoiled)
        reader.terminate()
        reader.wait(30)
        relay.spoil(0)
        assert mounted.folders(lake.namespace) == ["t"]


@pytest.mark.parametrize("kind", SOCKETS)
def test_a_cut_in_each_reply(lake):
    """It gives the right answer, on a new connection, or fails and does not deny the name."""
    outcomes = set()
    with Relay(lake.server.port) as relay:
        for number in itertools.count(1):
            relay.spoil(number)
            done = run("--cat", lake.at_port(relay.port), f"{lake.namespace}/tables.tsv")
            problem = done.stderr
            if not done.returncode:
                (line,) = done.stdout.decode().splitlines()[1:]
                name, _, records, *_, problem = line.split("\t")
                assert (name, records) == ("t", "" if problem else "2")
            assert "no such" not in problem.lower()
            assert PASSWORD not in problem
            if not relay.is_spoiled():
                break
            outcomes.add(done.returncode)
    assert outcomes == {0, 1}


@pytest.mark.parametrize("kind", SOCKETS)
def test_many_readers_share_a_few_connections(lake, mount):
    with Relay(lake.server.port) as relay, ThreadPoolExecutor(24) as pool:
        folder = mount(lake.at_port(relay.port)) / lake.namespace
        assert not any(pool.map(os.path.exists, (folder / f"n{n}" for n in range(96))))
        assert relay.connections <= 8


@pytest.mark.parametrize("kind", DATABASES)
def test_a_wrong_password_and_a_missing_grant(lake, kind):
    message = refusal(lake.uri.replace(PASSWORD, "wrong-hunter2"), lake.path)
    assert "check the user and the password" in message
    assert "hunter2" not in message

    guest = f"guest_{lake.namespace}"
    uri = lake.uri.replace(f"{USER}:{PASSWORD}", f"{guest}:a/b@c:d")
    if kind == "postgres":
        lake.sql(f"CREATE USER {guest} PASSWORD 'a/b@c:d'")
    else:
        guest += "@'127.0.0.1'"
        lake.sql(f"CREATE USER {guest} IDENTIFIED BY 'a/b@c:d'")
    for table in ("iceberg_tables", "iceberg_namespace_properties"):
        assert "ask for SELECT on iceberg_tables" in refusal(uri, lake.path)
        lake.sql(f"GRANT SELECT ON {table} TO {guest}")
    assert by_id(jsonl(cat(uri, lake.path))) == rows(1, 2)


@pytest.mark.parametrize(("kind", "other"), [("postgres", "template1"), ("mariadb", "mysql")])
def test_a_database_that_is_no_catalog(lake, other):
    server = lake.uri.rpartition("/")[0]
    assert "holds no Iceberg catalog" in refusal(f"{server}/{other}", lake.path)
    assert "absent" in refusal(f"{server}/absent", lake.path)


@pytest.mark.parametrize(
    ("kind", "query"),
    [
        ("postgres", "sslmode=require"),
        ("postgres", "ssl=true"),
        ("mariadb", "useSSL=true"),
        ("mariadb", "ssl_mode=REQUIRED"),
        ("mariadb", "ssl_verify_cert=true"),
    ],
)
def test_tls_that_is_asked_for_is_not_done_without(lake, query):
    message = refusal(f"{lake.uri}?{query}", lake.path)
    assert "SSL" in message or "TLS" in message


@pytest.mark.parametrize("kind", DATABASES)
def test_tls_is_verified(lake, kind, tmp_path):
    server, plain = lake.server, lake.server.command
    right, wrong = make_certificate(server.folder), make_certificate(tmp_path)
    os.chown(right, server.folder.stat().st_uid, -1)
    right.chmod(0o600)
    if kind == "postgres":
        secure = ["--ssl=on", f"--ssl_cert_file={right}", f"--ssl_key_file={right}"]
        uri = f"{lake.uri}?sslmode=verify-full&sslrootcert="
    else:
        secure, uri = [f"--ssl-cert={right}", f"--ssl-key={right}"], f"{lake.uri}?ssl_ca="
    server.stop()
    server.command = plain + secure
    server.start()
    try:
        assert lake.namespace in ls(uri + right.name, cwd=server.folder)
        assert lake.namespace in ls(lake.uri)
        assert "certificate" in refusal(f"{uri}{wrong}", lake.path)
    finally:
        server.stop()
        server.command = plain
        server.start()


@pytest.mark.parametrize("kind", DATABASES)
def test_nested_namespaces_and_javas_views(lake, tmp_path, mount):
    db = lake.namespace
    lake.catalog.create_namespace((db, "größe", "eu"))
    lake.sql(
        "ALTER TABLE iceberg_tables ADD COLUMN IF NOT EXISTS iceberg_type VARCHAR(5)",
        f"INSERT INTO iceberg_tables VALUES ('prod', '{db}', 'v', '{write_view(tmp_path)}',"
        " NULL, 'VIEW')",
    )
    assert cat(lake.uri, f"{db}/v/view.sql").decode() == VIEW_SQL
    mounted = mount(lake.uri)
    assert mounted.folders(db) == ["größe", "t", "v"]
    assert mounted.folders(f"{db}/größe") == ["eu"]


@pytest.mark.parametrize("kind", ["hive"])
def test_hives_own_tables_are_left_out_and_views_are_not(lake, tmp_path):
    db = lake.namespace
    view = {"table_type": "ICEBERG-VIEW", "metadata_location": str(write_view(tmp_path))}
    with lake.catalog._client as client:
        table = client.get_table(db, "t")
        for table.tableName, table.parameters in [("plain", {}), ("v", view)]:
            client.create_table(table)
    assert ls(lake.uri, db, options=["ugi=me:us"]) == ["t", "v", "README", "tables.tsv"]
    assert cat(lake.uri, f"{db}/v/view.sql").decode() == VIEW_SQL
    assert "is not an Iceberg table" in refusal(lake.uri, f"{db}/plain/rows.csv")


@pytest.mark.parametrize(
    ("scheme", "file", "package"),
    [("postgresql", "libpq.so.5", "libpq5"), ("mysql", "libmariadb.so.3", "libmariadb3")],
)
def test_a_missing_client_names_its_package(tmp_path, scheme, file, package):
    (tmp_path / file).write_text("no library")
    with closed_port() as url:
        source = url.replace("http", scheme) + "/lake"
        done = run("--ls", source, env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert package in done.stderr
