#!/usr/bin/env python3
"""Checks the Parquet project's variant and geospatial test files against their documented values.

Each case becomes a table of one file, which is read with --cat. Needs pyarrow.
"""

import argparse
import base64
import importlib
import json
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

# The tests' writers have no type annotations.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
support: Any = importlib.import_module("support")
forged: Any = importlib.import_module("support.forged_parquet")

NUMBER = re.compile(r"(-?\d[\d.]*(?:e[-+]?\d+)?|nan)", re.IGNORECASE)


@dataclass
class Case:
    name: str
    data: bytes
    column: str
    kind: str
    expected: list[Any]


@dataclass
class Single:
    """A float that is documented with more digits than its 32 bits need."""

    value: float


def instant(text: str) -> str:
    moment = datetime.fromisoformat(text)
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat("T", "microseconds")


def encoded_cases(folder: Path) -> Iterator[Case]:
    """variant/ has each value's two parts, and what it is in another tool's spelling."""
    text = (folder / "data_dictionary.json").read_text()
    values = json.loads(re.sub(r",\s*}\s*$", "}", text))
    values["primitive_binary"] = base64.b64decode(values["primitive_binary"]).hex()
    values["primitive_float"] = Single(values["primitive_float"])
    values["primitive_time"] = ".".join(values["primitive_time"].rsplit(":", 1))
    for name in ("primitive_timestamp", "primitive_timestampntz"):
        values[name] = instant(values[name])
    # This one is not documented, and is a header, a length and the text.
    values.setdefault("long_string", (folder / "long_string.value").read_bytes()[5:].decode())

    parts = ("metadata", "value")
    members = (forged.column(part, forged.BYTES, forged.REQUIRED) for part in parts)
    schema = [forged.group("var", *members, annotation=forged.VARIANT)]
    for path in sorted(folder.glob("*.value")):
        row = {"var": {part: path.with_suffix(f".{part}").read_bytes() for part in parts}}
        yield Case(path.stem, forged.write(schema, [row]), "var", "variant", [values[path.stem]])


def java_primitive(match: re.Match[str]) -> str:
    kind, text = match.groups()
    if kind.startswith(("NULL", "BOOLEAN", "INT", "FLOAT", "DOUBLE")):
        return text
    return json.dumps(text.lower() if kind == "BINARY" else text)


def from_java(text: str) -> Any:
    """Turns what Iceberg's Java classes print of variants into JSON, from the inside out."""
    text = re.sub(r"Variant\(type=(\w+), value=([^()]*)\)", java_primitive, text)
    text = re.sub(r"metadata=VariantMetadata\([^()]*\), value=", "", text)
    text = re.sub(r"(?:(?<={)|(?<=, ))(\w+): ", r'"\1": ', text)
    wrapper = re.compile(r"Variant(?:Array|Object)?\((?:fields=)?([^()]*)\)")
    while wrapper.search(text):
        text = wrapper.sub(r"\1", text)
    return json.loads(text)


def shredded_cases(folder: Path) -> Iterator[Case]:
    for case in json.loads((folder / "cases.json").read_text()):
        path = folder / case["parquet_file"]
        expected = from_java(case.get("variants") or f"[{case['variant']}]")
        yield Case(path.stem, path.read_bytes(), "var", "variant", expected)


def simple_wkt(wkb: bytes) -> str:
    """For files without a column of WKT, which hold flat points or polygons of one ring."""
    if wkb[:5] == b"\1\1\0\0\0":
        return "POINT ({} {})".format(*struct.unpack("<2d", wkb[5:]))
    if wkb[:9] != b"\1\3\0\0\0\1\0\0\0":
        raise ValueError(f"no simple geometry: {wkb[:9].hex()}")
    ring = ", ".join(f"{x} {y}" for x, y in struct.iter_unpack("<2d", wkb[13:]))
    return f"POLYGON (({ring}))"


def geospatial_cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("*.parquet")):
        columns = pq.read_table(path).to_pydict()
        name = "geometry" if "geometry" in columns else "geography"
        expected = columns.get("wkt") or [simple_wkt(wkb) for wkb in columns[name]]
        yield Case(path.stem, path.read_bytes(), name, name, expected)


def wkt_tokens(text: str) -> list[str]:
    """Writers differ only in how they spell a number."""
    return [repr(float(t)) if i % 2 else t for i, t in enumerate(NUMBER.split(text))]


def same(found: Any, expected: Any) -> bool:
    match expected, found:
        case Single(value), float():
            return struct.pack("<f", found) == struct.pack("<f", value)
        case float(), str():  # A decimal, documented as the nearest double.
            return float(found) == expected
        case list(), list():
            return len(found) == len(expected) and all(map(same, found, expected))
        case dict(), dict():
            in_order = list(found) == sorted(expected)
            return in_order and all(same(found[key], expected[key]) for key in expected)
    return repr(found) == repr(expected)


def failure(binary: Path, case: Case, folder: Path) -> str | None:
    mapping = json.dumps([{"field-id": 2, "names": [case.column]}])
    column = {"id": 2, "name": case.column, "required": False, "type": case.kind}
    table = support.Table(
        folder,
        {"type": "struct", "fields": [column]},
        version=3,
        properties={"schema.name-mapping.default": mapping},
    )
    forged.holding(table, case.data, len(case.expected))
    done = subprocess.run([binary, "--cat", folder, "rows.jsonl"], capture_output=True, timeout=60)
    if done.returncode:
        return f"exit {done.returncode}: {done.stderr.decode(errors='replace').strip()}"
    rows = [json.loads(line)[case.column] for line in done.stdout.splitlines()]
    if len(rows) != len(case.expected):
        return f"{len(rows)} rows, not {len(case.expected)}"
    for number, (found, expected) in enumerate(zip(rows, case.expected, strict=True)):
        if case.kind != "variant":
            found, expected = (text and wkt_tokens(text) for text in (found, expected))
        if not same(found, expected):
            return f"row {number} is {found!r:.300}, not {expected!r:.300}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    passed = failed = 0
    for name, cases_in in (
        ("variant", encoded_cases),
        ("shredded_variant", shredded_cases),
        ("geospatial", geospatial_cases),
    ):
        cases = list(cases_in(arguments.corpus / "parquet" / name))
        if not cases:
            parser.error(f"the corpus has no cases in parquet/{name}")
        for case in cases:
            with tempfile.TemporaryDirectory() as folder:
                reason = failure(arguments.binary.resolve(), case, Path(folder))
            if reason:
                print(f"FAIL {name}/{case.name}: {reason}")
            passed, failed = passed + (not reason), failed + bool(reason)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
