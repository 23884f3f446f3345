"""Tables too large for their rows to count as cheap, and their expected text."""

import os

from .samples import SIMPLE, numbered
from .table import Table
from .text import compact

FILE_ROWS = 20_000


def large_table(folder, files=3):
    """Two commits, the second of one row."""
    table = Table(folder, SIMPLE)
    starts = range(0, files * FILE_ROWS, FILE_ROWS)
    table.commit([table.data_file(numbered(n, n + FILE_ROWS), group_rows=7000) for n in starts])
    table.append([(-1, "last")])
    return table


def repeating_table(folder, copies):
    """Hard links to one data file. Gives the table and that file's lines of rows.csv."""
    table = Table(folder, SIMPLE)
    rows = numbered(0, FILE_ROWS)
    original = table.data_file(rows).path
    paths = [original.with_name(f"link-{number}.parquet") for number in range(copies)]
    for path in paths:
        os.link(original, path)
    table.commit([table.existing_file(path, FILE_ROWS) for path in paths])
    return table, "".join(f"{number},{name}\n" for number, name in rows).encode()


def write_plain_copies(table, folder):
    rows = table.rows()
    (folder / "rows.jsonl").write_text("".join(f"{compact(row)}\n" for row in rows))
    (folder / "rows.csv").write_text(
        "id,name\n" + "".join(f"{r['id']},{r['name']}\n" for r in rows)
    )
