"""Tables in S3: finding them, reading them, and what that costs in requests."""

import errno
import os
import random
import signal

import pytest

from support import cat, folders, jsonl, refusal, tsv, wait_until
from support.samples import REGIONAL, need, numbered
from support.scripted import make_certificate, reply_with, signer
from support.scripted_fixtures import ORDERS
from support.scripted_s3 import ScriptedS3

MIB = 1 << 20


@pytest.fixture
def blob(lake_table):
    """The bytes of data/blob.parquet, the one data file of s3://lake/blob."""
    table = lake_table("blob")
    content = random.Random(1).randbytes(20 * MIB + 1)
    (table.path / "data/blob.parquet").write_bytes(content)
    table.add_file(table.path / "data/blob.parquet", 1)
    return content


@pytest.mark.parametrize(
    "source", [ORDERS, f"{ORDERS}/", f"{ORDERS}/metadata", "s3a://lake/sales/orders"]
)
def test_ways_to_name_a_table(s3, orders, source):
    assert jsonl(cat(source, "rows.jsonl", options=s3.options)) == orders.rows()


def test_a_metadata_file_pins_its_version(s3, orders):
    source = orders.location_of(orders.metadata_files[-2])
    assert len(jsonl(cat(source, "rows.jsonl", options=s3.options))) == 3


def test_a_table_at_the_root_of_a_bucket(s3, make_table):
    table = make_table({"id": "long"}, location="s3://whole")
    table.append([(7,)])
    s3.buckets["whole"] = table.path
    assert cat("s3://whole", "rows.csv", options=s3.options) == b"id\n7\n"


@pytest.mark.parametrize("name", ["a b", "a+b", "a%2Fb", "größe", "a&b=c?d#e", "x//y", "<'\">"])
def test_a_key_is_encoded_once_and_never_decoded(s3, lake_table, name):
    table = lake_table(f"odd {name}".replace("//", "-"))
    file = table.data_file(numbered(0, 2), name=f"{name}.parquet")
    file.record["file_path"] = f"{table.location}/data/{name}.parquet"
    table.commit([file])
    assert jsonl(cat(table.location, "rows.jsonl", options=s3.options)) == table.rows()
    assert folders("s3://lake", options=s3.options).count(table.path.name.replace("%", "%25")) == 1


@pytest.mark.parametrize("name", ["events.json", "logs.gz"])
def test_a_table_whose_name_is_like_a_file_s(s3, lake_table, name):
    table = lake_table(name, numbered(0, 2))
    assert jsonl(cat(table.location, "rows.jsonl", options=s3.options)) == table.rows()
    assert jsonl(cat("s3://lake", f"{name}/rows.jsonl", options=s3.options)) == table.rows()


def test_objects_that_stand_in_for_folders(s3, orders):
    def with_markers(request, answer):
        reply, prefix = answer(request), request.query["prefix"]
        keys = [prefix] if "delimiter" in request.query else [prefix, f"{prefix}data/"]
        markers = "".join(f"<Contents><Key>{key}</Key><Size>0</Size></Contents>" for key in keys)
        reply.body = reply.body.replace(b"<KeyCount>", f"{markers}<KeyCount>".encode())
        return reply

    s3.inject(with_markers, "prefix=.*%2F$")
    assert folders("s3://lake", "sales", options=s3.options) == ["orders"]
    assert tsv(cat(ORDERS, "health/unreferenced.tsv", options=s3.options)) == []


def test_a_listing_is_followed_to_its_last_page(s3, lake_table):
    table = lake_table("long", *(numbered(n, n + 1) for n in range(11)))
    s3.page_size = 4
    assert jsonl(cat(table.location, "rows.jsonl", options=s3.options)) == table.rows()
    assert len(s3.seen("continuation-token")) >= 8


def test_a_commit_shows_on_refresh(s3, orders, mount):
    mounted = mount(ORDERS, *s3.options, "refresh=1")
    assert len(mounted.jsonl("rows.jsonl")) == 5
    orders.append(numbered(5, 9))
    wait_until(lambda: mounted.jsonl("rows.jsonl") == orders.rows())


def test_the_real_region_is_learned_once(s3, orders):
    s3.region = "eu-north-1"
    assert jsonl(cat(ORDERS, "rows.jsonl", options=s3.options)) == orders.rows()
    regions = [signer(request)[1] for request in s3.requests]
    assert regions == ["us-east-1"] + ["eu-north-1"] * (len(regions) - 1)


def test_a_redirect_gives_its_region_but_not_its_address(s3, orders, serve):
    elsewhere = serve(ScriptedS3({}))
    s3.region = "eu-north-1"
    s3.inject(reply_with(301, x_amz_bucket_region=s3.region, Location=elsewhere.url), times=1)
    assert jsonl(cat(ORDERS, "rows.jsonl", options=s3.options)) == orders.rows()
    s3.inject(reply_with(307, Location=f"{elsewhere.url}/lake"))
    assert "redirect" in refusal(ORDERS, "rows.csv", options=s3.options)
    assert not elsewhere.requests


def test_a_local_source_stays_off_the_network_unless_told(s3, orders, make_table):
    table = make_table({"id": "long", "name": "string"})
    file = orders.current.added[0]
    table.commit([table.existing_file(table.data_file([]).path, 2, record=file.record)])
    assert "s3." in refusal(table, "rows.csv", env={"AWS_ENDPOINT_URL": s3.url})
    assert not s3.requests
    assert cat(table, "rows.csv", options=s3.options) == b"id,name\n3,name 3\n4,name 4\n"


class TestTls:
    @pytest.fixture
    def secure(self, serve, s3, orders, tmp_path):
        need("openssl")

        def start(address):
            certificate = make_certificate(tmp_path, address)
            return serve(ScriptedS3(s3.buckets, certificate=certificate)), certificate

        return start

    def test_an_unknown_authority_is_refused(self, secure):
        server, _ = secure("127.0.0.1")
        assert "http.ca-bundle" in refusal(ORDERS, "rows.csv", options=server.options)
        assert not server.requests

    def test_a_bundle_can_be_named(self, secure, orders):
        server, bundle = secure("127.0.0.1")
        options = [*server.options, f"http.ca-bundle={bundle.name}"]
        assert jsonl(cat(ORDERS, "rows.jsonl", options=options, cwd=bundle.parent)) == orders.rows()
        env = {"AWS_CA_BUNDLE": str(bundle)}
        assert jsonl(cat(ORDERS, "rows.jsonl", options=server.options, env=env)) == orders.rows()

    def test_a_certificate_for_another_host_is_refused(self, secure):
        server, bundle = secure("127.0.0.2")
        options = [*server.options, f"http.ca-bundle={bundle}"]
        assert "subject name" in refusal(ORDERS, "rows.csv", options=options)
        assert not server.requests


class TestCosts:
    def test_head_on_a_fresh_mount(self, s3, lake_table, mount):
        table = lake_table("large")
        rows = numbered(0, 30_000)
        table.commit([table.data_file(rows) for _ in range(2)])
        for number in range(8):
            path = table.path / f"data/copy-{number}.parquet"
            os.link(table.current.added[0].path, path)
            table.current.added.append(table.existing_file(path, len(rows)))
        table.commit(table.current.added[2:])
        mounted = mount(table.location, *s3.options)
        assert mounted.sh("head -2 rows.csv") == "id,name\n0,name 0\n"
        assert len(s3.requests) <= 8

    @pytest.mark.parametrize(("hint", "listings"), [(None, 1), ("2", 1), ("3", 1), ("4", 3)])
    def test_one_listing_finds_the_version_in_a_small_folder(self, s3, orders, hint, listings):
        if hint:
            (orders.path / "metadata/version-hint.text").write_text(hint)
        assert jsonl(cat(ORDERS, "rows.jsonl", options=s3.options)) == orders.rows()
        assert len(s3.seen("list-type")) == listings

    def test_a_small_file_takes_one_request(self, s3, orders):
        cat(ORDERS, "rows.csv", options=s3.options)
        ranges = [request.headers["range"] for request in s3.seen(r"\.parquet")]
        assert [wanted.startswith("bytes=-") for wanted in ranges] == [True, True]

    def test_the_columns_of_a_row_group_come_together(self, s3, lake_table):
        table = lake_table("wide", columns={f"c{n}": "long" for n in range(20)})
        table.commit([table.data_file([(n,) * 20 for n in range(9000)], group_rows=3000)])
        assert jsonl(cat(table.location, "rows.jsonl", options=s3.options)) == table.rows()
        assert len(s3.seen(r"\.parquet")) == 1 + 3

    def test_a_second_browse_is_free(self, s3, lake_table, mount):
        commits = [[(n, "east"), (n, "west")] for n in range(4)]
        table = lake_table("parts", *commits, columns=REGIONAL, partition_by=["region"])
        mounted = mount(table.location, *s3.options, "refresh=0")
        browse = "cd current; ls -l . data partitions/* manifests; cat summary.txt [cfmp]*.tsv"
        assert s3.during(mounted.sh, browse)
        assert s3.during(mounted.sh, browse) == []

    def test_listing_data_files_asks_for_none(self, s3, lake_table, mount):
        table = lake_table("many")
        table.commit([table.data_file([(n, "x")]) for n in range(300)])
        mounted = mount(table.location, *s3.options)
        assert mounted.sh("ls -l current/data/ | wc -l") == "301\n"
        assert s3.seen(r"\.parquet") == []

    def test_a_metadata_file_is_asked_about_once_between_refreshes(self, s3, orders, mount):
        mounted = mount(ORDERS, *s3.options, "refresh=0")
        first, *others = orders.metadata_files
        first.unlink()
        assert len(s3.during(mounted.sh, "ls -l metadata/; ls -l metadata/")) == 3
        sizes = {
            name: (mounted / "metadata" / name).stat().st_size for name in mounted.ls("metadata")
        }
        assert sizes == {path.name: path.stat().st_size for path in others}
        mounted.fails(f"metadata/{first.name}", code=errno.ENOENT)
        others[0].unlink()
        mounted.process.send_signal(signal.SIGHUP)
        wait_until(lambda: mounted.ls("metadata") == [others[1].name])

    def test_manifests_are_fetched_together(self, s3, lake_table):
        table = lake_table("deep", *(numbered(n, n + 1) for n in range(24)))
        s3.latency = 0.1
        assert cat(table.location, "current/files.tsv", options=s3.options).count(b"\n") == 25
        assert len(s3.seen("manifest-")) == 24
        assert s3.most_at_once >= 8

    def test_connections_are_reused_and_counted(self, s3, lake_table, mount):
        table = lake_table("one", numbered(0, 1))
        mounted = mount(table.location, *s3.options, "refresh=0")
        mounted.read("rows.csv")
        assert len({request.connection for request in s3.requests}) == 1
        assert mounted.stats()["http_requests"] == len(s3.requests) > 3

    def test_a_sequential_reader_is_read_ahead_of(self, s3, blob, mount):
        mounted = mount("s3://lake/blob", *s3.options)
        assert mounted.read("current/data/blob.parquet") == blob
        assert len(s3.seen("blob.parquet")) <= 20
        assert mounted.stats()["storage_bytes_read"] < 1.2 * len(blob)

    def test_scattered_reads_fetch_little(self, s3, blob, mount):
        mounted = mount("s3://lake/blob", *s3.options)
        with open(mounted / "current/data/blob.parquet", "rb", buffering=0) as file:
            for offset in (15 * MIB, 3 * MIB + 5, len(blob) - 10, 9 * MIB):
                assert os.pread(file.fileno(), 100, offset) == blob[offset : offset + 100]
        assert mounted.stats()["storage_bytes_read"] < MIB


def test_a_file_that_changes_while_open_is_noticed(s3, blob, mount):
    mounted = mount("s3://lake/blob", *s3.options)
    with open(mounted / "current/data/blob.parquet", "rb", buffering=0) as file:
        assert file.read(10) == blob[:10]
        (s3.buckets["lake"] / "blob/data/blob.parquet").write_bytes(blob[::-1])
        mounted.fails(15 * MIB, "changed", action=lambda at: os.pread(file.fileno(), 10, at))


def test_empty_and_missing_objects(s3, orders, mount):
    first, second = (file.path for file in orders.current.data_files)
    first.write_bytes(b"")
    second.unlink()
    mounted = mount(ORDERS, *s3.options)
    assert mounted.read(f"current/data/{first.name}") == b""
    mounted.fails(f"current/files/{first.name}/rows.csv", first.name)
    mounted.fails(f"current/data/{second.name}", second.name, "missing")


@pytest.mark.parametrize("size", [20_000, 200_000, 700_001])
def test_a_raw_file_shorter_than_recorded_is_not_padded(s3, lake_table, mount, size):
    table = lake_table("short")
    (table.path / "data/f.parquet").write_bytes(b"x" * size)
    table.add_file(table.path / "data/f.parquet", 1, record={"file_size_in_bytes": 3 * size})
    m = mount("s3://lake/short", *s3.options)
    for _ in range(2):
        assert m.sh("dd status=none bs=4096 if=current/data/f.parquet | wc -c") == f"{size}\n"
