"""An S3 server that is wrong, busy, slow or broken."""

import dataclasses
import errno
import json
import os
import signal
import subprocess
import time

import pytest

from support import cat, jsonl, refusal, run, wait_until
from support.mounting import binary, environment, is_mounted, option_arguments
from support.samples import numbered
from support.scripted import mishap, reply_with, without_header
from support.scripted_fixtures import IMPATIENT, ORDERS
from support.scripted_s3 import s3_error
from support.servers import closed_port

PASSING = {
    "throttled": lambda *_: s3_error(503, "SlowDown", "Please reduce your request rate."),
    "too many": reply_with(429),
    "too many, for a second": reply_with(429, Retry_After="1"),
    "internal": reply_with(500, b"<!DOCTYPE html><p>Sorry"),
    "idle": lambda *_: s3_error(400, "RequestTimeout"),
    "reset": mishap("reset"),
    "cut": mishap("cut"),
}
EMPTY_PAGE = b"<ListBucketResult><IsTruncated>true</IsTruncated>%s</ListBucketResult>"
ONE_KEY = b"<ListBucketResult><Contents><Key>%s</Key><Size>1</Size></Contents></ListBucketResult>"
BAD_LISTINGS = {
    "ignored the prefix": reply_with(200, ONE_KEY % b"other/a"),
    "ignored the delimiter": reply_with(200, ONE_KEY % b"sales/a/b"),
    "HTTP 500": reply_with(500),
    "HTTP 404": reply_with(404),
    "not S3's XML": reply_with(200, b"<ListBucketResult><Contents>"),
    "not a listing": reply_with(200, b"<html></html>"),
    "breaks off": reply_with(200, EMPTY_PAGE % b""),
    "no new token": reply_with(
        200, EMPTY_PAGE % b"<NextContinuationToken>a</NextContinuationToken>"
    ),
}


def altered(body=lambda body: body, chunked=False, **headers):
    """The right reply, but for some headers, or with its body passed through a function."""

    def fault(request, answer):
        reply = answer(request)
        part = reply.body
        reply.body = body(part.path.read_bytes()[part.offset :][: part.length])
        reply.headers |= {name.replace("_", "-"): value for name, value in headers.items()}
        if chunked:
            reply.headers["Transfer-Encoding"] = "chunked"
            reply.body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(reply.body), reply.body)
        return reply

    return fault


BAD_OBJECTS = [
    ("parquet", altered(lambda body: body + b"x"), "more than the range"),
    ("parquet", altered(lambda body: body[1:]), "less than the range"),
    ("parquet", altered(**dict.fromkeys("ABCD", "x" * 70_000)), "headers"),
    ("parquet", reply_with(404, b"<html><p>No such site</p></html>"), "parquet: HTTP 404"),
    ("parquet", reply_with(400, b"x" * 300_000), "HTTP 400"),
    ("snap-", altered(Content_Length=str(1 << 40)), "past the limit"),
    ("snap-", reply_with(206, b"Obj"), "HTTP 206, for a whole object"),
]


@pytest.fixture
def large(lake_table):
    """One file, of which the footer's request brings only the end."""
    return lake_table("large", numbered(0, 30_000))


class TestAtMount:
    @pytest.fixture
    def failure(self, s3, orders, tmp_path):
        def try_to_mount(source, *options):
            (tmp_path / "mnt").mkdir()
            arguments = option_arguments([*s3.options, *IMPATIENT, *options])
            done = run(source, tmp_path / "mnt", "-f", *arguments, timeout=30)
            assert done.returncode == 1
            assert not is_mounted(tmp_path / "mnt")
            return done.stderr

        return try_to_mount

    def test_a_wrong_secret(self, failure):
        assert "SignatureDoesNotMatch" in failure(ORDERS, "s3.secret-access-key=wrong")

    def test_a_wrong_id(self, failure):
        assert "InvalidAccessKeyId" in failure(ORDERS, "s3.access-key-id=wrong")

    def test_a_missing_bucket(self, failure):
        assert "NoSuchBucket" in failure("s3://pond/sales/orders")

    def test_an_empty_prefix(self, failure):
        assert "no Iceberg table" in failure("s3://lake/sale")

    def test_an_unreachable_endpoint(self, failure):
        with closed_port() as url:
            message = failure(ORDERS, f"s3.endpoint={url}")
        assert f"127.0.0.1 port {url.rpartition(':')[2]}" in message

    def test_a_silent_endpoint_is_not_tried_twice(self, failure, s3):
        s3.inject(mishap("stall"))
        assert "timed out" in failure(ORDERS, "s3.request-timeout=0.3")
        assert len(s3.requests) == 1

    @pytest.mark.parametrize(
        "option",
        [
            "s3.region=a.b/c",
            "s3.endpoint=ftp://127.0.0.1",
            "s3.endpoint=http://127.0.0.1/a@b",
            "s3.path-style-access=maybe",
            "s3.force-virtual-addressing=maybe",
            "http.retries=many",
            "http.ca-bundle=/no/such/file",
        ],
    )
    def test_a_bad_setting(self, failure, s3, option):
        assert option.partition("=")[0].removeprefix("s3.") in failure(ORDERS, option)
        assert not s3.requests


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_ridden_out(s3, orders, fault):
    kinds = ["list-type", "metadata.json", "snap-", "manifest-", "parquet"]
    injections = [s3.inject(PASSING[fault], kind, times=2) for kind in kinds]
    assert jsonl(cat(ORDERS, "rows.jsonl", options=s3.options + IMPATIENT)) == orders.rows()
    assert [injection.times for injection in injections] == [0] * len(kinds)


@pytest.mark.parametrize("fault", PASSING)
def test_a_lasting_fault_is_eio_until_it_ends(s3, lake_table, mount, fault):
    table = lake_table("one", numbered(0, 3))
    mounted = mount(table.location, *s3.options, *IMPATIENT)
    s3.inject(PASSING[fault], "parquet")
    mounted.fails("rows.jsonl", table.current.added[0].path.name, "tried 3 times")
    s3.heal()
    assert mounted.jsonl("rows.jsonl") == table.rows()


def test_retries_are_bounded(s3, lake_table):
    table = lake_table("one", numbered(0, 3))
    s3.inject(reply_with(503), "snap-")
    options = [*s3.options, "s3.retry.num-retries=4", "http.retry-wait=0.001"]
    assert "HTTP 503" in refusal(table.location, "current/manifests.tsv", options=options)
    assert len(s3.seen("snap-")) == 5


def test_a_cut_range_is_taken_up_where_it_ended(s3, lake_table):
    large = lake_table("large")
    large.append(numbered(0, 10_000), group_rows=10_000)
    s3.inject(lambda request, answer: answer(request), "parquet", times=1)
    s3.inject(mishap("cut"), "parquet", times=1)
    assert jsonl(cat(large.location, "rows.jsonl", options=s3.options)) == large.rows()
    _, cut, rest = (request.headers["range"][6:].split("-") for request in s3.seen("parquet"))
    first, last = map(int, cut)
    assert rest == [str(first + (last - first + 1) // 2), str(last)]


def test_a_refusal_is_eacces_until_it_ends(s3, orders, mount):
    mounted = mount(ORDERS, *s3.options)
    s3.inject(lambda *_: s3_error(403, "AccessDenied"), "parquet")
    mounted.fails("rows.jsonl", "AccessDenied", code=errno.EACCES)
    s3.heal()
    assert mounted.jsonl("rows.jsonl") == orders.rows()


def test_an_ignored_range_is_noticed(s3, large):
    s3.inject(without_header("range"))
    assert "ignored the range" in refusal(large.location, "rows.csv", options=s3.options)


def test_another_range_is_noticed(s3, large):
    def shifted(request, answer):
        return answer(
            dataclasses.replace(request, headers=request.headers | {"range": "bytes=9-99"})
        )

    s3.inject(shifted, "parquet")
    assert "ignored the range" in refusal(large.location, "rows.csv", options=s3.options)


@pytest.mark.parametrize(("match", "fault", "words"), BAD_OBJECTS)
def test_a_bad_reply_for_an_object(s3, orders, match, fault, words):
    s3.inject(fault, match)
    assert words in refusal(ORDERS, "rows.csv", options=s3.options + IMPATIENT)


@pytest.mark.parametrize("size", [10, 80_000])
def test_a_file_that_is_replaced_after_its_footer_was_read(s3, large, size):
    def replace(request, answer):
        reply = altered()(request, answer)
        large.current.added[0].path.write_bytes(b"x" * size)
        return reply

    s3.inject(replace, "parquet", times=1)
    assert "changed in storage" in refusal(large.location, "rows.csv", options=s3.options)


@pytest.mark.parametrize("chunked", [False, True])
def test_an_overlong_hint_is_passed_over(s3, orders, chunked):
    (orders.path / "metadata/version-hint.text").write_text("1" + " " * 9000)
    s3.inject(altered(chunked=chunked), "version-hint")
    assert (
        "highest"
        in json.loads(cat(ORDERS, "table.json", options=s3.options))["metadata_file_reason"]
    )


def test_retry_after_is_heeded(s3, orders):
    arrivals = []

    def throttle(request, answer):
        arrivals.append(time.monotonic())
        return reply_with(503, Retry_After="1")(request, answer)

    s3.inject(throttle)
    refusal(ORDERS, "rows.csv", options=[*s3.options, *IMPATIENT, "http.retries=1"])
    assert arrivals[1] - arrivals[0] >= 1


@pytest.mark.parametrize("kind", ["stall", "hang"])
def test_a_stall_times_out(s3, orders, mount, kind):
    mounted = mount(ORDERS, *s3.options, *IMPATIENT, "http.stall-timeout=0.5")
    s3.inject(mishap(kind), "snap-")
    mounted.fails("current/manifests.tsv", "snap-", "timed out")
    s3.heal()
    # A slow failure stands for a moment, for those who were waiting behind it.
    wait_until(lambda: mounted.sh("cat current/manifests.tsv || true"))
    assert mounted.jsonl("rows.jsonl") == orders.rows()


@pytest.mark.parametrize("words", BAD_LISTINGS)
def test_a_failed_listing_is_no_empty_folder(s3, orders, mount, words):
    mounted = mount("s3://lake", *s3.options, *IMPATIENT)
    os.stat(mounted / "sales")
    s3.inject(BAD_LISTINGS[words], "list-type")
    mounted.fails("sales", words, action=mounted.ls)
    s3.heal()
    assert mounted.folders("sales") == ["orders"]


@pytest.mark.parametrize("slow", ["slow/metadata/v", "slow/metadata/snap-", "slow/data"])
def test_one_slow_table_holds_up_no_other(s3, orders, lake_table, mount, slow):
    lake_table("sales/slow", numbered(0, 3))
    mounted = mount("s3://lake", *s3.options, "http.stall-timeout=600")
    s3.inject(mishap("stall"), slow)
    with subprocess.Popen(["cat", mounted / "sales/slow/rows.csv"]) as reader:
        try:
            wait_until(lambda: s3.seen(slow))
            assert mounted.folders("sales") == ["orders", "slow"]
            assert mounted.jsonl("sales/orders/rows.jsonl") == orders.rows()
            assert reader.poll() is None
        finally:
            reader.send_signal(signal.SIGINT)
        assert reader.wait(30) == -signal.SIGINT


@pytest.mark.parametrize("fault", [mishap("stall"), mishap("hang"), reply_with(503)])
@pytest.mark.parametrize("path", ["rows.csv", "current/data/data-00000.parquet"])
def test_an_interrupt_frees_a_waiting_reader(s3, large, mount, fault, path):
    path = path.replace("data-00000.parquet", large.current.added[0].path.name)
    patient = ["http.stall-timeout=600", "http.retries=1000", "http.retry-wait=5"]
    mounted = mount(large.location, *s3.options, *patient)
    s3.inject(lambda request, answer: answer(request), "parquet", times=1)
    s3.inject(fault, "parquet")
    with subprocess.Popen(["cat", mounted / path], stdout=subprocess.DEVNULL) as reader:
        wait_until(lambda: len(s3.seen("parquet")) > 1)
        reader.send_signal(signal.SIGINT)
        assert reader.wait(30) == -signal.SIGINT
    s3.heal()
    assert mounted.jsonl("rows.jsonl") == large.rows()
    s3.released.set()  # the kernel's own read-ahead is still waiting


def test_an_interrupt_ends_a_waiting_command(s3, orders):
    s3.inject(mishap("stall"))
    command = [binary(), "--ls", ORDERS, *option_arguments([*s3.options, "http.stall-timeout=600"])]
    with subprocess.Popen(command, env=environment()) as process:
        wait_until(lambda: s3.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) in (-signal.SIGINT, 1)
