"""Seeded schemas, values and settings for Parquet files that pyarrow writes."""

import functools
import itertools
import math
from decimal import Decimal

import pytest

from .schema import children, kind_of, list_of, map_of, struct
from .values import EXACT, parameters, spelled, stored

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

CODECS = ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]
INTEGER_ENCODINGS = ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
ENCODINGS = {
    "BOOLEAN": ["PLAIN", "RLE"],
    "INT32": INTEGER_ENCODINGS,
    "INT64": INTEGER_ENCODINGS,
    "INT96": ["PLAIN"],
    "FLOAT": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "DOUBLE": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "BYTE_ARRAY": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
    "FIXED_LEN_BYTE_ARRAY": ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
}
# The Arrow types in which a column of each Iceberg type may be written.
ARROW_TYPES = {
    "boolean": [pa.bool_()],
    "int": [pa.int8(), pa.uint16(), pa.int32()],
    "long": [pa.int32(), pa.uint32(), pa.int64()],
    "float": [pa.float32()],
    "double": [pa.float32(), pa.float64()],
    "decimal(9,2)": [pa.decimal128(3, 2), pa.decimal128(9, 2)],
    "decimal(18,0)": [pa.decimal128(18, 0)],
    "decimal(38,10)": [pa.decimal128(12, 10), pa.decimal128(25, 10), pa.decimal128(38, 10)],
    "date": [pa.date32()],
    "time": [pa.time32("ms"), pa.time64("us")],
    "timestamp": [pa.timestamp("ms"), pa.timestamp("us")],
    "timestamptz": [pa.timestamp("us", "UTC")],
    "timestamp_ns": [pa.timestamp("ns")],
    "string": [pa.string()],
    "binary": [pa.binary()],
    "fixed[3]": [pa.binary(3)],
    "uuid": [pa.binary(16)],
}
PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


def random_kind(rng, depth):
    match rng.randrange(6) if depth else None:
        case 0:
            return list_of(random_kind(rng, depth - 1))
        case 1:
            return map_of(rng.choice(["int", "string"]), random_kind(rng, depth - 1))
        case 2:
            return struct(
                {name: random_kind(rng, depth - 1) for name in "abc"[: rng.randint(1, 3)]}
            )
    return rng.choice(list(ARROW_TYPES))


def arrow_field(rng, member):
    kind = member["type"]
    inner = [arrow_field(rng, child) for child in children(kind)]
    match kind_of(kind):
        case "struct":
            arrow = pa.struct(inner)
        case "list":
            arrow = pa.list_(*inner)
        case "map":
            arrow = pa.map_(*inner)
        case _:
            arrow = rng.choice(ARROW_TYPES[kind])
    nullable = member["name"] != "key" and rng.random() < 0.75
    return pa.field(member["name"], arrow, nullable, {"PARQUET:field_id": str(member["id"])})


def random_integer(rng, low, high):
    """Of any size, with the extremes likely."""
    number = rng.choice([low, high]) if rng.random() < 0.05 else rng.randint(low, high)
    return number >> rng.choice([0, 0, 5, 20, 40])


def random_primitive(rng, arrow):
    if pa.types.is_boolean(arrow):
        return rng.random() < 0.5
    if pa.types.is_integer(arrow):
        low = -(1 << arrow.bit_width - 1) if pa.types.is_signed_integer(arrow) else 0
        return random_integer(rng, low, low + (1 << arrow.bit_width) - 1)
    if pa.types.is_floating(arrow):
        return rng.choice([math.nan, -math.inf, rng.random(), rng.gauss(0, 1e20), 0.5])
    if pa.types.is_decimal(arrow):
        most = 10**arrow.precision - 1
        return Decimal(random_integer(rng, -most, most)).scaleb(-arrow.scale, EXACT)
    if pa.types.is_date(arrow):
        return random_integer(rng, -700_000, 2_000_000)
    if pa.types.is_time(arrow):
        return random_integer(rng, 0, 86_400 * PER_SECOND[arrow.unit] - 1)
    if pa.types.is_timestamp(arrow):
        most = 9 * 10**9 * PER_SECOND[arrow.unit]
        return random_integer(rng, -most, most)
    if pa.types.is_fixed_size_binary(arrow):
        return rng.randbytes(arrow.byte_width)
    text = rng.choice(["", "shared prefix ", 'é"\n,']) + rng.randbytes(rng.randrange(20)).hex()
    return text if pa.types.is_string(arrow) else text.encode()


def value_maker(rng, member):
    """A function that gives the field's next value; how often they repeat varies by field."""
    arrow, nulls = member.type, rng.choice([0, 0, 0.02, 0.4, 0.4, 1]) * member.nullable
    longest = rng.choice([1, 3, 5])
    if pa.types.is_struct(arrow):
        parts, nulls = {f.name: value_maker(rng, f) for f in arrow}, nulls / 2

        def make():
            return {name: part() for name, part in parts.items()}
    elif pa.types.is_map(arrow) or pa.types.is_list(arrow):
        inner = [arrow.key_field, arrow.item_field] if pa.types.is_map(arrow) else [arrow.field(0)]
        parts, nulls = [value_maker(rng, f) for f in inner], nulls / 2

        def make():
            items = [tuple(part() for part in parts) for _ in range(rng.randint(0, longest))]
            return items if len(parts) == 2 else [item for (item,) in items]
    else:
        pool = [random_primitive(rng, arrow) for _ in range(rng.choice([1, 3, 40, 600]))]
        make = functools.partial(rng.choice, pool)
    return lambda: None if rng.random() < nulls else make()


def primitives(kind, array):
    arrow, factor = array.type, 1
    if pa.types.is_temporal(arrow):
        array = array.view(pa.int32() if arrow.bit_width == 32 else pa.int64())
        factor = 1000 if getattr(arrow, "unit", None) == "ms" else 1
    spell = functools.cache(lambda value: spelled(kind, stored(kind, value * factor)))
    if kind_of(kind) == "decimal":
        return [v if v is None else f"{v:.{parameters(kind)[1]}f}" for v in array.to_pylist()]
    if kind == "boolean":
        return array.to_pylist()
    return [value if value is None else spell(value) for value in array.to_pylist()]


def as_json(kind, array):
    """The values of an Arrow array as rows.jsonl gives them."""
    if isinstance(kind, str):
        return primitives(kind, array)
    if kind_of(kind) == "list":
        values = as_json(kind["element"], array.values)
    else:
        records = array if kind_of(kind) == "struct" else array.values
        members = {f["name"]: as_json(f["type"], records.field(f["name"])) for f in children(kind)}
        values = [dict(zip(members, r, strict=True)) for r in zip(*members.values(), strict=True)]
    if kind_of(kind) != "struct":
        values = [values[a:b] for a, b in itertools.pairwise(array.offsets.to_pylist())]
    return [v if ok else None for v, ok in zip(values, array.is_valid().to_pylist(), strict=True)]


def random_settings(rng, data):
    settings = {"store_decimal_as_integer": rng.random() < 0.5, "store_schema": False}
    sink = pa.BufferOutputStream()
    pq.write_table(data.slice(0, 0), sink, **settings)
    leaves = list(pq.ParquetFile(sink.getvalue()).schema)
    encodings = {
        leaf.path: rng.choice(ENCODINGS[leaf.physical_type])
        for leaf in leaves
        if rng.random() < 0.6
    }
    return settings | {
        "column_encoding": encodings,
        "use_dictionary": [leaf.path for leaf in leaves if leaf.path not in encodings],
        "dictionary_pagesize_limit": rng.choice([100, 1 << 20]),
        "compression": {leaf.path: rng.choice(CODECS) for leaf in leaves},
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "data_page_size": rng.choice([40, 500, 1 << 20]),
        "write_batch_size": rng.choice([13, 100, 1024]),
        "row_group_size": rng.choice([1 + len(data) // 3, 1 + len(data)]),
        "write_page_checksum": rng.random() < 0.5,
    }


def random_data(rng, schema, count):
    fields = [arrow_field(rng, member) for member in schema["fields"]]
    makers = [value_maker(rng, f) for f in fields]
    columns = [[make() for _ in range(count)] for make in makers]
    return pa.table(columns, schema=pa.schema(fields))
