"""Random tables with every type and transform, and the values at which readers go wrong."""

import math
import uuid
from datetime import date, datetime, time
from decimal import Decimal

from .schema import described, list_of, struct
from .table import Table

MOMENTS = [
    datetime(1969, 12, 31, 23, 59, 59, 999999),
    datetime(1970, 1, 1),
    datetime(1931, 3, 1, 5),
    datetime(2024, 2, 29, 23, 30),
    datetime(2026, 11, 30, 23, 59, 59, 999999),
    datetime(2026, 12, 1),
    datetime(2026, 12, 1, 1, 0, 0, 1),
]
REALS = [math.nan, math.inf, -math.inf, 0.0, -0.0, 0.1, -2.5, 1e30]
TEXTS = ["", "a", "ab", "abc", "abd", "a/b", "it's", "50%", "é", "😀x", "null", "z" * 20, "a\nb"]
BYTES = [b"", b"\0", b"\x7f\xff", b"\x80", b"\xff\xff", b"\xff\xff\x01", b"\xff" * 17]
PERIODS = ["year", "month", "day", "hour"]
# A column's type, its values, and the transforms that it allows beside identity.
KINDS = {
    "flag": ("boolean", [False, True], []),
    "small": ("int", [-(2**31) + 9, -11, -1, 0, 7, 10, 2**31 - 1], ["bucket[3]", "truncate[10]"]),
    "large": ("long", [-(2**62), -1, 0, 34, 2**53 + 1, 2**63 - 1], ["bucket[4]", "truncate[7]"]),
    "single": ("float", REALS, []),
    "twice": ("double", REALS, []),
    "price": (
        "decimal(9, 2)",
        [Decimal(text) for text in ("-1.28", "-1.29", "0", "1.27", "1.28", "9999999.99")],
        ["bucket[5]", "truncate[50]"],
    ),
    "huge": (
        "decimal(38, 10)",
        [Decimal(text) for text in ("-1e27", "-0.0000000001", "14.2", "9" * 28)],
        ["bucket[2]", "truncate[1000]"],
    ),
    "on": ("date", [m.date() for m in MOMENTS] + [date(1, 1, 1)], ["bucket[3]", *PERIODS[:3]]),
    "clock": ("time", [time(0), time(9, 30), time(23, 59, 59, 999999)], ["bucket[2]"]),
    "local": ("timestamp", MOMENTS, ["bucket[3]", *PERIODS]),
    "zoned": ("timestamptz", MOMENTS, ["bucket[3]", *PERIODS]),
    "fine": ("timestamp_ns", [-1, 0, 1796083199999999999, 1796083200000000001], PERIODS),
    "text": ("string", TEXTS, ["bucket[3]", "truncate[1]", "truncate[2]"]),
    "key": ("uuid", [uuid.UUID(int=n << 124 | n) for n in (0, 7, 8, 15)], ["bucket[3]"]),
    "blob": ("binary", BYTES, ["bucket[3]", "truncate[2]"]),
    "pair": ("fixed[2]", [b"\0\0", b"\x7f\xff", b"\x80\0"], ["bucket[2]"]),
}


def random_spec(pick, names):
    chosen = pick.sample(names, pick.randint(0, 2))
    return [(pick.choice(["identity", "void", *KINDS[name][2] * 2]), name) for name in chosen]


def random_row(pick, names, spread):
    row = {name: pick.choice([None, *spread[name] * 3]) for name in names}
    inner = {"city": pick.choice([None, *TEXTS[:4]]), "zip": pick.choice([None, 1, 2])}
    return row | {"ship": pick.choice([None, inner, inner]), "tags": pick.choice([None, [], [1]])}


def late_int(version, default):
    return described("int", initial_default=default) if version >= 3 else "int"


def typed_table(folder, pick, version=3, kinds=tuple(KINDS), unpartitioned=()):
    """Each commit draws on a few values of each column, so that bounds can prune."""
    names = pick.sample(kinds, 5)
    columns = {name: KINDS[name][0] for name in names}
    is_nested = pick.random() < 0.4
    if is_nested:
        columns |= {"ship": struct(city="string", zip="int"), "tags": list_of("int")}
    sources = [name for name in names if name not in unpartitioned]
    table = Table(folder, columns, random_spec(pick, sources), version)
    with table.transaction():
        for commit in range(8):
            spread = {name: pick.sample(KINDS[name][1], 2) for name in names}
            table.file_format = "avro" if is_nested else pick.choice(["parquet", "avro"])
            table.append([random_row(pick, names, spread) for _ in range(6)])
            if commit % 2:
                table.set_spec(random_spec(pick, sources))
            if commit == 3:
                table.add_column("late", late_int(version, 5))
            if commit == 3 and is_nested:
                table.add_column(("ship", "floor"), late_int(version, 2))
            if commit == 5:
                for name, wider in (("small", "long"), ("single", "double")):
                    if name in names:
                        table.alter_column(name, type=wider)
    return table
