"""Reading rows.parquet as programs do, and what that costs."""

import mmap
import os
import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from support import Table, cat, refusal, wait_until
from support.samples import DEMO, numbered
from support.table import reached

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

MIB = 1 << 20
COLUMNS = dict.fromkeys("abcdefgh", "binary")
CHUNK_BYTES = 2 * MIB
READAHEAD_BYTES = 2 * MIB  # the most that the kernel reads past a large read


def add_wide_file(table, seed):
    """One row group, of which each column takes CHUNK_BYTES."""
    pick, count = random.Random(seed), CHUNK_BYTES // 1024
    data = pa.table({name: [pick.randbytes(1020) for _ in range(count)] for name in COLUMNS})
    path = table.new_path(None, "wide", "parquet")
    pq.write_table(data, path, compression="none", use_dictionary=False, write_statistics=False)
    return table.add_file(path, count).added[0]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A file that is borrowed whole, one that has a deleted row, and one in Avro."""
    table = Table(tmp_path_factory.mktemp("mixed"), COLUMNS)
    add_wide_file(table, 1)
    table.commit([table.position_deletes({add_wide_file(table, 2): [5]})])
    table.append([(b"x",) * 8], file_format="avro")
    return table


@pytest.fixture(scope="module")
def content(mixed):
    return cat(mixed, "rows.parquet")


@pytest.mark.parametrize("option", ["threads=1", "threads=5", "memory=64K"])
def test_the_bytes_depend_on_no_setting(mixed, content, option):
    assert cat(mixed, "rows.parquet", options=[option]) == content


def test_its_size_is_true_before_any_read(mixed, content, mount):
    assert (mount(mixed) / "rows.parquet").stat().st_size == len(content)


def test_mapped_as_soon_as_it_is_open(mixed, content, mount):
    descriptor = os.open(mount(mixed) / "rows.parquet", os.O_RDONLY)
    with mmap.mmap(descriptor, 0, prot=mmap.PROT_READ) as mapped:
        os.close(descriptor)
        assert mapped[-9:] == content[-9:]
        assert mapped[:] == content


@pytest.mark.parametrize("option", ["threads=2", "memory=64K"])
def test_several_readers_in_any_order(mixed, content, mount, option):
    path = mount(mixed, option) / "rows.parquet"

    def read(seed):
        pick = random.Random(seed)
        with path.open("rb", buffering=0) as file:
            for _ in range(60):
                start, count = pick.randrange(len(content)), pick.choice([1, 5000, 700_000])
                assert os.pread(file.fileno(), count, start) == content[start : start + count]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read, range(4)))


def test_a_commit_in_mid_read(make_table, mount):
    table = make_table(COLUMNS)
    first = add_wide_file(table, 1)
    before, m = cat(table, "rows.parquet"), mount(table, "refresh=0.01")
    with (m / "rows.parquet").open("rb", buffering=0) as file:
        front = file.read(1000)
        table.commit(table.data_files([(b"x",) * 8]), remove=[first])
        wait_until(lambda: pq.read_table(pa.BufferReader(m.read("rows.parquet"))).num_rows == 1)
        assert front + file.readall() == before


def test_a_data_file_that_has_changed_is_an_error(make_table, mount):
    table = make_table(COLUMNS)
    file, m = add_wide_file(table, 1), mount(table)
    (m / "rows.parquet").stat()
    with file.path.open("ab") as changed:
        changed.write(b"more")
    m.fails("rows.parquet", file.path.name, "has changed")


def test_listing_scans_nothing(make_table, mount):
    table = make_table({"id": "long", "name": "string"})
    table.append(numbered(0, 3))
    m = mount(table)
    script = "ls -l rows.parquet; du current/rows.parquet; find rows.parquet -size +0"
    assert m.cost(m.sh, script)["data_files_scanned"] == 0


def test_its_size_costs_the_footers(make_table, mount):
    table = make_table(COLUMNS)
    add_wide_file(table, 1)
    table.alter_column("a", name="renamed")
    table.add_column("new", "long")
    m = mount(table)
    assert m.cost((m / "rows.parquet").stat)["storage_bytes_read"] < 100_000


def read_two_columns(path):
    table = pq.read_table(path, columns=["b", "f"], pre_buffer=False)
    return set(zip(*table.to_pydict().values(), strict=True))


@pytest.mark.parametrize("is_remote", [False, True])
def test_two_columns_cost_about_two(s3, lake_table, mount, is_remote):
    table = lake_table("wide", columns=COLUMNS)
    files = [add_wide_file(table, seed) for seed in range(2)]
    m = mount(table.location, *s3.options) if is_remote else mount(table)
    found = []
    cost = m.cost(lambda: found.append(read_two_columns(m / "rows.parquet")))
    assert found == [set().union(*(read_two_columns(file.path) for file in files))]
    # The footers come on top, and from remote storage an eighth more than the kernel asks for.
    assert 4 * CHUNK_BYTES < cost["storage_bytes_read"] < 5 * (CHUNK_BYTES + READAHEAD_BYTES)


def test_a_copy_from_s3_reads_each_byte_once(s3, lake_table, mount):
    table = lake_table("wide", columns=COLUMNS)
    add_wide_file(table, 1)
    m, found = mount(table.location, *s3.options), []
    cost = m.cost(lambda: found.append(m.read("rows.parquet")))
    assert found == [cat(table, "rows.parquet")]
    assert cost["storage_bytes_read"] < 1.1 * sum(
        p.stat().st_size for p in reached([table.current])
    )
    assert cost["http_requests"] < 60


def test_what_is_spilled_is_in_unlinked_files(mixed, mount, tmp_path):
    m = mount(mixed, "memory=8M", env={"TMPDIR": str(tmp_path)})
    with (m / "rows.parquet").open("rb"):
        assert m.stats()["bytes_spilled"] > 7 * CHUNK_BYTES
        assert list(tmp_path.iterdir()) == []


def test_a_full_disk_is_explained(mixed):
    capped = ["bash", "-c", 'trap "" XFSZ; ulimit -f 1000; exec "$@"', "-"]
    message = refusal(mixed, "rows.parquet", options=["memory=8M"], prefix=capped)
    assert "a temporary file (see TMPDIR and memory=): File too large" in message


@pytest.mark.parametrize("engine", ["duckdb", "polars", "pandas"])
def test_engines_read_through_the_mount(mount, engine):
    module, m = pytest.importorskip(engine), mount(DEMO)
    for folder in (".", "at/2026-12-22T09:00", "current/changes"):
        frame = module.read_parquet(str(m / folder / "rows.parquet"))
        rows = m.jsonl(f"{folder}/rows.jsonl")
        assert list(frame.columns) == list(rows[0])
        found = pa.table(frame)["amount"].to_pylist()
        assert found == [Decimal(row["amount"]) for row in rows]
