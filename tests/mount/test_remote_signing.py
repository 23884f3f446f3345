"""Catalogs that sign each request to S3, and hand out no keys."""

import dataclasses
import os

import pytest

from support import cat, jsonl, refusal
from support.scripted import signer
from support.scripted_rest import as_json, rest_error
from support.scripted_s3 import KEY_ID
from support.scripted_signer import OWN_ROUTE, TOKEN, SigningRest

ROWS = "sales/orders/rows.jsonl"


@pytest.fixture
def rest(serve, s3, orders):
    return serve(SigningRest({("sales", "orders"): orders}, s3))


def rows(rest, *options):
    return jsonl(cat(rest.url, ROWS, options=[f"token={TOKEN}", *options]))


@pytest.mark.parametrize(
    ("route", "settings"),
    [
        (OWN_ROUTE, {}),
        ("/v1/aws/s3/sign", {}),
        ("/v1/main%7Cw/s3sign/a?e=1", {"s3.signer.endpoint": "v1/main%7Cw/s3sign/a?e=1"}),
        ("/base/sign", {"signer.uri": "{url}/base/", "signer.endpoint": "/sign"}),
        ("/whole", {"s3.signer.endpoint": "{url}/whole"}),
    ],
)
def test_each_way_to_name_the_signer(rest, s3, orders, route, settings):
    rest.route = route
    rest.settings |= {name: value.format(url=rest.url) for name, value in settings.items()}
    assert rows(rest) == orders.rows()
    assert {signer(request)[0] for request in s3.requests} == {"signer"}


def test_listings_are_signed_and_the_region_is_learned(rest, s3):
    del rest.settings["s3.remote-signing-enabled"]
    rest.settings["s3.signer"] = "S3V4RestSigner"
    s3.region = "eu-west-1"
    assert cat(rest.url, "sales/orders/health/unreferenced.tsv", options=[f"token={TOKEN}"])
    assert s3.seen("list-type")[-1].status == 200


def test_keys_come_before_the_signer(rest, s3, orders):
    assert rows(rest, *s3.options) == orders.rows()
    assert {signer(request)[0] for request in s3.requests} == {KEY_ID}
    rest.settings |= rest.vend(s3)
    assert rows(rest) == orders.rows()
    assert rest.seen("sign") == []


@pytest.mark.parametrize("control", ["private", "no-cache"])
def test_a_signature_is_reused_only_if_marked(rest, s3, orders, control):
    content = os.urandom(3 << 20)
    (orders.path / "data/big.parquet").write_bytes(content)
    orders.add_file(orders.path / "data/big.parquet", 1)
    rest.reply_headers = {"Cache-Control": control}
    path = "sales/orders/current/data/big.parquet"
    assert cat(rest.url, path, options=[f"token={TOKEN}"]) == content
    signed = sum(b"big.parquet" in request.body for request in rest.requests)
    assert len(s3.seen("big")) > 2
    assert signed == (1 if control == "private" else len(s3.seen("big")))


def test_a_lapsed_address_comes_anew_with_the_table(rest, orders, mount):
    rest.settings["s3.signer.endpoint"] = "lapsed"
    mounted = mount(rest.url, f"token={TOKEN}", "refresh=0")
    mounted.read("sales/orders/table.json")
    rest.route = "/fresh"
    rest.settings["s3.signer.endpoint"] = "fresh"
    assert mounted.jsonl(ROWS) == orders.rows()


def test_credentials_do_not_follow_to_another_signer(serve, rest, s3, orders):
    other = serve(SigningRest({}, s3))
    other.route = "/v1/aws/s3/sign"
    rest.settings["s3.signer.uri"] = other.url
    assert f"-o s3.signer.uri={other.url}" in refusal(rest.url, ROWS, options=[f"token={TOKEN}"])
    assert {request.headers.get("authorization") for request in other.requests} == {None}
    assert rows(rest, f"s3.signer.uri={other.url}") == orders.rows()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (rest_error(403, "Forbidden", f"no grant for {TOKEN}"), "no grant for (hidden)"),
        (as_json({"uri": "file:///dev/null", "headers": {"a": ["b"]}}), "lacks a uri"),
        (as_json({"uri": "http://127.0.0.1:1/", "headers": {"a": ["b\r\nc: d"]}}), "line break"),
        (as_json([]), "not a JSON object"),
    ],
)
def test_a_signer_that_does_not_sign(rest, s3, reply, words):
    rest.inject(lambda request, answer: dataclasses.replace(reply), match="sign$")
    message = refusal(rest.url, ROWS, options=[f"token={TOKEN}"])
    assert "remote signing: " in message
    assert words in message
    assert not s3.requests
