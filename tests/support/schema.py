"""Iceberg's schema JSON, built from short descriptions.

    {"id": required("long"), "tags": list_of("string"), "at": struct(x="int", y="int")}

A field's description may also be a dict of "type" and further keys, made by `described`.
"""

import itertools


class Described(dict):
    """A type with more keys for its field, such as "required"."""


def described(kind, **keys):
    return Described(type=kind, **{k.replace("_", "-"): v for k, v in keys.items()})


def required(kind):
    return described(kind, required=True)


def struct(columns=None, /, **more):
    columns = {**(columns or {}), **more}
    return {"type": "struct", "fields": [field(name, kind) for name, kind in columns.items()]}


def list_of(kind):
    return {"type": "list", "element": kind, "element-required": False}


def map_of(key, value):
    return {"type": "map", "key": key, "value": value, "value-required": False}


def field(name, kind):
    keys = kind if isinstance(kind, Described) else {"type": kind}
    return {"name": name, "required": False, **keys}


def kind_of(kind):
    """The name of a type without its parameters: "decimal", "struct"."""
    return kind["type"] if isinstance(kind, dict) else kind.partition("(")[0].partition("[")[0]


def with_ids(kind, ids=None):
    """A copy with the missing ids drawn from `ids`, a struct's own fields first."""
    ids = ids or itertools.count(1)
    match kind_of(kind):
        case "struct":
            fields = [f if "id" in f else {"id": next(ids), **f} for f in kind["fields"]]
            return {**kind, "fields": [{**f, "type": with_ids(f["type"], ids)} for f in fields]}
        case "list" | "map":
            parts = ["element"] if "element" in kind else ["key", "value"]
            own = {f"{part}-id": kind.get(f"{part}-id") or next(ids) for part in parts}
            return {**kind, **own, **{part: with_ids(kind[part], ids) for part in parts}}
        case _:
            return kind


def children(kind):
    """The fields directly inside a type; a list's and a map's parts count as fields."""
    if kind_of(kind) == "struct":
        return kind["fields"]
    parts = [p for p in ("element", "key", "value") if isinstance(kind, dict) and p in kind]
    return [{"id": kind[f"{p}-id"], "name": p, "type": kind[p]} for p in parts]


def all_fields(kind):
    for child in children(kind):
        yield child
        yield from all_fields(child["type"])


def find(kind, path):
    """The field at `path`: a name, or a tuple of names."""
    for name in (path,) if isinstance(path, str) else path:
        found = next(f for f in children(kind) if f["name"] == name)
        kind = found["type"]
    return found


def name_mapping(kind):
    return [
        {"field-id": f["id"], "names": [f["name"]]}
        | ({"fields": name_mapping(f["type"])} if children(f["type"]) else {})
        for f in children(kind)
    ]
