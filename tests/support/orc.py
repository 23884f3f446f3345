"""A writer of ORC files with Iceberg's attributes, and with any defect that a test asks for."""

import random
import struct
import zoneinfo
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from . import orc_encodings as encode
from .schema import children, kind_of
from .values import EPOCH, parameters

PRESENT, DATA, LENGTH, DICTIONARY_DATA, SECONDARY = 0, 1, 2, 3, 5
BYTE, UNION, VARCHAR, CHAR = 1, 13, 16, 17
JAVA, TRINO = 0, 4
HYBRID, PROLEPTIC = 1, 2
KINDS = {
    **{"boolean": 0, "int": 3, "long": 4, "time": 4, "float": 5, "double": 6, "string": 7},
    **dict.fromkeys(("binary", "uuid", "fixed", "geometry", "geography"), 8),
    **{"timestamp": 9, "timestamp_ns": 9, "timestamptz": 18, "timestamptz_ns": 18},
    **{"list": 10, "map": 11, "struct": 12, "variant": 12, "decimal": 14, "date": 15},
}
VARIANT_PARTS = [{"name": name, "type": "binary"} for name in ("metadata", "value")]


def members(kind):
    return VARIANT_PARTS if kind == "variant" else children(kind)


def attributes(column):
    kind, out = kind_of(column["type"]), {}
    if "id" in column:
        out = {"id": column["id"], "required": str(column.get("required", False)).lower()}
    if kind in ("uuid", "fixed", "geometry", "geography"):
        out["binary-type"] = kind.upper()
    if kind == "fixed":
        out["length"] = parameters(column["type"])[0]
    if kind.startswith("timestamp"):
        out["timestamp-unit"] = "NANOS" if kind.endswith("_ns") else "MICROS"
    if kind in ("time", "variant"):
        out["long-type" if kind == "time" else "struct-type"] = kind.upper()
    return [{1: f"iceberg.{key}", 2: str(value)} for key, value in out.items()]


def stored_nanos(nanos):
    zeros = next(n for n in range(8, -1, -1) if nanos % 10**n == 0)
    return nanos // 10**zeros << 3 | zeros - 1 if nanos and zeros > 1 else nanos << 3


def instant_of(wall_seconds, zone):
    wall = EPOCH + timedelta(seconds=wall_seconds)
    return wall_seconds - int(zone.utcoffset(wall).total_seconds())


@dataclass
class Writer:
    """The dicts change messages, {tag: value}, or replace streams, {(column, kind): bytes}."""

    codec: str = "none"
    block_bytes: int = 1 << 16
    runs_version: int = 2
    stripe_rows: int = 1 << 30
    dictionary: bool = False
    zone: str = "UTC"
    writer: int = JAVA
    calendar: int = PROLEPTIC
    with_attributes: bool = True
    seed: int = 0
    postscript: dict = field(default_factory=dict)
    footer: dict = field(default_factory=dict)
    stripe: dict = field(default_factory=dict)
    stripe_footer: dict = field(default_factory=dict)
    types: dict = field(default_factory=dict)  # by column
    encodings: dict = field(default_factory=dict)  # by column
    streams: dict = field(default_factory=dict)  # before compression
    packed_streams: dict = field(default_factory=dict)

    def __post_init__(self):
        self.chance = random.Random(self.seed)

    def pack(self, data):
        data = encode.message(data) if isinstance(data, dict) else data
        return encode.compressed(data, self.codec, self.block_bytes)

    def integers(self, values, signed=True):
        return encode.integer_runs(values, signed, self.runs_version, self.chance)

    def describe(self, column, types):
        """Appends the Type messages of a column, and gives its number."""
        kind, number = column["type"], len(types)
        types.append(own := {1: KINDS[kind_of(kind)]})
        own[2] = b"".join(encode.varint(self.describe(c, types)) for c in members(kind)) or None
        if own[1] == KINDS["struct"]:
            own[3] = [member["name"] for member in members(kind)]
        if own[1] == KINDS["decimal"]:
            own[5], own[6] = parameters(kind)
        own[7] = attributes(column) if self.with_attributes else []
        own.update(self.types.get(number, {}))
        return number

    def timestamps(self, kind, values):
        zone = UTC if "tz" in kind or self.zone == "UTC" else zoneinfo.ZoneInfo(self.zone)
        epoch, wholes, fractions = int(datetime(2015, 1, 1, tzinfo=zone).timestamp()), [], []
        for value in values:
            seconds, nanos = divmod(value if "_ns" in kind else value * 1000, 10**9)
            seconds = seconds if zone is UTC else instant_of(seconds, zone)
            if seconds == -1 and nanos >= 10**6:  # only a negative fraction can say this
                seconds, nanos = 0, nanos - 10**9
            wholes.append(seconds + (seconds < 0 and nanos >= 10**6) - epoch)
            fractions.append(stored_nanos(nanos))
        return {DATA: self.integers(wholes), SECONDARY: self.integers(fractions, False)}

    def strings(self, values, encoding, dictionary):
        values = [value.encode() if isinstance(value, str) else value for value in values]
        if not dictionary:
            return {DATA: b"".join(values), LENGTH: self.integers([*map(len, values)], False)}
        codes = {entry: code for code, entry in enumerate(sorted(set(values)))}
        encoding.update({1: encoding[1] + 1, 2: len(codes)})
        return {
            DATA: self.integers([codes[value] for value in values], False),
            LENGTH: self.integers([*map(len, codes)], False),
            DICTIONARY_DATA: b"".join(codes),
        }

    def own_streams(self, kind, values, encoding):
        match kind_of(kind):
            case "boolean":
                return {DATA: encode.bit_runs(values, self.chance)}
            case "int" | "long" | "time" | "date":
                return {DATA: self.integers(values)}
            case "float" | "double":
                return {DATA: struct.pack(f"<{len(values)}{kind[0]}", *values)}
            case "decimal":
                data = b"".join(encode.varint(encode.zigzag(value)) for value in values)
                return {DATA: data, SECONDARY: self.integers(parameters(kind)[1:] * len(values))}
            case "timestamp" | "timestamptz" | "timestamp_ns" | "timestamptz_ns":
                return self.timestamps(kind, values)
            case "list" | "map":
                return {LENGTH: self.integers([*map(len, values)], False)}
            case "struct" | "variant":
                return {}
            case _:
                return self.strings(values, encoding, self.dictionary and kind == "string")

    def encode_column(self, kind, slots, streams, encodings):
        number, values = len(encodings), [value for value in slots if value is not None]
        has_runs = kind_of(kind) not in ("boolean", "float", "double", "struct", "variant")
        encodings.append(encoding := {1: 2 if has_runs and self.runs_version == 2 else 0})
        own = self.own_streams(kind, values, encoding)
        encoding.update(self.encodings.get(number, {}))
        if len(values) < len(slots):
            own[PRESENT] = encode.bit_runs([value is not None for value in slots], self.chance)
        streams.update({(number, stream): data for stream, data in own.items()})
        for at, member in enumerate(members(kind)):
            match kind_of(kind):
                case "list":
                    inner = [item for value in values for item in value]
                case "map":
                    inner = [pair[at] for value in values for pair in value]
                case "variant":
                    inner = [value[at] for value in values]
                case _:
                    inner = [value.get(member["id"]) for value in values]
            self.encode_column(member["type"], inner, streams, encodings)

    def encode_stripe(self, schema, rows):
        streams, encodings = {}, []
        self.encode_column(schema, rows, streams, encodings)
        packed = {key: self.pack(data) for key, data in (streams | self.streams).items()}
        listed = [*(packed | self.packed_streams).items()]
        self.chance.shuffle(listed)
        directory = [{1: kind, 2: column, 3: len(data)} for (column, kind), data in listed]
        footer = {1: directory, 2: encodings, 3: self.zone} | self.stripe_footer
        return b"".join(data for _, data in listed), self.pack(footer)

    def encode_file(self, schema, rows):
        out, stripes, types = b"ORC", [], []
        for at in range(0, len(rows), self.stripe_rows):
            some = rows[at : at + self.stripe_rows]
            data, footer = self.encode_stripe(schema, some)
            place = {1: len(out), 2: 0, 3: len(data), 4: len(footer), 5: len(some)}
            stripes.append(place | self.stripe)
            out += data + footer
        self.describe({"type": schema}, types)
        footer = {1: 3, 2: len(out), 3: stripes, 4: types, 6: len(rows), 9: self.writer}
        footer = self.pack(footer | {11: self.calendar} | self.footer)
        codec = [*encode.CODECS].index(self.codec)
        postscript = {1: len(footer), 2: codec, 3: self.block_bytes, 4: bytes([0, 12]), 8000: "ORC"}
        postscript = encode.message(postscript | self.postscript)
        return out + footer + postscript + bytes([len(postscript)])


def write(schema, rows, **settings):
    """The bytes of a file, from rows in the model's form. A variant is (metadata, value)."""
    return Writer(**settings).encode_file(schema, rows)
