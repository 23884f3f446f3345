"""One value in each of its forms: stored, as a bound, transformed and as JSON.

Values are Python's own (date, datetime, Decimal, UUID...); an int is also taken as the stored
form of a date or time, and is the only form of a nanosecond timestamp.
"""

import itertools
import math
import re
import struct
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Context, Decimal

from .schema import kind_of

EPOCH = datetime(1970, 1, 1)
EXACT = Context(prec=80)
FORMATS = {"boolean": "<?", "int": "<i", "date": "<i", "float": "<f", "double": "<d"}


def parameters(kind):
    return [int(digits) for digits in re.findall(r"\d+", kind)]


def decimal_bytes(kind):
    return next(n for n in itertools.count(1) if 10 ** parameters(kind)[0] <= 1 << 8 * n - 1)


def stored(kind, value):
    """A primitive as a number, text or bytes; a decimal is its unscaled integer."""
    match value:
        case datetime():
            naive = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return (naive - EPOCH) // timedelta(microseconds=1)
        case date():
            return (value - EPOCH.date()).days
        case time():
            return stored(kind, datetime.combine(EPOCH, value))
        case Decimal():
            return int(value.scaleb(parameters(kind)[1], EXACT))
        case uuid.UUID():
            return value.bytes
        case float() if kind == "float":
            return struct.unpack("<f", struct.pack("<f", value))[0]
        case _:
            return value


def serialized(kind, value):
    """The binary form of a stored value, as in a manifest's bounds."""
    if isinstance(value, str):
        return value.encode(errors="surrogateescape")
    if isinstance(value, bytes):
        return value
    if kind_of(kind) == "decimal":
        return value.to_bytes(max(value, ~value).bit_length() // 8 + 1, "big", signed=True)
    return struct.pack(FORMATS.get(kind, "<q"), value)


def shortest_float(value):
    texts = (f"{value:.{digits}g}" for digits in range(1, 10))
    return next(float(t) for t in texts if float(t) < 3.4028236e38 and same_float(t, value))


def same_float(text, value):
    return stored("float", float(text)) == value


def spelled(kind, value):
    """A stored primitive as rows.jsonl gives it."""
    zone = "+00:00" if "tz" in kind else ""
    match kind_of(kind):
        case "float" | "double" if math.isnan(value):
            return "NaN"
        case "float" | "double" if math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        case "float":
            return shortest_float(value)
        case "decimal":
            return f"{Decimal(value).scaleb(-parameters(kind)[1], EXACT):f}"
        case "date":
            return (EPOCH + timedelta(days=value)).date().isoformat()
        case "time":
            return (EPOCH + timedelta(microseconds=value)).time().isoformat("microseconds")
        case "timestamp" | "timestamptz":
            return (EPOCH + timedelta(microseconds=value)).isoformat("T", "microseconds") + zone
        case "timestamp_ns" | "timestamptz_ns":
            seconds, nanos = divmod(value, 10**9)
            return f"{(EPOCH + timedelta(seconds=seconds)).isoformat()}.{nanos:09}{zone}"
        case "uuid":
            return str(uuid.UUID(bytes=value))
        case "binary" | "fixed":
            return value.hex()
        case _:
            return value


def murmur3(data):
    mask = 0xFFFFFFFF

    def rotated(word, bits):
        return (word << bits | word >> 32 - bits) & mask

    state = 0
    for at in range(0, len(data), 4):
        word = int.from_bytes(data[at : at + 4], "little")
        state ^= rotated(word * 0xCC9E2D51 & mask, 15) * 0x1B873593 & mask
        if at + 4 <= len(data):
            state = rotated(state, 13) * 5 + 0xE6546B64 & mask
    state ^= len(data)
    state = (state ^ state >> 16) * 0x85EBCA6B & mask
    state = (state ^ state >> 13) * 0xC2B2AE35 & mask
    return state ^ state >> 16


def transformed(transform, kind, value):
    """A partition transform of a stored value."""
    if value is None or transform == "void":
        return None
    if transform == "identity":
        return value
    if transform.startswith("bucket"):
        data = serialized("long" if kind in ("int", "date") else kind, value)
        return (murmur3(data) & 0x7FFFFFFF) % parameters(transform)[0]
    if transform.startswith("truncate"):
        (width,) = parameters(transform)
        return value - value % width if isinstance(value, int) else value[:width]
    hours = value * 24 if kind == "date" else value // (3600 * 10 ** (9 if "_ns" in kind else 6))
    when = EPOCH + timedelta(hours=hours)
    years = when.year - 1970
    months = years * 12 + when.month - 1
    return {"year": years, "month": months, "day": hours // 24, "hour": hours}[transform]


def result_type(transform, kind):
    return kind if kind_of(transform) in ("identity", "truncate", "void") else "int"


def by_id(kind, value):
    """A value of any type in the model's form: stored primitives, structs keyed by field id."""
    if value is None:
        return None
    match kind_of(kind):
        case "struct":
            return {f["id"]: by_id(f["type"], value.get(f["name"])) for f in kind["fields"]}
        case "list":
            return [by_id(kind["element"], item) for item in value]
        case "map":
            return [(by_id(kind["key"], k), by_id(kind["value"], v)) for k, v in value.items()]
        case _:
            return stored(kind, value)


def as_json(kind, value):
    """The model's form of a value, read under `kind`, as rows.jsonl gives it."""
    if value is None:
        return None
    match kind_of(kind):
        case "struct":
            return {
                f["name"]: as_json(f["type"], value[f["id"]])
                if f["id"] in value
                else f.get("initial-default")
                for f in kind["fields"]
            }
        case "list":
            return [as_json(kind["element"], item) for item in value]
        case "map":
            return [
                {"key": as_json(kind["key"], k), "value": as_json(kind["value"], v)}
                for k, v in value
            ]
        case _:
            return spelled(kind, value)
