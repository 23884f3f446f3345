"""Columns, values and tables that several tests use."""

import shutil
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pytest

DEMO = Path(__file__).resolve().parents[2] / "docs/demo/orders"
SIMPLE = {"id": "long", "name": "string"}
REGIONAL = {"id": "long", "region": "string"}

# For each primitive type of format version 2: a value, and its spelling in rows.jsonl.
PRIMITIVES = {
    "boolean": (True, True),
    "int": (-2147483648, -2147483648),
    "long": (9223372036854775807, 9223372036854775807),
    "float": (0.1, 0.1),
    "double": (-1.5e300, -1.5e300),
    "decimal(9, 2)": (Decimal("-0.05"), "-0.05"),
    "decimal(38,10)": (Decimal("1" * 28 + ".0123456780"), "1" * 28 + ".0123456780"),
    "date": (date(1969, 12, 31), "1969-12-31"),
    "time": (time(22, 31, 8, 120), "22:31:08.000120"),
    "timestamp": (datetime(1969, 12, 31, 23, 59, 59, 999999), "1969-12-31T23:59:59.999999"),
    "timestamptz": (datetime(2026, 12, 22, 9, tzinfo=UTC), "2026-12-22T09:00:00.000000+00:00"),
    "string": ("größe", "größe"),
    "uuid": (uuid.UUID(int=0xF7 << 120 | 1), "f7000000-0000-0000-0000-000000000001"),
    "fixed[3]": (b"\0\1\xff", "0001ff"),
    "binary": (b"\xca\xfe", "cafe"),
}
EVERY_TYPE = {f"c{at}": kind for at, kind in enumerate(PRIMITIVES)}
EVERY_VALUE = tuple(value for value, _ in PRIMITIVES.values())
EVERY_SPELLING = dict(zip(EVERY_TYPE, (text for _, text in PRIMITIVES.values()), strict=True))


def numbered(start, stop):
    """Rows for SIMPLE."""
    return [(n, f"name {n}") for n in range(start, stop)]


def need(*programs):
    """Skips the test unless the programs are installed."""
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
