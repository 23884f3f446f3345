"""The simplest Parquet: flat columns, PLAIN values, one uncompressed page a chunk."""

import struct
import zlib

from .avro import long, varint
from .schema import kind_of
from .values import decimal_bytes, parameters, serialized

BOOLEAN, INT32, INT64, _, FLOAT, DOUBLE, BYTES, FIXED = range(8)
PLAIN, RLE = 0, 3
MICROS, NANOS = {2: {}}, {3: {}}


class I64(int):
    """Thrift's i64; a plain int is an i32."""


def thrift(value):
    """The type code and bytes of a value in the compact protocol; a struct is a dict by id."""
    match value:
        case bool():
            return 2 - value, b""
        case int():
            return 5 + isinstance(value, I64), long(value)
        case str():
            return thrift(value.encode())
        case bytes():
            return 8, varint(len(value)) + value
        case [bool(), *_]:
            return 9, bytes([len(value) << 4 | 2, *(2 - flag for flag in value)])
        case list():
            items = [thrift(item) for item in value]
            code, count = items[0][0] if items else 12, len(items)
            head = bytes([count << 4 | code]) if count < 15 else bytes([0xF0 | code])
            return 9, head + (varint(count) if count >= 15 else b"") + b"".join(b for _, b in items)
    out, last = bytearray(), 0
    for number, item in sorted(value.items()):
        if item is not None:
            code, data = thrift(item)
            delta, last = number - last, number
            out += bytes([delta << 4 | code]) if delta < 16 else bytes([code]) + long(number)
            out += data
    return 12, bytes(out) + b"\0"


def element(kind):
    """The fields of a SchemaElement that give its physical and logical type."""
    match kind_of(kind):
        case "decimal":
            precision, scale = parameters(kind)
            logical = {5: {1: scale, 2: precision}}
            return {1: FIXED, 2: decimal_bytes(kind), 6: 5, 7: scale, 8: precision, 10: logical}
        case "timestamp" | "timestamptz" | "timestamp_ns" | "timestamptz_ns":
            return {1: INT64, 10: {8: {1: "tz" in kind, 2: NANOS if "_ns" in kind else MICROS}}}
        case "fixed":
            return {1: FIXED, 2: parameters(kind)[0]}
    return {
        "boolean": {1: BOOLEAN},
        "int": {1: INT32},
        "long": {1: INT64},
        "float": {1: FLOAT},
        "double": {1: DOUBLE},
        "date": {1: INT32, 6: 6, 10: {6: {}}},
        "time": {1: INT64, 10: {7: {1: False, 2: MICROS}}},
        "string": {1: BYTES, 6: 0, 10: {1: {}}},
        "uuid": {1: FIXED, 2: 16, 10: {14: {}}},
        "binary": {1: BYTES},
        "geometry": {1: BYTES, 10: {17: {}}},
        "geography": {1: BYTES, 10: {18: {}}},
    }[kind_of(kind)]


def bits(flags):
    digits = "".join("01"[flag] for flag in reversed(flags))
    return int(digits or "0", 2).to_bytes((len(flags) + 7) // 8, "little")


def plain(kind, values):
    physical = element(kind)[1]
    if physical == BOOLEAN:
        return bits(values)
    if kind_of(kind) == "decimal":
        return b"".join(v.to_bytes(decimal_bytes(kind), "big", signed=True) for v in values)
    if physical == FIXED:
        return b"".join(values)
    if physical == BYTES:
        return b"".join(
            struct.pack("<I", len(b)) + b for b in (serialized(kind, v) for v in values)
        )
    code = {INT32: "i", INT64: "q", FLOAT: "f", DOUBLE: "d"}[physical]
    return struct.pack(f"<{len(values)}{code}", *values)


def page(field, values):
    body = plain(field["type"], [v for v in values if v is not None])
    if not field["required"]:
        present = bits([v is not None for v in values])
        levels = varint(len(present) << 1 | 1) + present
        body = struct.pack("<I", len(levels)) + levels + body
    (crc,) = struct.unpack("<i", struct.pack("<I", zlib.crc32(body)))
    data_page = {1: len(values), 2: PLAIN, 3: RLE, 4: RLE}
    return thrift({1: 0, 2: len(body), 3: len(body), 4: crc, 5: data_page})[1] + body


def write(schema, rows, ids=True, group_rows=20_000, total_rows=None):
    """A file of rows in the model's form. `total_rows` falsifies the footer's count."""
    fields = [f for f in schema["fields"] if f["type"] != "unknown"]
    out, groups = bytearray(b"PAR1"), []
    for at in range(0, len(rows), group_rows):
        some, chunks, start = rows[at : at + group_rows], [], len(out)
        for f in fields:
            data, offset = page(f, [row.get(f["id"]) for row in some]), I64(len(out))
            sizes = {5: I64(len(some)), 6: I64(len(data)), 7: I64(len(data)), 9: offset}
            meta = {1: element(f["type"])[1], 2: [PLAIN, RLE], 3: [f["name"]], 4: 0, **sizes}
            chunks.append({2: offset, 3: meta})
            out += data
        groups.append({1: chunks, 2: I64(len(out) - start), 3: I64(len(some))})
    elements = [{4: "table", 5: len(fields)}] + [
        {3: int(not f["required"]), 4: f["name"], 9: f["id"] if ids else None} | element(f["type"])
        for f in fields
    ]
    count = len(rows) if total_rows is None else total_rows
    footer = thrift({1: 1, 2: elements, 3: I64(count), 4: groups, 6: "icebergfs tests"})[1]
    return bytes(out) + footer + struct.pack("<I", len(footer)) + b"PAR1"
