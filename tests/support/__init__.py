"""What the tests share: a writer of Iceberg tables, and ways to run the program."""

from .mounting import Mount, cat, folders, ls, refusal, run, wait_until
from .schema import list_of, map_of, required, struct
from .table import Table
from .text import bag, jsonl, tsv

__all__ = [
    "Mount",
    "Table",
    "bag",
    "cat",
    "folders",
    "jsonl",
    "list_of",
    "ls",
    "map_of",
    "refusal",
    "required",
    "run",
    "struct",
    "tsv",
    "wait_until",
]
