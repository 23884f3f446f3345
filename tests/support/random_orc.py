"""Seeded schemas and values for ORC files, in the model's form and in Arrow's."""

import itertools

import pytest

from .schema import children, kind_of, list_of, map_of, struct
from .values import parameters, stored

pa = pytest.importorskip("pyarrow")
arrow_orc = pytest.importorskip("pyarrow.orc")

ARROW_TYPES = {
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "decimal(9,2)": pa.decimal128(9, 2),
    "decimal(18,18)": pa.decimal128(18, 18),
    "decimal(38,7)": pa.decimal128(38, 7),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "timestamp_ns": pa.timestamp("ns"),
    "timestamptz_ns": pa.timestamp("ns", "UTC"),
    "string": pa.string(),
    "binary": pa.binary(),
}
ARROW_CODECS = ["uncompressed", "zlib", "snappy", "lz4", "zstd"]


def random_type(chance, depth):
    match chance.randrange(5) if depth else None:
        case 0:
            return list_of(random_type(chance, depth - 1))
        case 1:
            return map_of(chance.choice(["string", "long"]), random_type(chance, depth - 1))
        case 2 | 3:
            return struct({f"m{at}": random_type(chance, depth - 1) for at in range(2)})
        case _:
            return chance.choice([*ARROW_TYPES])


def integers(chance, highest):
    """Stretches that suit each form of run: constant, steady, rising, with outliers, noise."""
    while True:
        span = min(1 << chance.randrange(highest.bit_length() + 1), highest)
        value, step = chance.randint(-span, span), chance.randint(-130, 130)
        form = chance.randrange(6)
        for _ in range(chance.choice([4, 40, 700])):
            outlier = span if chance.random() < 0.03 else 9
            extra = (0, 0, 0, chance.randint(0, outlier), chance.randint(-span, span), 0)[form]
            value += (0, step, step * chance.randint(1, 9), 0, 0, 0)[form]
            edge = chance.choice([-highest, highest, 0, -1])
            yield edge if form == 5 else max(-highest, min(highest, value + extra))


def primitives(chance, kind):
    match kind_of(kind):
        case "boolean":
            return (n % 2 == 0 for n in integers(chance, 1000))
        case "float" | "double":
            return (stored(kind, n / 7) for n in integers(chance, 1 << 60))
        case "decimal":
            return integers(chance, 10 ** parameters(kind)[0] - 1)
        case "string" | "binary":
            numbers = integers(chance, chance.choice([5, 1 << 40]))
            words = (f'{n},"é"' * (n % 3) for n in numbers)
            return words if kind == "string" else (word.encode() for word in words)
        case "int" | "date" | "long":
            return integers(chance, {"int": 2**31 - 1, "date": 700_000, "long": 2**63 - 1}[kind])
        case _:
            return integers(chance, 9 * 10 ** (18 if "_ns" in kind else 15))


def values(chance, kind, nullable=True):
    """An endless supply in the model's form."""
    parts = children(kind)
    inner = [values(chance, part["type"], part["name"] != "key") for part in parts]
    leaves = None if parts else primitives(chance, kind)
    nulls = chance.choice([0, 0, 0.1, 0.5, 0.95]) if nullable else 0
    while True:
        if chance.random() < nulls:
            yield None
        elif leaves:
            yield next(leaves)
        elif kind_of(kind) == "struct":
            yield {part["id"]: next(some) for part, some in zip(parts, inner, strict=True)}
        else:
            items = inner[0] if kind_of(kind) == "list" else zip(*inner, strict=True)
            yield [*itertools.islice(items, chance.randrange(4))]


def arrow_array(kind, slots):
    parts, mask = children(kind), pa.array([slot is None for slot in slots], pa.bool_())
    if kind_of(kind) == "struct":
        arrays = [arrow_array(p["type"], [s and s[p["id"]] for s in slots]) for p in parts]
        return pa.StructArray.from_arrays(arrays, [p["name"] for p in parts], mask=mask)
    if not parts:
        if kind_of(kind) != "decimal":
            return pa.array(slots, ARROW_TYPES[kind])
        words = [None if n is None else n.to_bytes(16, "little", signed=True) for n in slots]
        return pa.array(words, pa.binary(16)).view(ARROW_TYPES[kind])
    offsets = pa.array([0, *itertools.accumulate(len(s or ()) for s in slots)], pa.int32())
    items = [item for slot in slots for item in slot or ()]
    if kind_of(kind) == "list":
        return pa.ListArray.from_arrays(offsets, arrow_array(kind["element"], items), mask=mask)
    pairs = (arrow_array(p["type"], [item[at] for item in items]) for at, p in enumerate(parts))
    return pa.MapArray.from_arrays(offsets, *pairs, mask=mask)


def random_table(make_table, chance, row_counts):
    columns = {f"p{at}": kind for at, kind in enumerate(chance.sample([*ARROW_TYPES], 7))}
    table = make_table(columns | {f"n{at}": random_type(chance, 3) for at in range(2)}, version=3)
    rows = [*itertools.islice(values(chance, table.schema, False), chance.choice(row_counts))]
    return table, rows, pa.Table.from_struct_array(arrow_array(table.schema, rows))
