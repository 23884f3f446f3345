"""A refusal or a server that is not there: each message says what to do, and shows no secret."""

import pytest

from support import refusal
from support.scripted import reply_with
from support.scripted_azure import ScriptedAzure
from support.scripted_fixtures import IMPATIENT, ORDERS
from support.scripted_gcs import ScriptedGcs
from support.scripted_s3 import KEY_ID, s3_error
from support.servers import closed_port

ROWS = "sales/orders/rows.csv"


def advice(source, *options):
    message = refusal(source, ROWS, options=[*options, *IMPATIENT])
    assert "hunter2" not in message
    return message.rpartition("; ")[2]


@pytest.mark.usefixtures("home")
def test_a_server_that_is_not_there():
    with closed_port() as url:
        assert "check the address" in advice(url)
        assert "check the address" in advice(ORDERS, f"s3.endpoint={url}")


def test_s3(s3):
    assert "check the AWS keys" in advice(s3.root, *s3.options, "s3.secret-access-key=hunter2")
    assert "check the AWS keys" in advice(s3.root, *s3.options, "s3.access-key-id=hunter2")
    s3.expired.add(KEY_ID)
    assert "log in again" in advice(s3.root, *s3.options)
    s3.inject(lambda *_: s3_error(403, "AccessDenied"))
    assert "s3:GetObject" in advice(s3.root, *s3.options)


def test_the_user_is_not_blamed_for_a_catalog_s_keys(rest, s3):
    rest.extras = lambda: {"config": rest.vend(s3) | {"s3.secret-access-key": "hunter2"}}
    message = refusal(rest.url, ROWS, options=s3.options)
    assert "the keys that the catalog gave" in message
    assert "check the AWS keys" not in message


def test_google(serve):
    store = serve(ScriptedGcs({}))
    assert "log in again" in advice(store.root, *store.options, "gcs.oauth2.token=hunter2")
    store.inject(reply_with(403))
    assert "Storage Object Viewer" in advice(store.root, *store.options)


def test_azure(serve):
    store = serve(ScriptedAzure({}))
    assert "check the key" in advice(store.root, *store.options, "adls.account-key=hunter22")


def test_a_rest_catalog(rest):
    rest.inject(reply_with(403), "/tables/")
    assert "for the grant" in advice(rest.url)
    rest.tokens = set()
    assert "id and secret" in advice(rest.url, "credential=me:hunter2")
