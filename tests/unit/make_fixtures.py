"""Writes the tables that the C tests read into the folder given."""

import json
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import Table, list_of, map_of, struct
from support import forged_parquet as pq
from support.samples import DEMO, EVERY_TYPE, EVERY_VALUE, SIMPLE, numbered
from support.schema import described


def mixed(path):
    """Small, but with every file format, every kind of delete, evolution and refs."""
    table = Table(path, {"id": "long", "region": "string"}, ["region"], version=3)
    with table.transaction():
        first = table.data_file([(1, "a"), (2, "a"), (3, "a")])
        second = table.data_file([(4, "b"), (5, "b")], file_format="avro")
        third = table.data_file([(6, "b"), (7, "b")], file_format="orc")
        table.tag("first", table.commit([first, second, third]))
        table.add_column("score", "double")
        deletes = [
            table.position_deletes({second: [0]}),
            table.equality_deletes(["id"], [(7,)], ("b",)),
            *table.deletion_vectors({first: [1]}),
        ]
        table.commit(deletes)
    with table.transaction():
        table.commit([table.data_file([(6, "b", None), (8, "b", 0.5)])], [third])


def erosion(path):
    """Each delete goes back to both data files, and has keys enough to fill a small stretch."""
    table = Table(path, {"id": "long"})
    with table.transaction():
        table.commit([table.data_file([(n,) for n in range(first, 8, 2)]) for first in (0, 1)])
        for first in (0, 2, 4):
            keys = [first, first + 1, *range(100, 3100)]
            table.commit([table.equality_deletes(["id"], [(key,) for key in keys])])


def nested(path, file_format="avro", **settings):
    columns = EVERY_TYPE | {
        "list": list_of("string"),
        "map": map_of("int", struct(x="double")),
    }
    table = Table(path, columns, file_format=file_format)
    rows = [(*EVERY_VALUE, ["a", None], {1: {"x": 2.5}}), (None,) * len(columns)]
    table.append(rows, **settings)


def nested_orc(path):
    nested(path, "orc", codec="zlib", dictionary=True, zone="Europe/Berlin")


def nested_parquet(path):
    """A list, and a variant that is shredded into an object."""
    value = pq.column("value", pq.BYTES)
    field = pq.group("a", value, pq.column("typed_value", pq.INT32), repetition=pq.REQUIRED)
    metadata = pq.column("metadata", pq.BYTES, pq.REQUIRED)
    schema = [
        pq.list_group("l", pq.column("element", pq.INT32)),
        pq.group("v", metadata, value, pq.group("typed_value", field), annotation=pq.VARIANT),
    ]
    names = b"\1\2\0\1\2ab"
    variant = {
        "metadata": names,
        "value": b"\2\1\1\0\1\4",
        "typed_value": {"a": {"typed_value": 7}},
    }
    rows = [{"l": {"list": [{"element": 1}, {}]}, "v": variant}, {}]
    table = Table(path, {"l": list_of("long"), "v": "variant"}, version=3)
    pq.holding(table, pq.write(schema, rows), len(rows))


def encodings(path):
    """A Parquet column for each encoding that keeps memory of its own."""
    lengths, present = pq.delta([1, 2]), pq.levels([1, 1])
    dictionary = pq.dictionary_page(2, pq.plain(pq.BYTES, ["a", "bc"]))
    columns = {
        "dictionary": (pq.BYTES, pq.DICTIONARY, b"\1" + pq.runs([1, 0], 1), dictionary),
        "delta": (pq.INT32, pq.DELTA, lengths),
        "lengths": (pq.BYTES, pq.DELTA_LENGTH, lengths + b"abc"),
        "prefixes": (pq.BYTES, pq.DELTA_BYTES, pq.delta([0, 1]) + lengths + b"abc"),
        "split": (pq.INT32, pq.SPLIT, bytes(range(8))),
    }
    schema, chunks, kinds = [], [], {}
    for name, (physical, encoding, data, *first) in columns.items():
        schema.append(pq.column(name, physical))
        chunks.append([*first, pq.data_page(2, present + data, encoding)])
        kinds[name] = "string" if physical == pq.BYTES else "long"
    pq.holding(Table(path, kinds), pq.file_of(schema, chunks, 2), 2)


def imported(path):
    """A file without ids, nested defaults, a delete by a nested key, and a rewrite."""
    table = Table(
        path, {"s": struct(key="int"), "m": map_of("string", "int")}, version=3, file_format="avro"
    )
    key = table.schema["fields"][0]["type"]["fields"][0]
    mapping = [
        {"field-id": 1, "names": ["s"], "fields": [{"field-id": key["id"], "names": ["key"]}]}
    ]
    table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)
    with table.transaction():
        old = table.data_file([({"key": 1}, None), ({"key": 2}, None)], omit=["m"], ids=False)
        mapped = table.data_file([({"key": 3}, {"a": 1, "b": 2})])
        table.add_column("l", described(list_of("int"), initial_default=[1, 2]))
        table.commit([old, mapped])
        rewritten = table.data_file([({"key": 3}, {"b": 2, "a": 1}, [1, 2])])
        table.commit([rewritten, table.equality_deletes([("s", "key")], [({"key": 1},)])], [mapped])


def streamed(path):
    """Just too many rows to be rendered whole, in three files."""
    table = Table(path, SIMPLE)
    for start in range(0, 180_000, 60_000):
        table.append(numbered(start, start + 60_000))


def overstated(path):
    """A few rows that are recorded as many, so that they are streamed, by several threads."""
    table = Table(path, SIMPLE)
    table.commit([table.data_file([row], record={"record_count": 99999}) for row in numbered(0, 4)])


def indexed(path):
    """Files with page indexes, bloom filters and dictionaries, which pyarrow wrote."""
    table = Table(path, {"i": "long", "s": "string", "l": list_of("double")})
    inputs = Path(__file__).resolve().parents[1] / "fuzz/inputs"
    for name in ("parquet/page-index", "parquet/page-statistics", "orc/row-index-zstd.orc"):
        copy = shutil.copy(inputs / name, path / "data")
        table.add_file(copy, 60, file_format=name.partition("/")[0])


def main():
    root = Path(sys.argv[1]).resolve()
    shutil.rmtree(root, ignore_errors=True)
    for build in (
        mixed,
        erosion,
        nested,
        nested_orc,
        nested_parquet,
        encodings,
        imported,
        streamed,
        overstated,
        indexed,
    ):
        build(root / build.__name__)
    shutil.copytree(DEMO, root / "orders")


if __name__ == "__main__":
    main()
