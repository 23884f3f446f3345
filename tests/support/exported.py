"""Checks a rows.parquet, as pyarrow reads it, against the rows.jsonl beside it."""

import itertools
import json
import math
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .schema import children, kind_of
from .values import EXACT, parameters, spelled

KINDS = {
    pa.null(): "unknown",
    pa.bool_(): "boolean",
    pa.int32(): "int",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.date32(): "date",
    pa.time64("us"): "time",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
    pa.timestamp("ns"): "timestamp_ns",
    pa.timestamp("ns", "UTC"): "timestamptz_ns",
    pa.string(): "string",
    pa.binary(): "binary",
}
STAND_INS = {"variant": "string", "geometry": "binary", "geography": "binary"}


def open_parquet(data):
    return pq.ParquetFile(pa.BufferReader(data), arrow_extensions_enabled=True)


def arrow_children(arrow):
    if pa.types.is_map(arrow):
        return [arrow.key_field.with_name("key"), arrow.item_field.with_name("value")]
    return [arrow.field(at) for at in range(arrow.num_fields)]


def iceberg_kind(arrow):
    if pa.types.is_nested(arrow):
        return "map" if pa.types.is_map(arrow) else "list" if pa.types.is_list(arrow) else "struct"
    if isinstance(arrow, pa.UuidType):
        return "uuid"
    if pa.types.is_decimal(arrow):
        return f"decimal({arrow.precision},{arrow.scale})"
    if pa.types.is_fixed_size_binary(arrow):
        return f"fixed[{arrow.byte_width}]"
    return KINDS[arrow]


def outline(fields):
    """The ids, names and types of Arrow fields, in Iceberg's words."""
    return [
        (
            int((f.metadata or {}).get(b"PARQUET:field_id", -1)),
            f.name,
            iceberg_kind(f.type),
            outline(arrow_children(f.type)),
        )
        for f in fields
    ]


def expected_outline(kind):
    def name(kind):
        if isinstance(kind, dict):
            return kind["type"] if children(kind) else "string"
        return STAND_INS.get(kind_of(kind), kind.replace(" ", ""))

    return [
        (f["id"], f["name"], name(f["type"]), expected_outline(f["type"])) for f in children(kind)
    ]


def stored_values(array):
    """As values.stored gives them, but with text as bytes, and a struct as a tuple."""
    arrow, is_valid = array.type, array.is_valid().to_pylist()
    if isinstance(arrow, pa.UuidType):
        return array.storage.to_pylist()
    if pa.types.is_struct(arrow):
        values = zip(*map(stored_values, array.flatten()), strict=True)
    elif pa.types.is_nested(arrow):
        items, ends = stored_values(array.values), array.offsets.to_pylist()
        values = (items[start:end] for start, end in itertools.pairwise(ends))
    elif pa.types.is_temporal(arrow):
        values = array.view(pa.int32() if arrow.bit_width == 32 else pa.int64()).to_pylist()
    elif pa.types.is_decimal(arrow):
        values = (int(v.scaleb(arrow.scale, EXACT)) if v else 0 for v in array.to_pylist())
    else:
        values = (array.view(pa.binary()) if arrow == pa.string() else array).to_pylist()
    return [value if valid else None for value, valid in zip(values, is_valid, strict=True)]


def is_same_time(kind, value, text):
    """Python's own dates end at the year 9999."""
    unit = "D" if kind == "date" else "ns" if kind.endswith("_ns") else "us"
    return np.datetime64(text.removesuffix("+00:00"), unit).astype("int64") == value


def is_same_primitive(kind, value, shown):
    if kind == "string":
        text = value.decode(errors="replace")
        return text == shown or is_json_of(text, shown)
    if kind == "binary" and shown[:1].isupper():
        return value[:1] in (b"\0", b"\1")  # WKB, where rows.jsonl has WKT
    if kind == "date" or kind.startswith("timestamp"):
        return is_same_time(kind, value, shown)
    if kind_of(kind) == "decimal":
        return Decimal(shown).scaleb(parameters(kind)[1], EXACT) == value
    if kind in ("float", "double") and math.isfinite(value):
        is_close = shown == value or (abs(shown) < 3.5e38 and float(np.float32(shown)) == value)
        return (is_close if kind == "float" else shown == value) and (
            math.copysign(1, shown) == math.copysign(1, value)
        )
    return spelled(kind, value) == shown


def is_json_of(text, shown):
    try:
        return json.loads(text) == shown
    except ValueError:
        return False


def is_same(kind, inner, value, shown):
    if value is None or shown is None:
        return shown is None and value in (None, b"null")
    if kind == "list":
        items = zip(value, shown, strict=True)
        return all(is_same(*inner[0][2:], v, s) for v, s in items)
    if kind == "map":
        return all(is_same("struct", inner, v, s) for v, s in zip(value, shown, strict=True))
    if kind == "struct":
        members = zip(inner, value, shown.items(), strict=True)
        return all(f[1] == name and is_same(*f[2:], v, s) for f, v, (name, s) in members)
    return is_same_primitive(kind, value, shown)


def leaves(kind, inner, values):
    """For each leaf, an entry for each of its values, nulls and empty lists."""
    if kind in ("list", "map"):
        values = [item for items in values for item in items or [None]]
    if kind == "list":
        yield from leaves(*inner[0][2:], values)
    elif kind in ("map", "struct"):
        for at, f in enumerate(inner):
            yield from leaves(*f[2:], [value and value[at] for value in values])
    else:
        yield kind, values


def check_statistics(chunk, kind, entries):
    assert chunk.num_values == len(entries), chunk.path_in_schema
    found = chunk.statistics
    if found is not None and found.has_null_count:
        assert found.null_count == entries.count(None), chunk.path_in_schema
    if found is not None and found.has_min_max:
        low, high = found.min_raw, found.max_raw
        if kind_of(kind) == "decimal" and isinstance(low, bytes):
            low, high = (int.from_bytes(bound, "big", signed=True) for bound in (low, high))
        values = (v for v in entries if v is not None and v == v)
        assert all(low <= value <= high for value in values), chunk.path_in_schema


def check_export(data, rows, schema=None):
    """`rows` are those of rows.jsonl, and `schema` is Iceberg's JSON. Gives the open file."""
    file, rest = open_parquet(data), iter(rows)
    columns = outline(file.schema_arrow)
    if schema:
        assert columns == expected_outline(schema)
    assert file.metadata.num_rows == len(rows)
    for number in range(file.num_row_groups):
        group, table = file.metadata.row_group(number), file.read_row_group(number)
        assert table.num_rows == group.num_rows > 0
        arrays = ([v for part in c.chunks for v in stored_values(part)] for c in table.columns)
        found = list(zip(*arrays, strict=True))
        for row, shown in zip(found, rest, strict=False):
            assert is_same("struct", columns, row, shown), (row, shown)
        for at, (kind, entries) in enumerate(leaves("struct", columns, found)):
            check_statistics(group.column(at), kind, entries)
    assert next(rest, None) is None
    return file
