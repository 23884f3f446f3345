"""SeaweedFS and MinIO, with tables that PyIceberg writes."""

import pytest

from support import bag, cat, folders, jsonl, refusal, servers, wait_until
from support.samples import need

pa = pytest.importorskip("pyarrow")
catalogs = pytest.importorskip("pyiceberg.catalog")
pytestmark = pytest.mark.usefixtures("home")

SCHEMA = pa.schema([("id", pa.int64()), ("region", pa.string())])
REGIONS = ["east", "a/b c+d%", "größe"]


def rows(start, stop):
    return [{"id": n, "region": REGIONS[n % 3]} for n in range(start, stop)]


def create(catalog, name):
    catalog.create_namespace_if_not_exists(name.rpartition(".")[0])
    table = catalog.create_table(name, SCHEMA)
    table.update_spec().add_identity("region").commit()
    table.append(pa.Table.from_pylist(rows(0, 6000), SCHEMA))
    return table


@pytest.fixture(scope="module")
def seaweedfs(tmp_path_factory):
    need("weed")
    with servers.seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as store:
        yield store


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    need("minio")
    with servers.minio(tmp_path_factory.mktemp("minio")) as store:
        yield store


@pytest.fixture(params=["seaweedfs", "minio"])
def store(request):
    return request.getfixturevalue(request.param)


def test_a_table_by_location_by_warehouse_and_by_sql_catalog(store, tmp_path, mount):
    uri = f"sqlite:///{tmp_path}/catalog.db"
    catalog = catalogs.load_catalog("own", uri=uri, warehouse="s3://plain/wh", **store.properties)
    table = create(catalog, "sales.orders")
    table.delete("id >= 5000")
    folder = table.location().removeprefix("s3://plain/wh/")
    for source, path in [(table.location(), "."), ("s3://plain/wh", folder), (uri, "sales/orders")]:
        mounted = mount(source, *store.options)
        assert bag(mounted.jsonl(f"{path}/rows.jsonl")) == bag(rows(0, 5000))
    for task in table.scan().plan_files():
        location = task.file.file_path
        raw = mounted.read(f"sales/orders/current/data/{location.rpartition('/')[2]}")
        assert raw == table.io.new_input(location).open().read()
    assert mounted.tsv("sales/orders/health/missing.tsv") == []


def test_a_listing_of_several_pages(store, make_table):
    table = make_table({"id": "long"})
    table.append([(1,)])
    for number in range(1001):
        (table.path / f"metadata/other-{number}").touch()
    store.upload(table.path, "plain/paged")
    assert cat("s3://plain/paged", "rows.csv", options=store.options) == b"id\n1\n"


def test_wrong_keys_and_a_missing_bucket(store):
    wrong = [*store.options, "s3.secret-access-key=wrong"]
    assert "SignatureDoesNotMatch" in refusal("s3://plain/x", "rows.csv", options=wrong)
    assert "NoSuchBucket" in refusal("s3://absent/x", "rows.csv", options=store.options)


def test_commits_through_the_rest_catalog_are_followed(seaweedfs, home, mount):
    settings = {"uri": seaweedfs.catalog, "warehouse": "s3://lake/", "prefix": "lake"}
    settings |= seaweedfs.properties
    lines = "".join(f"    {name}: {value}\n" for name, value in settings.items())
    (home / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n{lines}")
    catalog = catalogs.load_catalog("prod", **settings)
    table = create(catalog, "sales.orders")

    mounted = mount("catalog:prod", "refresh=1")
    assert mounted.folders("sales") == ["orders"]
    assert bag(mounted.jsonl("sales/orders/rows.jsonl")) == bag(rows(0, 6000))
    table.append(pa.Table.from_pylist(rows(-2, 0), SCHEMA))
    wait_until(lambda: len(mounted.tsv("sales/orders/snapshots.tsv")) == 2)
    changes = mounted.jsonl("sales/orders/current/changes/rows.jsonl")
    assert sorted(row["id"] for row in changes) == [-2, -1]

    catalog.create_table("sales.returns", SCHEMA)
    wait_until(lambda: mounted.folders("sales") == ["orders", "returns"])
    catalog.drop_table("sales.returns")
    wait_until(lambda: mounted.folders("sales") == ["orders"])
    assert "sales" in folders("catalog:prod")
    assert len(jsonl(cat("catalog:prod", "sales/orders/rows.jsonl"))) == 6002
