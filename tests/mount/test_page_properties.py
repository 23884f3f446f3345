"""Seeded files with indexes, on which pruning, no pruning and the values written must agree."""

import io
import random

import pytest

from support import random_orc, random_parquet, values
from support.probes import NAN, check_probes, sort_key
from support.random_orc import arrow_orc
from support.random_parquet import pa, pq
from support.schema import field, kind_of, with_ids

FILTERS = 30


def clustered(rng, schema, rows):
    """For each column, an order of the rows in which statistics have something to say."""
    for member in schema["fields"]:
        kind = member["type"]
        keys = [row[member["name"]] for row in rows]
        while kind_of(kind) == "struct":
            keys = [key and key[kind["fields"][0]["name"]] for key in keys]
            kind = kind["fields"][0]["type"]
        keys = [None if key is None else sort_key(kind_of(kind), key) for key in keys]
        order = [at for at, key in enumerate(keys) if key not in (None, NAN)]
        order.sort(key=keys.__getitem__, reverse=rng.random() < 0.3)
        for odd in (None, NAN):
            at = rng.randint(0, len(order))
            order[at:at] = [at for at, key in enumerate(keys) if key is odd]
        for _ in range(rng.choice([0, 3, 30])):
            order.insert(rng.randrange(len(order)), order.pop(rng.randrange(len(order))))
        yield order


def cluster(rng, schema, rows, data):
    orders = dict(zip(data.column_names, clustered(rng, schema, rows), strict=True))
    rows = [
        {name: rows[order[at]][name] for name, order in orders.items()} for at in range(len(rows))
    ]
    return rows, pa.table([data[name].take(order) for name, order in orders.items()], data.schema)


def check(rng, mount, table, name, content, rows):
    (path := table.path / "data" / name).write_bytes(content)
    table.add_file(path, len(rows))
    on, off = mount(table), mount(table, "pruning=off")
    assert on.jsonl("rows.jsonl") == rows
    check_probes(rng, [on, off], table.schema, rows, FILTERS)
    assert on.stats()["rows_rendered"] >= len(rows)
    assert off.stats()["parts_pruned"] == 0


@pytest.mark.parametrize("seed", range(16))
def test_parquet(make_table, mount, seed):
    rng, out = random.Random(seed), io.BytesIO()
    kinds = [*random_parquet.ARROW_TYPES][seed % 3 :: 3]
    kinds += [random_parquet.random_kind(rng, 2) for _ in range(3)]
    members = [field(f"c{i}", kind) for i, kind in enumerate(kinds)]
    schema = with_ids({"type": "struct", "fields": members})
    data = random_parquet.random_data(rng, schema, rng.choice([300, 2000]))
    rows = random_parquet.as_json(schema, data.to_struct_array().combine_chunks())
    rows, data = cluster(rng, schema, rows, data)
    settings = random_parquet.random_settings(rng, data) | {
        "max_rows_per_page": rng.choice([7, 100, 700]),
        "write_page_index": seed % 2 == 0,
        "write_statistics": seed % 8 < 6,
    }
    if seed % 4 > 1:
        pq.write_table(data.slice(0, 0), empty := io.BytesIO())
        leaves = [leaf for leaf in pq.ParquetFile(empty).schema if leaf.physical_type != "BOOLEAN"]
        settings["bloom_filter_options"] = {leaf.path: {"ndv": 600} for leaf in leaves}
    pq.write_table(data, out, **settings)
    check(rng, mount, make_table(schema, version=3), "rows.parquet", out.getvalue(), rows)


@pytest.mark.parametrize("seed", range(10))
def test_orc(make_table, mount, seed):
    rng, out = random.Random(seed), io.BytesIO()
    table, rows, data = random_orc.random_table(make_table, rng, [300, 2000])
    rows = [values.as_json(table.schema, row) for row in rows]
    rows, data = cluster(rng, table.schema, rows, data)
    arrow_orc.write_table(
        data,
        out,
        compression=random_orc.ARROW_CODECS[seed % 5],
        file_version=["0.11", "0.12"][seed % 2],
        dictionary_key_size_threshold=rng.choice([0.0, 1.0]),
        batch_size=rng.choice([100, 1024]),
        stripe_size=rng.choice([1024, 1 << 26, 1 << 26]),
        row_index_stride=rng.choice([9, 64, 700]),
        bloom_filter_columns=rng.choice([None, range(1, 8)]),
    )
    check(rng, mount, table, "rows.orc", out.getvalue(), rows)
