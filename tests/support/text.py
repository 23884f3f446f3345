"""Strict readers of the text formats in the tree."""

import json
import re
from collections import Counter
from datetime import datetime, timedelta

CSV_CELL = re.compile(r'(?:"((?:[^"]|"")*)"|([^",\r\n]*))([,\n])')


def iso(milliseconds):
    when = datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
    return when.isoformat("T", "milliseconds") + "Z"


def lines(data):
    *whole, rest = data.split(b"\n")
    assert rest == b"", "the last line has no newline"
    return whole


def tsv(data):
    """The records as dicts, their escapes left as they are."""
    header, *records = (line.decode().split("\t") for line in lines(data))
    return [dict(zip(header, record, strict=True)) for record in records]


def jsonl(data):
    return [json.loads(line.decode()) for line in lines(data)]


def csv(data):
    """The records as lists, header included; a null is None, unlike in Python's reader."""
    text, records, record, at = data.decode(errors="surrogateescape"), [], [], 0
    while at < len(text):
        match = CSV_CELL.match(text, at)
        assert match, f"bad CSV at {text[at : at + 40]!r}"
        quoted, bare, end = match.groups()
        record.append(bare or None if quoted is None else quoted.replace('""', '"'))
        if end == "\n":
            records.append(record)
            record = []
        at = match.end()
    assert not record
    return records


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def as_csv(rows):
    """What csv() gives for the records of these JSON rows."""
    return [
        [v if v is None or isinstance(v, str) else compact(v) for v in r.values()] for r in rows
    ]


def bag(rows):
    """JSON rows as a multiset."""
    return Counter(map(compact, rows))
