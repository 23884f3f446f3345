"""The tests' own writer and model, against other readers. The program plays no part."""

import io
from datetime import UTC, datetime

import pytest

from support import avro, bag, list_of, map_of, puffin, struct, values
from support.samples import EVERY_SPELLING, EVERY_TYPE, EVERY_VALUE, REGIONAL, SIMPLE, numbered


def load(table):
    static = pytest.importorskip("pyiceberg.table").StaticTable
    return static.from_metadata(str(table.metadata_files[-1]))


def scanned(table, snapshot):
    return bag(load(table).scan(snapshot_id=snapshot.id).to_arrow().to_pylist())


def test_model_spells_each_type_as_documented(make_table):
    assert make_table(EVERY_TYPE).append([EVERY_VALUE]).rows() == [EVERY_SPELLING]


def test_bucket_hash_gives_the_specification_s_values():
    assert values.murmur3(values.serialized("long", 34)) == 2017239379
    assert values.murmur3(b"iceberg") == 1210000089


def test_pyarrow_reads_each_type(make_table):
    parquet = pytest.importorskip("pyarrow.parquet")
    rows = [EVERY_VALUE, (None,) * len(EVERY_VALUE)] * 9
    (file,) = make_table(EVERY_TYPE).append(rows, group_rows=10).added
    read = parquet.read_table(file.path, page_checksum_verification=True).to_pylist()
    wanted = [tuple(values.stored("float", v) if v == 0.1 else v for v in row) for row in rows]
    assert [tuple(row.values()) for row in read] == wanted


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_fastavro_reads_nested_rows(make_table, codec):
    fastavro = pytest.importorskip("fastavro")
    columns = {"s": struct(x=list_of("int")), "m": map_of("string", "double"), "t": "timestamptz"}
    row = {"s": {"x": [1, None]}, "m": {"a": 0.5}, "t": datetime(2026, 1, 2, tzinfo=UTC)}
    (file,) = make_table(columns, file_format="avro").append([row], codec=codec).added
    assert list(fastavro.reader(io.BytesIO(file.path.read_bytes()))) == [row]


def test_pyarrow_unpacks_snappy():
    pyarrow = pytest.importorskip("pyarrow")
    data = bytes(range(200))
    assert pyarrow.decompress(avro.snappy(data), len(data), "snappy", asbytes=True) == data


def test_pyroaring_reads_bitmaps():
    pyroaring = pytest.importorskip("pyroaring")
    positions = [*range(0, 20_000, 2), 70_000, 1 << 31]
    assert list(pyroaring.BitMap.deserialize(puffin.roaring(positions))) == positions


@pytest.mark.parametrize(("version", "codec"), [(1, "null"), (2, "zstandard"), (3, "deflate")])
def test_pyiceberg_reads_a_history(make_table, version, codec):
    table = make_table(REGIONAL, ["region", ("bucket[4]", "id")], version=version, codec=codec)
    first = table.append([(n, "ew"[n % 2]) for n in range(1, 12)])
    table.alter_column("id", name="key")
    table.commit(table.data_files([(20, "e")]), remove=first.added[:2])
    table.set_spec([("truncate[10]", "key")])
    table.commit(table.data_files([(31, None)]), merge=True)
    for snapshot in table.snapshots.values():
        assert scanned(table, snapshot) == bag(snapshot.rows())
    assert load(table).scan("key == 11").to_arrow().num_rows == sum(
        row["key"] == 11 for row in table.rows()
    )


@pytest.mark.parametrize("version", [2, 3])
def test_pyiceberg_applies_deletes_by_position(make_table, version):
    table = make_table(SIMPLE, version=version)
    positions = {table.append(numbered(0, 5)).added[0]: [1, 4]}
    is_v3 = version == 3
    last = table.commit(
        table.deletion_vectors(positions) if is_v3 else [table.position_deletes(positions)]
    )
    assert [row["id"] for row in last.rows()] == [0, 2, 3]
    assert scanned(table, last) == bag(last.rows())
