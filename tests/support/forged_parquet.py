"""Parquet files put together piece by piece, for layouts and damage that no library writes.

A Thrift struct is a dict by field id, as in plain_parquet. Columns have no field ids, so tables
match them by name.
"""

import itertools
import struct
import zlib
from dataclasses import dataclass, field

from .avro import long, varint
from .plain_parquet import I64, bits, thrift

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED = range(8)
REQUIRED, OPTIONAL, REPEATED = range(3)
PLAIN, RLE, BIT_PACKED, DELTA, DELTA_LENGTH, DELTA_BYTES, DICTIONARY, SPLIT = 0, *range(3, 10)
UNCOMPRESSED, SNAPPY, GZIP, LZO, BROTLI, LZ4, ZSTD, LZ4_RAW = range(8)
STRING, MAP, MAP_KEY_VALUE, LIST = ({6: number} for number in range(4))
VARIANT = {10: {16: {}}}


@dataclass
class Node:
    element: dict
    children: tuple = ()


@dataclass
class Page:
    header: dict
    body: bytes

    @property
    def entries(self):
        return (self.header.get(5) or self.header.get(8) or {}).get(1, 0)


@dataclass
class Leaf:
    """A column's entries, and the highest levels that its place in the schema allows."""

    physical: int
    highest: tuple
    repetitions: list = field(default_factory=list)
    definitions: list = field(default_factory=list)
    values: list = field(default_factory=list)


def column(name, physical, repetition=OPTIONAL, annotation=None):
    return Node({1: physical, 3: repetition, 4: name} | (annotation or {}))


def group(name, *children, repetition=OPTIONAL, annotation=None):
    return Node({3: repetition, 4: name, 5: len(children)} | (annotation or {}), children)


def list_group(name, element):
    return group(name, group("list", element, repetition=REPEATED), annotation=LIST)


def sized(data):
    return struct.pack("<I", len(data)) + data


def plain(physical, values):
    if physical == BOOLEAN:
        return bits(values)
    if physical == BYTES:
        return b"".join(sized(v.encode() if isinstance(v, str) else v) for v in values)
    if physical in (INT96, FIXED):
        return b"".join(values)
    code = {INT32: "i", INT64: "q", FLOAT: "f", DOUBLE: "d"}[physical]
    return struct.pack(f"<{len(values)}{code}", *values)


def packed(numbers, width, count):
    """Padded to `count` numbers."""
    whole = sum(number << i * width for i, number in enumerate(numbers))
    return whole.to_bytes(count * width // 8, "little")


def runs(numbers, width):
    """One bit-packed run."""
    groups = (len(numbers) + 7) // 8
    return varint(groups << 1 | 1) + packed(numbers, width, groups * 8)


def delta(numbers):
    """Up to 33 numbers, in one miniblock."""
    steps = [b - a for a, b in itertools.pairwise(numbers)]
    head = varint(128) + varint(4) + varint(len(numbers)) + long(numbers[0])
    if not steps:
        return head
    width = (max(steps) - min(steps)).bit_length()
    body = packed([step - min(steps) for step in steps], width, 32)
    return head + long(min(steps)) + bytes([width, 99, 99, 99]) + body


def levels(numbers, highest=1):
    """As a version 1 page has them."""
    return sized(runs(numbers, highest.bit_length())) if highest else b""


def page(kind, part, data, pack=bytes, checksum=False):
    body = pack(data)
    crc = struct.unpack("<i", struct.pack("<I", zlib.crc32(body)))[0] if checksum else None
    return Page({1: kind, 2: len(data), 3: len(body), 4: crc, 5 + kind: part}, body)


def data_page(entries, data, encoding=PLAIN, level_encoding=RLE, **settings):
    return page(
        0, {1: entries, 2: encoding, 3: level_encoding, 4: level_encoding}, data, **settings
    )


def dictionary_page(entries, data, encoding=PLAIN, **settings):
    return page(2, {1: entries, 2: encoding}, data, **settings)


def flattened(nodes):
    return [element for node in nodes for element in (node.element, *flattened(node.children))]


def file_of(schema, chunks, rows, codec=UNCOMPRESSED, edit=None):
    """One row group, from a list of pages for each leaf. `edit` may change the footer."""
    elements = flattened([group("table", *schema)])
    out, columns = bytearray(b"PAR1"), []
    for element, pages in zip((e for e in elements if 1 in e), chunks, strict=True):
        data = b"".join(thrift(p.header)[1] + p.body for p in pages)
        sizes = {5: sum(p.entries for p in pages), 6: len(data), 7: len(data), 9: len(out)}
        meta = {1: element[1], 2: [PLAIN], 3: [element[4]], 4: codec}
        columns.append({2: I64(0), 3: meta | {key: I64(n) for key, n in sizes.items()}})
        out += data
    footer = {1: 1, 2: [dict(e) for e in elements], 3: I64(rows)}
    footer[4] = [{1: columns, 2: I64(len(out)), 3: I64(rows)}]
    if edit:
        edit(footer)
    encoded = thrift(footer)[1]
    return bytes(out) + encoded + struct.pack("<I", len(encoded)) + b"PAR1"


def leaves_of(node, repetition=0, definition=0):
    repetition += node.element[3] == REPEATED
    definition += node.element[3] != REQUIRED
    if 1 in node.element:
        return [Leaf(node.element[1], (repetition, definition))]
    return [leaf for child in node.children for leaf in leaves_of(child, repetition, definition)]


def shred(node, value, leaves, repetition, definition, depth):
    """Adds a value to the node's leaves: a dict for a group, a list if it is repeated."""
    repeats = node.element[3] == REPEATED
    items = (value or []) if repeats else [] if value is None else [value]
    depth += repeats
    definition += bool(items) and node.element[3] != REQUIRED
    for item in items or [None]:
        if item is None or not node.children:
            for leaf in leaves:
                leaf.repetitions.append(repetition)
                leaf.definitions.append(definition)
                leaf.values.append(item)
        else:
            rest = leaves
            for child in node.children:
                count = len(leaves_of(child))
                own, rest = rest[:count], rest[count:]
                shred(child, item.get(child.element[4]), own, repetition, definition, depth)
        repetition = depth


def pages_of(leaf, page_entries):
    pages = []
    for at in range(0, len(leaf.values), page_entries):
        some = slice(at, at + page_entries)
        data = levels(leaf.repetitions[some], leaf.highest[0])
        data += levels(leaf.definitions[some], leaf.highest[1])
        data += plain(leaf.physical, [v for v in leaf.values[some] if v is not None])
        pages.append(data_page(len(leaf.values[some]), data))
    return pages


def write(schema, rows, page_entries=1000, edit=None):
    """Rows in the shape of the Parquet schema. Pages end wherever they are full, even in a row."""
    root = group("table", *schema, repetition=REQUIRED)
    leaves = leaves_of(root)
    for row in rows:
        shred(root, row, leaves, 0, 0, 0)
    return file_of(schema, [pages_of(leaf, page_entries) for leaf in leaves], len(rows), edit=edit)


def holding(table, data, rows):
    """Commits the bytes as the table's file forged.parquet, and gives the table."""
    path = table.path / "data" / "forged.parquet"
    path.write_bytes(data)
    table.add_file(path, rows)
    return table
