"""Azurite and Google's emulator, with tables that PyIceberg writes."""

import base64
import hmac
import os
from urllib.parse import urlencode

import pytest

from support import Table, bag, cat, emulators, jsonl, refusal, tsv, wait_until
from support.samples import SIMPLE, numbered
from support.scripted import as_options
from support.scripted_azure import ACCOUNT, HOST, KEY
from support.scripted_fixtures import IMPATIENT
from support.scripted_rest import ScriptedRest

pytestmark = pytest.mark.usefixtures("home")
REGIONS = ["east", "a/b c+d%", "größe"]


def start(name, folder, port=0):
    if not emulators.modules(name).is_dir():
        pytest.skip(f"{name} is not installed; .ci/run does that")
    return getattr(emulators, name)(folder, port)


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    with start("azurite", tmp_path_factory.mktemp("azurite")) as store:
        yield store


@pytest.fixture(scope="module")
def gcs(tmp_path_factory):
    with start("gcs", tmp_path_factory.mktemp("gcs")) as store:
        yield store


@pytest.fixture(params=["azurite", "gcs"])
def store(request):
    return request.getfixturevalue(request.param)


def uploaded(store, folder, key, *commits):
    table = Table(folder / key, SIMPLE, location=f"{store.root}/{key}")
    for rows in commits:
        table.append(rows)
    store.upload(table.path, key)
    return table


def test_what_pyiceberg_commits_is_seen_live(store, tmp_path, mount):
    pa = pytest.importorskip("pyarrow")
    catalogs = pytest.importorskip("pyiceberg.catalog")
    schema = pa.schema([("id", pa.int64()), ("region", pa.string())])
    rows = [{"id": n, "region": REGIONS[n % 3]} for n in range(6000)]
    uri, warehouse = f"sqlite:///{tmp_path}/catalog.db", store.root.partition("@")[0] + "/wh"
    settings = store.properties | {"py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"}
    catalog = catalogs.load_catalog("own", uri=uri, warehouse=warehouse, **settings)
    catalog.create_namespace("sales")
    table = catalog.create_table("sales.orders", schema)
    table.update_spec().add_identity("region").commit()
    table.append(pa.Table.from_pylist(rows, schema))

    folder = table.location().removeprefix(f"{warehouse}/")
    ways = [(table.location(), "."), (warehouse, folder), (uri, "sales/orders")]
    mounts = [(mount(source, *store.options, "refresh=1"), path) for source, path in ways]
    for mounted, path in mounts:
        assert bag(mounted.jsonl(f"{path}/rows.jsonl")) == bag(rows)
    table.delete("id >= 5000")
    for mounted, path in mounts:
        wait_until(lambda m=mounted, p=path: len(m.tsv(f"{p}/snapshots.tsv")) == 2)
        assert bag(mounted.jsonl(f"{path}/rows.jsonl")) == bag(rows[:5000])
        assert mounted.tsv(f"{path}/health/missing.tsv") == []
        assert mounted.tsv(f"{path}/health/unreferenced.tsv") == []
    for task in table.scan().plan_files():
        location = task.file.file_path
        raw = mounted.read(f"sales/orders/current/data/{location.rpartition('/')[2]}")
        assert raw == table.io.new_input(location).open().read()


def test_ranges_of_large_and_empty_files(store, tmp_path, mount):
    table = uploaded(store, tmp_path, "ranges", numbered(0, 30_000))
    assert jsonl(cat(table.location, "rows.jsonl", options=store.options)) == table.rows()
    contents = {"big.parquet": os.urandom(3 << 20), "empty.parquet": b""}
    for name, content in contents.items():
        (table.path / "data" / name).write_bytes(content)
        table.add_file(table.path / "data" / name, 1)
    store.upload(table.path, "ranges")
    mounted = mount(table.location, *store.options)
    assert {name: mounted.read(f"current/data/{name}") for name in contents} == contents


@pytest.mark.parametrize("name", ["azurite", "gcs"])
def test_a_server_that_restarts_under_the_mount(name, tmp_path, mount):
    with start(name, tmp_path / "first") as store:
        table = uploaded(store, tmp_path, "t", numbered(0, 3))
        mounted = mount(table.location, *store.options, *IMPATIENT, "refresh=1")
        assert mounted.jsonl("rows.jsonl") == table.rows()
    mounted.fails("rows.csv", "connect")
    table.append(numbered(3, 5))
    with start(name, tmp_path / "second", store.port) as store:
        store.upload(table.path / "data", "t/data")
        for path in sorted((table.path / "metadata").iterdir(), key=os.path.getmtime):
            store.put(f"t/metadata/{path.name}", path.read_bytes())
        wait_until(lambda: len(mounted.tsv("snapshots.tsv")) == 2)
        assert mounted.jsonl("rows.jsonl") == table.rows()


def account_sas(end):
    fields = {"sp": "rl", "ss": "b", "srt": "co", "se": end, "sv": "2019-12-12"}
    text = "\n".join([ACCOUNT, "rl", "b", "co", "", end, "", "", fields["sv"], ""])
    mac = hmac.digest(base64.b64decode(KEY), text.encode(), "sha256")
    return urlencode(fields | {"sig": base64.b64encode(mac)})


class TestAzuriteChecks:
    def test_a_key(self, azurite, tmp_path):
        table = uploaded(azurite, tmp_path, "a b+größe%20", numbered(0, 3))
        text = f"AccountName={ACCOUNT};AccountKey={KEY};BlobEndpoint={azurite.url}/{ACCOUNT};"
        options = [f"adls.connection-string={text}"]
        assert jsonl(cat(table.location, "rows.jsonl", options=options)) == table.rows()
        wrong = [*azurite.options, f"adls.account-key={KEY[4:]}"]
        assert "HTTP 403: Auth" in refusal(table.location, "rows.csv", options=wrong)

    def test_a_vended_sas(self, azurite, tmp_path, serve):
        table = uploaded(azurite, tmp_path, "vended", numbered(0, 3))
        rest = serve(ScriptedRest({("db", "t"): table}))
        sas = {f"adls.sas-token.{HOST}": account_sas("2999-01-01T00:00:00Z")}
        rest.extras = lambda: {"config": sas}
        options = as_options(azurite.endpoint)
        assert jsonl(cat(rest.url, "db/t/rows.jsonl", options=options)) == table.rows()
        assert tsv(cat(rest.url, "db/t/health/missing.tsv", options=options)) == []
        sas[f"adls.sas-token.{HOST}"] = account_sas("2001-01-01T00:00:00Z")
        assert "keys that the catalog gave" in refusal(rest.url, "db/t/rows.csv", options=options)

    def test_no_keys(self, azurite):
        options = as_options(azurite.endpoint)
        assert "no keys were found" in refusal(f"{azurite.root}/t", "rows.csv", options=options)
