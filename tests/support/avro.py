"""Avro's binary encoding and its container file."""

import bz2
import json
import struct
import zlib

import pytest

SYNC = bytes(range(0xA0, 0xB0))
CODECS = ("null", "deflate", "snappy", "zstandard", "bzip2")


def varint(number):
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


def long(number):
    return varint((number << 1 ^ number >> 63) & (1 << 64) - 1)


def counted(data):
    data = data.encode(errors="surrogateescape") if isinstance(data, str) else data
    return long(len(data)) + data


PRIMITIVES = {
    "null": lambda _: b"",
    "boolean": lambda value: bytes([value]),
    "int": long,
    "long": long,
    "float": struct.Struct("<f").pack,
    "double": struct.Struct("<d").pack,
    "bytes": counted,
    "string": counted,
}


def sequence(items):
    return (long(len(items)) + b"".join(items) if items else b"") + b"\0"


def encode(schema, value):
    """A record is a dict by field name, in which null fields may be left out."""
    if isinstance(schema, str):
        return PRIMITIVES[schema](value)
    if isinstance(schema, list):
        index = next(i for i, branch in enumerate(schema) if (branch == "null") == (value is None))
        return long(index) + encode(schema[index], value)
    match schema["type"]:
        case "record":
            return b"".join(encode(f["type"], value.get(f["name"])) for f in schema["fields"])
        case "array":
            return sequence([encode(schema["items"], item) for item in value])
        case "map":
            return sequence([counted(k) + encode(schema["values"], v) for k, v in value.items()])
        case "fixed":
            assert len(value) == schema["size"]
            return value
        case primitive:
            return encode(primitive, value)


def snappy(data):
    """Valid Snappy made of literals alone, which needs no library."""
    pieces = (data[at : at + 60] for at in range(0, len(data), 60))
    return varint(len(data)) + b"".join(bytes([len(p) - 1 << 2]) + p for p in pieces)


def compress(codec, data):
    match codec:
        case "deflate":
            return zlib.compress(data, wbits=-15)
        case "bzip2":
            return bz2.compress(data)
        case "snappy":
            return snappy(data) + struct.pack(">I", zlib.crc32(data))
        case "zstandard":
            return pytest.importorskip("zstandard").compress(data)
        case _:
            return data


def header(schema, codec="null", keys=None):
    keys = {"avro.schema": json.dumps(schema), "avro.codec": codec, **(keys or {})}
    return b"Obj\1" + encode({"type": "map", "values": "bytes"}, keys) + SYNC


def block(count, packed):
    return long(count) + counted(packed) + SYNC


def container(schema, records, codec="null", keys=None, block_records=1000, empty_blocks=False):
    """With `empty_blocks`, a block of no records comes before each real one."""
    out = [header(schema, codec, keys)]
    for at in range(0, len(records), block_records):
        some = records[at : at + block_records]
        if empty_blocks:
            out.append(block(0, compress(codec, b"")))
        out.append(block(len(some), compress(codec, b"".join(encode(schema, r) for r in some))))
    return b"".join(out)


def block_ends(data):
    """The offsets at which a container could be cut and still look whole."""
    return [at + len(SYNC) for at in range(len(data)) if data.startswith(SYNC, at)]
