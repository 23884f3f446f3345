"""Other engines read the raw files and pinned metadata, and write tables for us to read."""

import shutil

import pytest

from support import bag
from support.samples import DEMO, REGIONAL


@pytest.fixture
def duckdb():
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with pytest.importorskip("duckdb").connect(config=settings) as connection:
        yield connection


@pytest.fixture
def static_table():
    return pytest.importorskip("pyiceberg.table").StaticTable


def test_duckdb_reads_the_data_folder(mount, duckdb):
    m = mount(DEMO)
    query = f"SELECT id, region FROM read_parquet('{m / 'current/data'}/*', union_by_name=true)"
    expected = [(row["id"], row["region"]) for row in m.jsonl("rows.jsonl")]
    assert sorted(duckdb.sql(query).fetchall()) == sorted(expected)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_pyiceberg_reads_an_old_snapshot_through_its_pinned_metadata(
    make_table, mount, static_table, version
):
    table = make_table(REGIONAL, ["region"], version=version)
    table.append([(1, "east")])
    old = table.append([(2, "east"), (3, "west")])
    table.set_spec([])
    table.drop_column("region")
    table.commit(remove=old.added)
    pinned = static_table.from_metadata(str(mount(table) / old.folder / "pinned.metadata.json"))
    assert bag(pinned.scan().to_arrow().to_pylist()) == bag(old.rows())


def test_each_snapshot_written_by_pyiceberg_reads_as_it_does_there(tmp_path, mount):
    pyarrow = pytest.importorskip("pyarrow")
    sql = pytest.importorskip("pyiceberg.catalog.sql")
    catalog = sql.SqlCatalog("test", uri=f"sqlite:///{tmp_path}/db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("n")
    rows = [{"id": n, "k": "a/b+ü"[n % 5], "s": {"x": [n / 4, None]}} for n in range(40)]
    table = catalog.create_table("n.t", pyarrow.Table.from_pylist(rows).schema)
    table.append(pyarrow.Table.from_pylist(rows[:20]))
    table.update_spec().add_identity("k").commit()
    table.append(pyarrow.Table.from_pylist(rows[20:]))
    table.update_schema().rename_column("s.x", "y").commit()
    table.delete("id > 15 and id < 25")
    moved = shutil.copytree(tmp_path / "n/t", tmp_path / "moved")
    for m in (mount(table.location()), mount(moved)):
        for snapshot in table.snapshots():
            expected = table.scan(snapshot_id=snapshot.snapshot_id).to_arrow().to_pylist()
            assert bag(m.jsonl(f"at/{snapshot.snapshot_id}/rows.jsonl")) == bag(expected)
