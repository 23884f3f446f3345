"""Buckets with rules of their own: no listing, a requester who pays, a customer's key."""

import base64
import errno
import hashlib
import subprocess

import pytest

from support import cat, jsonl, refusal, tsv
from support.samples import need
from support.scripted import SIGNATURE, make_certificate, reply_with
from support.scripted_fixtures import IMPATIENT, ORDERS
from support.scripted_s3 import ScriptedS3, s3_error

SSE_KEY = base64.b64encode(bytes(range(32))).decode()
SSE = "x-amz-server-side-encryption-customer-"
NAMES_THE_RIGHT = "User: me is not authorized to perform: s3:ListBucket on resource: lake"


def signed_headers(request):
    names = SIGNATURE.fullmatch(request.headers["authorization"])[3].split(";")
    return {name: request.headers[name] for name in names}


def forbid_listing(s3, status=403, words="Access Denied"):
    def policy(request, answer):
        if "list-type" in request.query:
            return s3_error(status, "AccessDenied")
        reply = answer(request)
        return s3_error(403, "AccessDenied", words) if reply.status == 404 else reply

    s3.inject(policy)


class TestWithoutListing:
    @pytest.fixture
    def mounted(self, rest, s3, mount):
        return mount(rest.url, *s3.options, "refresh=0")

    @pytest.mark.parametrize(
        ("status", "words", "warns"), [(405, "Access Denied", True), (403, NAMES_THE_RIGHT, False)]
    )
    def test_missing_files_are_asked_for_one_by_one(
        self, s3, orders, mounted, status, words, warns
    ):
        forbid_listing(s3, status, words)
        assert mounted.tsv("sales/orders/health/missing.tsv") == []
        gone = orders.current.added[0]
        gone.path.unlink()
        missing = mounted.tsv("sales/orders/health/missing.tsv")
        assert [row["file_path"] for row in missing] == [gone.location]
        assert ("taken to be missing" in mounted.errors()) == warns
        mounted.fails("sales/orders/health/unreferenced.tsv", "listing", code=errno.EACCES)

    def test_data_that_is_closed_is_not_missing(self, s3, mounted):
        s3.inject(reply_with(403), "/data/")
        forbid_listing(s3)
        mounted.fails("sales/orders/health/missing.tsv", "does not say", code=errno.EACCES)

    def test_old_metadata_files_that_are_gone(self, s3, orders, mounted):
        forbid_listing(s3)
        first, *others = orders.metadata_files
        first.unlink()
        mounted.fails(f"sales/orders/metadata/{first.name}", code=errno.ENOENT)
        assert mounted.ls("sales/orders/metadata") == [path.name for path in others]

    @pytest.mark.parametrize("match", ["", "v1.metadata"])
    def test_any_other_refusal_hides_no_metadata_file(self, s3, mounted, match):
        s3.inject(reply_with(403), match)
        mounted.fails("sales/orders/metadata", "403", code=errno.EACCES, action=mounted.ls)


def test_only_the_user_can_agree_to_pay(rest, s3, orders):
    rest.extras = lambda: {"config": {"s3.requester-pays": "true"}}
    cat(rest.url, "sales/orders/rows.csv", options=s3.options)
    assert not any("x-amz-request-payer" in request.headers for request in s3.requests)
    s3.requests.clear()
    cat(ORDERS, "rows.csv", options=[*s3.options, "s3.requester-pays=true"])
    assert {signed_headers(request)["x-amz-request-payer"] for request in s3.requests} == {
        "requester"
    }


class TestCustomersKey:
    OPTIONS = ("s3.sse.type=custom", f"s3.sse.key={SSE_KEY}")

    def test_goes_signed_with_each_read(self, s3, orders):
        assert (
            jsonl(cat(ORDERS, "rows.jsonl", options=[*s3.options, *self.OPTIONS])) == orders.rows()
        )
        md5 = base64.b64encode(hashlib.md5(bytes(range(32))).digest()).decode()
        wanted = {f"{SSE}algorithm": "AES256", f"{SSE}key": SSE_KEY, f"{SSE}key-md5": md5}
        for request in s3.requests:
            is_read = "list-type" not in request.query
            assert (wanted.items() <= signed_headers(request).items()) == is_read

    def test_goes_to_no_endpoint_but_the_user_s(self, serve, rest, s3):
        other = serve(ScriptedS3(s3.buckets))
        rest.extras = lambda: {"config": rest.vend(other)}
        cat(rest.url, "sales/orders/rows.csv", options=[*s3.options, *self.OPTIONS])
        assert other.requests
        assert not any(f"{SSE}key" in request.headers for request in other.requests)

    def test_of_the_wrong_length(self, s3, orders):
        options = [*s3.options, "s3.sse.type=custom", "s3.sse.key=hunter22"]
        assert "32 bytes" in (message := refusal(ORDERS, "rows.csv", options=options))
        assert "hunter22" not in message


def test_a_key_that_xml_cannot_spell(s3, orders):
    (orders.path / "data/a +\x01%20").touch()
    subprocess.run(["find", orders.path, "-exec", "touch", "-d@1", "{}", "+"], check=True)
    unreferenced = tsv(cat(ORDERS, "health/unreferenced.tsv", options=s3.options))
    assert [row["path"] for row in unreferenced] == [rf"{ORDERS}/data/a +\x01%20"]


def test_throttling_earns_more_tries_than_a_fault_does(s3, orders):
    options = [*s3.options, "http.retry-wait=0.001"]
    s3.inject(lambda *_: s3_error(503, "SlowDown"), "snap-", times=8)
    assert cat(ORDERS, "rows.csv", options=options)
    s3.inject(reply_with(500), "snap-")
    assert "tried 6 times" in refusal(ORDERS, "rows.csv", options=options)


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_authorities_are_found_as_python_finds_them(serve, s3, orders, tmp_path, variable):
    need("openssl")
    (folder := tmp_path / "authorities").mkdir()
    bundle = make_certificate(folder)
    subprocess.run(["openssl", "rehash", folder], check=True)
    options = serve(ScriptedS3(s3.buckets, certificate=bundle)).options + IMPATIENT
    for place in (bundle, folder):
        assert cat(ORDERS, "rows.csv", options=options, env={variable: str(place)})


def test_libcurl_is_needed_only_for_the_network(s3, orders, table, tmp_path):
    (tmp_path / "libcurl.so.4").touch()
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert cat(table, "rows.csv", env=env)
    assert "install the package libcurl4" in refusal(
        ORDERS, "rows.csv", options=s3.options, env=env
    )


def test_hdfs_is_refused_with_advice(make_table):
    table = make_table({"id": "long"})
    table.append([(1,)], record={"file_path": "hdfs://127.0.0.1:1/f.parquet"})
    for source in (table, "hdfs://me:hunter2@127.0.0.1:1/t"):
        assert "NFS gateway" in (message := refusal(source, "rows.csv"))
        assert "hunter2" not in message
