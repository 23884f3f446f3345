#!/usr/bin/env python3
"""Has PyIceberg write the demo table, and copies it to orders/ beside this script.

Needs pyiceberg, pyarrow and sqlalchemy. The rows and times are the same on every run; snapshot
ids and file names are not.
"""

import itertools
import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from unittest import mock

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import DecimalType, LongType, NestedField, StringType, TimestamptzType

LOCATION = Path("/tmp/lake/sales/orders")
SCHEMA = Schema(
    NestedField(1, "id", LongType(), required=True, doc="order number"),
    NestedField(2, "ordered_at", TimestamptzType()),
    NestedField(3, "region", StringType()),
    NestedField(4, "product", StringType()),
    NestedField(5, "price", DecimalType(9, 2), doc="in euros, tax included"),
    NestedField(6, "status", StringType()),
    identifier_field_ids=[1],
)
SPEC = PartitionSpec(PartitionField(3, 1000, IdentityTransform(), "region"))
REGIONS = ["americas", "asia", "europe"]
PRICES = {
    "kettle": "39.90",
    "teapot": "24.50",
    "mug": "8.00",
    "grinder": "112.00",
    "scale": "19.99",
}
FIRST_ID = 4201
ORDERS_A_DAY = 24


@contextmanager
def at(day_and_time: str) -> Iterator[datetime]:
    """Sets the clock that PyIceberg stamps its commits with, to a time in December 2026."""
    now = datetime.fromisoformat(f"2026-12-{day_and_time}").replace(tzinfo=UTC)
    ticks = itertools.count(round(now.timestamp() * 1000), 41)  # no two snapshots share a time
    clocks = {
        "snapshots.time": mock.Mock(time=lambda: (next(ticks) + 0.5) / 1000),
        "metadata.datetime_to_millis": lambda _: next(ticks),
        "update.datetime_to_millis": lambda _: next(ticks),
    }
    with ExitStack() as stack:
        for name, clock in clocks.items():
            stack.enter_context(mock.patch(f"pyiceberg.table.{name}", clock))
        yield now


def orders(table: Table, batch: int, loaded_at: datetime) -> Any:
    """The orders of the day before `loaded_at`."""
    pick = random.Random(batch)
    midnight = loaded_at.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)
    rows = []
    for number, second in enumerate(sorted(pick.sample(range(86_400), ORDERS_A_DAY))):
        product = pick.choice(list(PRICES))
        values = (
            FIRST_ID + batch * ORDERS_A_DAY + number,
            midnight + timedelta(seconds=second),
            pick.choice(REGIONS),
            product,
            Decimal(PRICES[product]),
            pick.choice(["paid", "shipped", "shipped"]),
        )
        rows.append(dict(zip(table.schema().column_names, values, strict=True)))
    return pa.Table.from_pylist(rows, table.schema().as_arrow())


def refund(table: Table, order: int) -> None:
    (row,) = table.scan(f"id == {order}").to_arrow().to_pylist()
    row |= {"amount": Decimal("0.00"), "status": "refunded"}
    table.overwrite(pa.Table.from_pylist([row], table.schema().as_arrow()), f"id == {order}")


def current_id(table: Table) -> int:
    assert table.metadata.current_snapshot_id is not None
    return table.metadata.current_snapshot_id


def write_history(table: Table) -> None:
    for batch, time in enumerate(["16T02:00:07.412", "17T02:00:05.096", "19T02:00:11.730"]):
        with at(time) as now:
            table.append(orders(table, batch, now))
    with at("20T18:00:00.215"):
        table.manage_snapshots().create_tag(current_id(table), "close-w51").commit()
    with at("21T09:12:44.581"):
        table.update_schema().rename_column("price", "amount").commit()
    with at("21T14:31:02.903"):  # a customer asks to be forgotten, but the tag keeps the row
        table.delete("id == 4242")
    with at("22T02:00:06.348") as now:
        table.append(orders(table, 3, now))
    with at("22T11:05:19.027"):  # which lowers the revenue of a day that the tag had closed
        refund(table, 4250)
    good = current_id(table)
    with at("22T16:40:00.664"):
        table.manage_snapshots().create_branch(good, "audit").commit()
    with at("22T16:42:31.150"):
        table.delete("status == 'refunded'", branch="audit")
    with at("23T01:15:09.871"):  # the mistake that is rolled back
        table.delete("region == 'europe'")
    with at("23T07:48:53.309"):
        table.manage_snapshots().rollback_to_snapshot(good).commit()
    with at("23T08:02:16.745") as now:
        table.append(orders(table, 4, now))


def main() -> None:
    target = Path(__file__).with_name("orders")
    LOCATION.mkdir(parents=True)
    try:
        with tempfile.TemporaryDirectory() as folder:
            catalog = SqlCatalog("demo", uri=f"sqlite:///{folder}/catalog.db")
            catalog.create_namespace("sales")
            with at("15T15:20:41.508"):
                table = catalog.create_table("sales.orders", SCHEMA, LOCATION.as_uri(), SPEC)
            write_history(table)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(LOCATION, target)
    finally:
        shutil.rmtree(LOCATION)


if __name__ == "__main__":
    main()
