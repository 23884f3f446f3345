"""Fixtures for the tests of remote storage and catalogs."""

import contextlib
import os

import pytest

from .samples import SIMPLE, numbered
from .scripted_rest import ScriptedRest
from .scripted_s3 import ScriptedS3
from .servers import closed_port, is_personal
from .table import Table

ORDERS = "s3://lake/sales/orders"
IMPATIENT = ["http.retries=2", "http.retry-wait=0.001"]
ENDPOINT_VARIABLES = [
    "AWS_EC2_METADATA_SERVICE_ENDPOINT",
    "AWS_ENDPOINT_URL",
    "AZURE_AUTHORITY_HOST",
    "AZURE_POD_IDENTITY_AUTHORITY_HOST",
    "STORAGE_EMULATOR_HOST",
]


@pytest.fixture
def home(monkeypatch, tmp_path):
    """An empty home, and no setting of the user's. Each cloud's default is a closed port."""
    for name in list(filter(is_personal, os.environ)):
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    with closed_port() as nowhere:
        monkeypatch.setenv("HOME", str(tmp_path / "home"))
        for name in ENDPOINT_VARIABLES:
            monkeypatch.setenv(name, nowhere)
        monkeypatch.setenv("GCE_METADATA_HOST", nowhere.removeprefix("http://"))
        monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", f"BlobEndpoint={nowhere}")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield tmp_path / "home"


@pytest.fixture
def serve(home):
    """serve(server) starts a scripted server that ends with the test."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def s3(serve, tmp_path):
    """With the bucket "lake"."""
    (tmp_path / "lake").mkdir()
    return serve(ScriptedS3({"lake": tmp_path / "lake"}))


@pytest.fixture
def lake_table(s3):
    """lake_table(key, *rows) gives a table in the bucket, with a commit for each list of rows."""

    def make(key, *commits, columns=SIMPLE, **settings):
        table = Table(s3.buckets["lake"] / key, columns, location=f"s3://lake/{key}", **settings)
        for rows in commits:
            table.append(rows)
        return table

    return make


@pytest.fixture
def orders(lake_table):
    """The table at ORDERS."""
    return lake_table("sales/orders", numbered(0, 3), numbered(3, 5))


@pytest.fixture
def rest(serve, orders):
    """A catalog that holds sales.orders."""
    return serve(ScriptedRest({("sales", "orders"): orders}))
