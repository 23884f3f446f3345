"""Random filters, each with its own meaning as a Python function.

It works from a schema's JSON and from rows as rows.jsonl gives them, so it serves any table.
Truth is True, False or None, as in SQL.
"""

import operator
import re
import struct
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction
from urllib.parse import quote

from .schema import kind_of

DAY = 86400 * 10**9
EXACT, REAL = ("int", "long", "decimal"), ("float", "double")
INSTANTS = ("date", "timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns")
OPAQUE = ("list", "map", "struct", "variant", "geometry", "geography", "unknown")
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LONGEST_NAME = 255


@dataclass
class Filter:
    text: str
    holds: object  # a function of a row

    def keep(self, rows):
        return [row for row in rows if self.holds(row) is True]


@dataclass
class Column:
    path: tuple
    kind: str

    @property
    def text(self):
        if all(re.fullmatch(r"[a-z_][a-z0-9_]*", step) and step != "not" for step in self.path):
            return ".".join(self.path)
        return ".".join(quoted(step, '"') for step in self.path)

    def of(self, row):
        for step in self.path:
            row = None if row is None else row[step]
        return row


@dataclass
class Value:
    """Stands for all from `first` to `last`; None for NaN."""

    text: str
    first: object
    last: object


def columns_of(schema, above=()):
    for field in schema["fields"]:
        path = (*above, field["name"])
        yield Column(path, kind_of(field["type"]))
        if kind_of(field["type"]) == "struct":
            yield from columns_of(field["type"], path)


def quoted(text, mark="'"):
    pieces = re.split(r"([/\0])", text.replace(mark, mark * 2))
    return "".join(quote(p, "") if i % 2 else f"{mark}{p}{mark}" for i, p in enumerate(pieces))


def nanos_of_clock(text):
    hours, minutes, seconds = text.removesuffix("+00:00").split(":")
    return (int(hours) * 60 + int(minutes)) * 60 * 10**9 + int(Decimal(seconds).scaleb(9))


def nanos_of_day(year, month=1, day=1):
    """Any year, as the calendar repeats itself every 400."""
    cycles, year = divmod(year - 1, 400)
    return ((date(year + 1, month, day) - date(1970, 1, 1)).days + cycles * 146097) * DAY


def comparable(kind, value):
    if kind in EXACT:
        return Fraction(str(value))
    if kind == "float":
        return struct.unpack("f", struct.pack("f", float(value)))[0]
    if kind == "double":
        return float(value)
    if kind == "time":
        return nanos_of_clock(value)
    if kind in INSTANTS:
        day, _, clock = value.partition("T")
        return nanos_of_day(*map(int, day.rsplit("-", 2))) + (nanos_of_clock(clock) if clock else 0)
    if kind == "string":
        return value.encode()
    return value if kind == "boolean" else bytes.fromhex(value.replace("-", ""))


def span_of(text, unit):
    """The year, month, day, hour or minute around an instant, as a bare value."""
    day, _, clock = text.partition("T")
    year, month, number = day.rsplit("-", 2)
    y, m = int(year), int(month)
    if unit == 0:
        return Value(year, nanos_of_day(y), nanos_of_day(y + 1) - 1)
    if unit == 1:
        end = nanos_of_day(y + m // 12, m % 12 + 1)
        return Value(f"{year}-{month}", nanos_of_day(y, m), end - 1)
    start = nanos_of_day(y, m, int(number))
    if unit == 2 or not clock:
        return Value(day, start, start + DAY - 1)
    shown, length = (clock[:2], 3600 * 10**9) if unit == 3 else (clock[:5], 60 * 10**9)
    start += nanos_of_clock(clock) // length * length
    return Value(f"{day}T{shown}", start, start + length - 1)


def negated(inner):
    return lambda row: None if (truth := inner(row)) is None else not truth


def joined(decisive, parts):
    def holds(row):
        truths = [part.holds(row) for part in parts]
        return decisive if decisive in truths else None if None in truths else not decisive

    return holds


class Filters:
    """Makes filters on the columns of `schema`, from the values that `rows` have."""

    def __init__(self, pick, schema, rows):
        self.pick, self.columns, self.rows = pick, list(columns_of(schema)), rows

    def make(self):
        while len((made := self.expression(2)).text.encode()) > LONGEST_NAME:
            pass
        return made

    def word(self, text):
        return self.pick.choice([text, text.upper()])

    def expression(self, depth):
        choice = self.pick.randrange(8) if depth else 7
        if choice == 0:
            inner = self.expression(depth - 1)
            return Filter(f"{self.word('not')} ({inner.text})", negated(inner.holds))
        if choice > 2:
            return self.predicate(self.pick.choice(self.columns))
        parts = [self.expression(depth - 1) for _ in range(2)]
        word = self.word("or" if choice == 1 else "and")
        return Filter(f"({parts[0].text}) {word} ({parts[1].text})", joined(choice == 1, parts))

    def sample(self, column):
        """A value of the column that a file's name can hold, if there is one."""
        found = (column.of(row) for row in self.pick.sample(self.rows, min(len(self.rows), 20)))
        usable = (v for v in found if v is not None and len(str(v)) < 50 and "\ufffd" not in str(v))
        return next(usable, None)

    def value(self, column, fallback):
        kind, value = column.kind, self.sample(column)
        value = fallback if value is None else value
        text = str(value).lower() if kind == "boolean" else str(value)
        if text == "NaN" and kind in REAL:
            return Value("'NaN'", None, None)
        if kind in INSTANTS and self.pick.random() < 0.5:
            return span_of(text, self.pick.randrange(5))
        if kind in EXACT and self.pick.random() < 0.3:
            text = self.pick.choice([f"{text}e1", f"{text}e-1", "1e40", "-1e40", "0.5", "-0.001"])
            value = text
        if kind == "string" and self.pick.random() < 0.3:
            value = text = self.pick.choice([text[:-1], text + "a"])
        bare = text
        if kind == "string":
            bare = quote(text, "+:").replace(".", "%2E").replace("~", "%7E")
        is_plain = bare and bare.lower() != "null" and kind not in (*INSTANTS, "time")
        spelled = bare if is_plain and self.pick.random() < 0.5 else quoted(text)
        return Value(spelled, comparable(kind, value), comparable(kind, value))

    def predicate(self, column):
        example = None if column.kind in OPAQUE else self.sample(column)
        if example is None or self.pick.random() < 0.12:
            text, is_null = self.pick.choice(
                [("=null", True), ("!=null", False), (" is null", True), (" IS NOT NULL", False)]
            )
            return Filter(column.text + text, lambda row: (column.of(row) is None) == is_null)
        text, opposite, test = self.test(column, example)
        flips = opposite and self.pick.random() < 0.3

        def holds(row):
            value = column.of(row)
            return None if value is None else test(comparable(column.kind, value)) != bool(flips)

        return Filter(column.text + (opposite if flips else text), holds)

    def test(self, column, example):
        """Gives its text, that of its negation if it has one, and a test of a value."""
        a, b = values = [self.value(column, example) for _ in range(2)]
        choice = self.pick.randrange(8)

        def among(some):
            return lambda x: any(
                x != x if v.first is None else v.first <= x <= v.last for v in some
            )

        if column.kind == "string" and choice < 3:
            return self.like(example)
        if column.kind in REAL and choice == 0:
            return " is nan", " is not nan", lambda x: x != x
        if choice < 2 or a.first is None or b.first is None:
            return f"={a.text}", f"{self.pick.choice(['!=', ' <> '])}{a.text}", among([a])
        if choice == 2:
            return f"={a.text},{b.text}", f"!={a.text},{b.text}", among(values)
        if choice == 3:
            return f" in ({a.text}, {b.text})", f" not in({a.text},{b.text})", among(values)
        if choice == 4:
            words = f"between {a.text} and {b.text}"
            forms = [
                (f"={a.text}..{b.text}", f"!={a.text}..{b.text}"),
                (f" {words}", f" not {words}"),
            ]
            return *self.pick.choice(forms), lambda x: a.first <= x <= b.last
        if choice == 5:
            return f"={a.text}..", None, lambda x: x >= a.first
        symbol = self.pick.choice(list(ORDERS))
        edge = a.first if symbol in ("<", ">=") else a.last
        return symbol + a.text, None, lambda x: ORDERS[symbol](x, edge)

    def like(self, text):
        at = self.pick.randint(0, len(text))
        head, tail = text[:at], text[at + 1 :]
        pattern = self.pick.choice([f"{head}%", f"%{tail}", f"{head}_{tail}", f"{head}%{tail}"])
        wild = {"%": ".*", "_": "."}
        regex = re.compile("".join(wild.get(c, re.escape(c)) for c in pattern), re.S)
        words = f"like {quoted(pattern)}"
        return f" {words}", f" not {words}", lambda x: bool(regex.fullmatch(x.decode()))


def selected(rows, columns):
    return [{".".join(column.path): column.of(row) for column in columns} for row in rows]
