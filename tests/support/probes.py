"""Seeded filters on the values that some rows have, each with the rows that it must give.

The rows are as rows.jsonl has them, and the answers are worked out from those alone.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from .schema import kind_of

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LONGEST_NAME = 255
NAN = object()


@dataclass
class Column:
    name: str
    kind: str
    values: list
    keys: list


@dataclass
class Probe:
    text: str
    holds: Callable[[int], bool]  # of a row's number


def sort_key(kind, value):
    """What orders a value as a filter does."""
    if kind in ("struct", "list", "map"):
        return 0
    if kind in ("float", "double"):
        return NAN if value == "NaN" else float(value)
    if kind == "decimal":
        return Decimal(value)
    if kind == "date" or kind.startswith("timestamp"):
        year, rest = re.fullmatch(r"([-+]?\d+)(-.*)", value).groups()
        return int(year), rest
    return value.encode() if isinstance(value, str) else value


def columns_of(struct, records, prefix=""):
    """The columns that a filter can name, structs' members too."""
    for member in struct["fields"]:
        kind, name = kind_of(member["type"]), prefix + '"' + member["name"] + '"'
        values = [record and record[member["name"]] for record in records]
        if kind in ("variant", "unknown", "geometry", "geography") or "/" in name:
            continue
        keys = [None if value is None else sort_key(kind, value) for value in values]
        yield Column(name, kind, values, keys)
        if kind == "struct":
            yield from columns_of(member["type"], values, f"{name}.")


def literal(kind, value):
    if kind == "string" and re.search(r"[^ -~]|['/]", value):
        return "".join(f"%{byte:02X}" for byte in value.encode())
    return f"'{str(value).lower() if kind == 'boolean' else value}'"


def on_column(rng, column):
    name, keys = column.name, column.keys
    rows = [at for at in rng.choices(range(len(keys)), k=20) if keys[at] not in (None, NAN)]
    form = rng.randrange(12)
    if form == 0 or len(rows) < 3 or column.kind in ("struct", "list", "map"):
        wanted = rng.random() < 0.6
        return Probe(
            f"{name} is {'' if wanted else 'not '}null", lambda at: (keys[at] is None) == wanted
        )
    if form == 1 and column.kind in ("float", "double"):
        return Probe(f"{name} is nan", lambda at: keys[at] is NAN)

    def test(holds, of_nan=False):
        return lambda at: keys[at] is not None and (of_nan if keys[at] is NAN else holds(keys[at]))

    rows.sort(key=keys.__getitem__)
    start = rng.choice([0, len(rows) - 2, rng.randrange(len(rows) - 1)])
    pair = rows[start : start + 2]
    texts = [literal(column.kind, column.values[at]) for at in pair]
    low, high = (keys[at] for at in pair)
    if form < 4:
        return Probe(f"{name} in ({','.join(texts)})", test(lambda key: key in (low, high)))
    if form < 6:
        return Probe(f"{name} between {' and '.join(texts)}", test(lambda key: low <= key <= high))
    sign = "=" if form < 8 else rng.choice([*COMPARISONS])
    return Probe(
        name + sign + texts[0], test(lambda key: COMPARISONS[sign](key, low), sign == "!=")
    )


def random_probe(rng, columns, depth):
    if not depth or rng.random() < 0.6:
        return on_column(rng, rng.choice(columns))
    a, b = (random_probe(rng, columns, depth - 1) for _ in range(2))
    if rng.random() < 0.5:
        return Probe(f"({a.text} or {b.text})", lambda at: a.holds(at) or b.holds(at))
    return Probe(f"({a.text} and {b.text})", lambda at: a.holds(at) and b.holds(at))


def probes(rng, schema, rows, count):
    """At most `count` filters, each with the numbers of the rows that match."""
    columns = [*columns_of(schema, rows)] if rows else []
    for _ in range(count if columns else 0):
        probe = random_probe(rng, columns, 2)
        if len(probe.text.encode()) <= LONGEST_NAME:
            yield probe.text, [*filter(probe.holds, range(len(rows)))]


def check_probes(rng, mounts, schema, rows, count):
    """Every mount of the table must give the matching lines of its rows, and count them."""
    lines = mounts[0].read("rows.jsonl").split(b"\n")
    assert len(lines) == len(rows) + 1
    for text, numbers in probes(rng, schema, rows, count):
        expected = b"".join(lines[at] + b"\n" for at in numbers)
        for mount in mounts:
            is_right = mount.read(f"where/{text}/rows.jsonl") == expected
            assert is_right, (text, mount.command)
            assert int(mount.read(f"where/{text}/count.txt")) == len(numbers), (text, mount.command)
