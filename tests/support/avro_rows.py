"""Iceberg types and rows in Avro: data files, and the records of manifests."""

import re

from . import avro
from .schema import kind_of
from .values import decimal_bytes, parameters


def timestamp(unit, utc):
    return {"type": "long", "logicalType": f"timestamp-{unit}", "adjust-to-utc": utc}


PRIMITIVES = {
    "binary": "bytes",
    "geometry": "bytes",
    "geography": "bytes",
    "unknown": "null",
    "date": {"type": "int", "logicalType": "date"},
    "time": {"type": "long", "logicalType": "time-micros"},
    "timestamp": timestamp("micros", False),
    "timestamptz": timestamp("micros", True),
    "timestamp_ns": timestamp("nanos", False),
    "timestamptz_ns": timestamp("nanos", True),
}


def avro_name(name):
    """As Java escapes a name: letters outside ASCII stay, although Avro forbids them."""
    return re.sub(r"^\d|\W", lambda match: f"_x{ord(match[0]):X}", name)


def part(kind, field_id, is_required):
    inner = avro_type(kind, field_id)
    return inner if is_required or inner == "null" else ["null", inner]


def avro_field(name, kind, field_id, is_required):
    out = {"name": avro_name(name), "type": part(kind, field_id, is_required), "field-id": field_id}
    return out if is_required else {**out, "default": None}


def avro_type(kind, field_id=0):
    fixed = {"type": "fixed", "name": f"fixed{field_id}"}
    match kind_of(kind):
        case "struct":
            fields = [
                avro_field(f["name"], f["type"], f["id"], f["required"]) for f in kind["fields"]
            ]
            return {"type": "record", "name": f"r{field_id}", "fields": fields}
        case "list":
            items = part(kind["element"], kind["element-id"], kind["element-required"])
            return {"type": "array", "items": items, "element-id": kind["element-id"]}
        case "map" if kind["key"] == "string":
            values = part(kind["value"], kind["value-id"], kind["value-required"])
            return {"type": "map", "values": values} | {k: kind[k] for k in ("key-id", "value-id")}
        case "map":
            fields = [
                avro_field("key", kind["key"], kind["key-id"], True),
                avro_field("value", kind["value"], kind["value-id"], kind["value-required"]),
            ]
            pair = {"type": "record", "name": f"pair{field_id}", "fields": fields}
            return {"type": "array", "logicalType": "map", "items": pair}
        case "decimal":
            precision, scale = parameters(kind)
            logical = {"logicalType": "decimal", "precision": precision, "scale": scale}
            return {**fixed, "size": decimal_bytes(kind), **logical}
        case "uuid":
            return {**fixed, "size": 16, "logicalType": "uuid"}
        case "fixed":
            return {**fixed, "size": parameters(kind)[0]}
        case name:
            return PRIMITIVES.get(name, name)


def avro_value(kind, value):
    """From the model's form (values.by_id) to what avro.encode takes."""
    if value is None:
        return None
    match kind_of(kind):
        case "struct":
            return {
                avro_name(f["name"]): avro_value(f["type"], value.get(f["id"]))
                for f in kind["fields"]
            }
        case "list":
            return [avro_value(kind["element"], item) for item in value]
        case "map":
            pairs = [(avro_value(kind["key"], k), avro_value(kind["value"], v)) for k, v in value]
            if kind["key"] == "string":
                return dict(pairs)
            return [{"key": k, "value": v} for k, v in pairs]
        case "decimal":
            return value.to_bytes(decimal_bytes(kind), "big", signed=True)
        case _:
            return value


def without_ids(schema):
    if isinstance(schema, dict):
        return {k: without_ids(v) for k, v in schema.items() if not k.endswith("-id")}
    return [without_ids(item) for item in schema] if isinstance(schema, list) else schema


def write(schema, rows, ids=True, **settings):
    """A data file of rows in the model's form; `settings` go to avro.container."""
    written = avro_type(schema) if ids else without_ids(avro_type(schema))
    return avro.container(written, [avro_value(schema, row) for row in rows], **settings)
