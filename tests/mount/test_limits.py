"""Past a limit of model/base/limits.h the refusal names it, within a cap on memory and time."""

import functools
import os
import struct as binary
import zlib
from pathlib import Path

import pytest

from support import avro, cat, jsonl, list_of, mounting, plain_parquet, refusal, struct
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
    assert "limit" in message
    assert name in message
    assert str(limit) in message.replace(",", "")


@pytest.fixture
def table(make_table):
    table = make_table(SIMPLE)
    table.append(numbered(0, 2))
    return table


def add_avro(table, kind, codec, packed):
    schema = {"type": "record", "name": "r", "fields": [{"name": "c", "type": kind, "field-id": 1}]}
    path = table.path / "data/huge.avro"
    path.write_bytes(avro.header(schema, codec) + avro.block(1, packed))
    table.add_file(path, 1)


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


def test_block_that_declares_too_much(make_table):
    table = make_table({"c": "binary"})
    add_avro(table, "bytes", "snappy", avro.varint(GIB) + bytes(40))
    assert "huge.avro" in capped_refusal(table)


def test_block_that_unpacks_to_too_much(make_table):
    table = make_table({"c": "binary"})
    add_avro(table, "bytes", "deflate", deflated_zeros(3000))
    check_refused(table, 512 * MIB, "huge.avro", memory_bytes=1500 * MIB)


def test_list_elements(make_table):
    table = make_table({"c": list_of("boolean")})
    kind = {"type": "array", "items": "boolean", "element-id": 2}
    add_avro(
        table, kind, "deflate", avro.compress("deflate", avro.long(33 * MIB) + bytes(33 * MIB + 1))
    )
    check_refused(table, 32 * MIB, "huge.avro")


def test_list_elements_that_take_no_bytes(make_table):
    table = make_table({"c": list_of("unknown")}, version=3)
    kind = {"type": "array", "items": "null", "element-id": 2}
    add_avro(table, kind, "null", avro.long(1 << 40) + b"\0")
    assert "huge.avro" in capped_refusal(table)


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


def test_columns(table):
    table.schema["fields"] += [
        {"id": n, "name": f"c{n}", "required": False, "type": "int"} for n in range(3, 100_002)
    ]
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
