"""Past a limit of model/base/limits.h the refusal names it, within a cap on memory and time."""

import functools
import gzip
import os
import re
import struct as binary
import zlib
from pathlib import Path

import pytest

from support import (
    avro,
    cat,
    jsonl,
    list_of,
    mounting,
    orc,
    orc_encodings,
    plain_parquet,
    refusal,
    struct,
)
from support import forged_parquet as pq
from support.samples import SIMPLE, need, numbered

MIB, GIB = 1 << 20, 1 << 30
CPU_SECONDS = 20


@functools.cache
def has_sanitizer():
    program = Path(mounting.binary()).read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


def capped_refusal(table, memory_bytes=400 * MIB):
    """A sanitizer reserves terabytes of addresses, so it has to keep the cap itself."""
    need("prlimit")
    prefix = ["prlimit", f"--cpu={CPU_SECONDS}"]
    prefix += [] if has_sanitizer() else [f"--data={memory_bytes}"]
    cap = f"hard_rss_limit_mb={memory_bytes // MIB}:max_allocation_size_mb={memory_bytes // MIB}"
    env = {"ASAN_OPTIONS": f"{cap}:quarantine_size_mb=8"}
    return refusal(table, "rows.csv", options=["threads=2"], prefix=prefix, env=env)


def check_refused(table, limit, name, **cap):
    message = capped_refusal(table, **cap)
    assert name in message
    assert re.search(rf"limit of {limit}\b", message), message


def add_avro(table, kind, codec, packed):
    schema = {"type": "record", "name": "r", "fields": [{"name": "c", "type": kind, "field-id": 1}]}
    path = table.path / "data/huge.avro"
    path.write_bytes(avro.header(schema, codec) + avro.block(1, packed))
    table.add_file(path, 1)


def add_sparse(table, name, head, hole_bytes, tail=b""):
    path = table.path / "data" / name
    with path.open("wb") as file:
        file.write(head)
        file.seek(hole_bytes, os.SEEK_CUR)
        file.write(tail)
        file.truncate()
    table.add_file(path, 1)


def repeats(count, number):
    """One run of a Parquet level or code."""
    return avro.varint(count << 1) + bytes([number])


def repeated_text(text_bytes, count, levels=b""):
    """The gzipped pages of a chunk that uses its dictionary's one entry `count` times."""
    pack = functools.partial(gzip.compress, compresslevel=1)
    return [
        pq.dictionary_page(1, pq.sized(b"a" * text_bytes), pack=pack),
        pq.data_page(count, levels + b"\1" + repeats(count, 0), pq.DICTIONARY, pack=pack),
    ]


def one_list(count):
    """The levels of one row with `count` elements, where nothing is optional."""
    return pq.sized(repeats(1, 0) + repeats(count - 1, 1)) + pq.sized(repeats(count, 1))


def deflated_zeros(mebibytes):
    packer = zlib.compressobj(wbits=-15)
    piece = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return piece * mebibytes + packer.flush()


def nested(depth, wrap, inner):
    return functools.reduce(lambda value, _: wrap(value), range(depth), inner)


def test_metadata_bytes(table):
    os.truncate(table.metadata_files[-1], 4 * GIB + 1)
    check_refused(table, 4 * GIB, table.metadata_files[-1].name)


@pytest.mark.parametrize("which", ["list", "manifest"])
def test_manifest_bytes(table, which):
    path = table.current.list_path if which == "list" else table.current.manifests[0].path
    os.truncate(path, GIB + 1)
    check_refused(table, GIB, path.name)


def test_footer_bytes(table):
    path = table.current.added[0].path
    os.truncate(path, 300 * MIB)
    with path.open("ab") as file:
        file.write(binary.pack("<I", 256 * MIB + 1) + b"PAR1")
    check_refused(table, 256 * MIB, path.name)


def test_orc_footer_bytes(table):
    postscript = orc_encodings.message({1: 256 * MIB + 1, 8000: "ORC"})
    add_sparse(table, "huge.orc", b"ORC", 300 * MIB, postscript + bytes([len(postscript)]))
    check_refused(table, 256 * MIB, "huge.orc", memory_bytes=1500 * MIB)


def test_avro_header_bytes(table):
    add_sparse(table, "huge.avro", b"Obj\1\2\2k" + avro.long(256 * MIB), 300 * MIB)
    check_refused(table, 256 * MIB, "huge.avro", memory_bytes=800 * MIB)


def test_page_bytes(make_table):
    page = pq.data_page(1, bytes(4))
    page.header[2] = 512 * MIB + 1
    data = pq.file_of([pq.column("c", pq.INT32)], [[page]], 1)
    check_refused(pq.holding(make_table({"c": "int"}), data, 1), 512 * MIB, "forged.parquet")


def test_deletion_vector_bytes(make_table):
    table = make_table(SIMPLE, version=3)
    (vector,) = table.deletion_vectors({table.append(numbered(0, 2)).added[0]: [0]})
    vector.record["content_size_in_bytes"] = 512 * MIB + 1
    table.commit([vector])
    check_refused(table, 512 * MIB, vector.name)


def test_json_value_bytes(table):
    path = table.metadata_files[-1]
    path.write_bytes(b'{"x": "')
    os.truncate(path, 600 * MIB)
    check_refused(table, 512 * MIB, path.name, memory_bytes=1500 * MIB)


def test_variant_text_bytes(make_table):
    text = pq.column("typed_value", pq.BYTES, pq.REQUIRED, pq.STRING)
    items = pq.group(
        "list", pq.group("element", text, repetition=pq.REQUIRED), repetition=pq.REPEATED
    )
    typed = pq.group("typed_value", items, repetition=pq.REQUIRED, annotation=pq.LIST)
    node = pq.group(
        "c", pq.column("metadata", pq.BYTES, pq.REQUIRED), typed, repetition=pq.REQUIRED
    )
    metadata = [pq.data_page(1, pq.sized(b"\1\0\0"), pack=gzip.compress)]
    data = pq.file_of(
        [node], [metadata, repeated_text(MIB - 3, 10**5, one_list(10**5))], 1, pq.GZIP
    )
    table = pq.holding(make_table({"c": "variant"}, version=3), data, 1)
    check_refused(table, 512 * MIB, "forged.parquet", memory_bytes=2 * GIB)


def test_block_that_is_too_long(table):
    head = avro.header({"type": "record", "name": "r", "fields": [{"name": "c", "type": "int"}]})
    add_sparse(table, "huge.avro", head + avro.long(1) + avro.long(GIB), GIB, avro.SYNC)
    check_refused(table, 512 * MIB, "huge.avro")


def test_block_that_declares_too_much(make_table):
    table = make_table({"c": "binary"})
    add_avro(table, "bytes", "snappy", avro.varint(GIB) + bytes(40))
    assert "huge.avro" in capped_refusal(table)


def test_block_that_unpacks_to_too_much(make_table):
    table = make_table({"c": "binary"})
    add_avro(table, "bytes", "deflate", deflated_zeros(3000))
    check_refused(table, 512 * MIB, "huge.avro", memory_bytes=1500 * MIB)


def test_values_of_a_batch(make_table):
    node = pq.column("c", pq.BYTES, pq.REPEATED)
    data = pq.file_of([node], [repeated_text(5 * MIB, 1000, one_list(1000))], 1, pq.GZIP)
    check_refused(pq.holding(make_table({"c": list_of("binary")}), data, 1), GIB, "forged.parquet")


def test_text_of_a_batch(make_table):
    names = [f"c{n}" for n in range(135)]
    nodes = [pq.column(name, pq.BYTES, pq.REQUIRED, pq.STRING) for name in names]
    data = pq.file_of(nodes, [repeated_text(512_000, 16)] * len(names), 16, pq.GZIP)
    table = pq.holding(make_table(dict.fromkeys(names, "string")), data, 16)
    check_refused(table, GIB, "the text of one batch", memory_bytes=800 * MIB)


@pytest.mark.parametrize(
    ("kind", "value", "settings", "limit"),
    [
        ("string", "a", {"streams": {(1, orc.LENGTH): b"\xff" + avro.varint(GIB + 1)}}, GIB),
        (
            list_of("int"),
            [1],
            {"streams": {(1, orc.LENGTH): b"\xff" + avro.varint(33 * MIB)}},
            32 * MIB,
        ),
        ("string", "a", {"dictionary": True, "encodings": {1: {2: 32 * MIB + 1}}}, 32 * MIB),
    ],
    ids=["values", "list elements", "dictionary entries"],
)
def test_sizes_that_an_orc_stripe_declares(make_table, kind, value, settings, limit):
    table = make_table({"c": kind}, file_format="orc")
    table.append([(value,)], name="huge.orc", runs_version=1, **settings)
    check_refused(table, limit, "huge.orc")


@pytest.mark.parametrize(
    ("items", "count", "item"),
    [
        ("boolean", 33 * MIB, b"\0"),
        ("null", 1 << 40, b""),
        (["null", {"type": "fixed", "name": "f", "size": MIB}], 10_000, b"\0"),
    ],
    ids=["many", "taking no bytes", "null but roomy"],
)
def test_decoded_avro_record(table, items, count, item):
    table.drop_column("id")
    data = avro.compress("deflate", avro.long(count) + (item and item * count) + b"\0")
    add_avro(table, {"type": "array", "items": items}, "deflate", data)
    check_refused(table, 512 * MIB, "huge.avro")


def test_fixed_bytes_of_a_record(make_table):
    table = make_table({"c": "binary"})
    add_avro(table, {"type": "fixed", "name": "f", "size": GIB}, "null", b"x")
    check_refused(table, MIB, "huge.avro")


def test_lanes_of_the_graph(table):
    first = table.current.json
    roots = [first | {"snapshot-id": n} for n in range(1, 1100)]
    tips = [first | {"snapshot-id": -1 - n, "parent-snapshot-id": n} for n in range(1, 1100)]
    table.publish(snapshots=[first, *roots, *tips])
    assert "1024" in refusal(table, "graph.txt")


def test_depth_of_types(make_table):
    table = make_table({"c": nested(90, lambda kind: struct(c=kind), "int")}, file_format="avro")
    table.append([(nested(90, lambda value: {"c": value}, 1),)])
    assert jsonl(cat(table, "rows.jsonl")) == table.rows()
    table.add_column("deeper", nested(101, list_of, "int"))
    check_refused(table, 100, table.metadata_files[-1].name)


def test_depth_of_json(table):
    path = table.metadata_files[-1]
    path.write_bytes(table.text()[:-1] + b', "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}")
    check_refused(table, 400, path.name)


def test_depth_of_an_avro_file(table):
    add_avro(
        table, nested(202, lambda kind: {"type": "array", "items": kind}, "int"), "null", b"\0"
    )
    check_refused(table, 100, "huge.avro")


def test_columns_of_an_avro_file(table):
    """Each named type holds the one before it twice."""
    kind = {"type": "fixed", "name": "t0", "size": 1}
    for n in range(40):
        fields = [{"name": "a", "type": kind}, {"name": "b", "type": f"t{n}"}]
        kind = {"type": "record", "name": f"t{n + 1}", "fields": fields}
    add_avro(table, kind, "null", b"\0")
    check_refused(table, 100_000, "huge.avro")


def test_columns_of_a_parquet_file(table):
    data = pq.file_of([], [], 0, edit=lambda footer: footer.update({2: [{}] * 200_001}))
    check_refused(pq.holding(table, data, 1), 100_000, "forged.parquet")


def test_columns_of_an_orc_file(table):
    table.append(numbered(0, 1), file_format="orc", name="huge.orc", footer={4: [b""] * 100_002})
    check_refused(table, 100_000, "huge.orc")


def test_orc_types_that_all_claim_the_same_children(table):
    types = [{1: orc.UNION, 2: bytes([n + 1]) + bytes(89_999)} for n in range(99)]
    footer = {4: types + [b""] * 90_001}
    table.append(numbered(0, 1), file_format="orc", name="huge.orc", footer=footer)
    assert "wrong number of children" in capped_refusal(table)


@pytest.mark.parametrize("inside", [0, 60_000])
def test_columns(table, inside):
    fields = [
        {"id": n, "name": f"c{n}", "required": False, "type": "int"} for n in range(3, 100_002)
    ]
    if inside:
        fields[inside]["type"] = {"type": "struct", "fields": fields[:inside]}
    table.schema["fields"] += fields[inside:]
    check_refused(table, 100_000, table.publish().name)


def test_many_columns_below_the_limit(make_table):
    table = make_table({f"c{n}": "int" for n in range(3000)})
    table.append([tuple(range(3000))])
    assert jsonl(cat(table, "rows.jsonl")) == table.rows()


def test_rows_of_one_file(table):
    huge = plain_parquet.I64(1 << 40)
    group = {1: [], 2: plain_parquet.I64(0), 3: huge}
    _, footer = plain_parquet.thrift({1: 1, 2: [{4: "table", 5: 0}], 3: huge, 4: [group]})
    path = table.current.added[0].path
    path.write_bytes(b"PAR1" + footer + binary.pack("<I", len(footer)) + b"PAR1")
    check_refused(table, (1 << 32) - 1, path.name)


def test_location_bytes(table):
    snapshot = table.append(numbered(0, 1), record={"file_path": "/long" * 1000})
    check_refused(table, 4096, snapshot.manifests[0].path.name)


def test_partition_fields(table):
    table.set_spec([(f"bucket[{n}]", "id", f"b{n}") for n in range(1, 258)])
    check_refused(table, 256, table.metadata_files[-1].name)


def test_gzipped_metadata(make_table):
    table = make_table(SIMPLE)
    member = zlib.compress(b" " * (16 * MIB), wbits=31)
    (table.path / "metadata/v9.gz.metadata.json").write_bytes(member * 65)
    check_refused(table, GIB, "v9.gz.metadata.json", memory_bytes=3 * GIB)
