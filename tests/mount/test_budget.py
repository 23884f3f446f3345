"""What all the readers and tables of a mount share: memory, threads, refreshes and failures."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet
import pytest

from support import cat, wait_until
from support.large import FILE_ROWS, repeating_table
from support.samples import SIMPLE, numbered
from support.scripted import mishap

MIB = 1 << 20
HEADER = b"id,name\n"


@contextlib.contextmanager
def readers(path, count):
    """Descriptors, since Python's own files would ask for the size."""
    files = [os.open(path, os.O_RDONLY) for _ in range(count)]
    try:
        yield files
    finally:
        for file in files:
            os.close(file)


def take(reader, length):
    got = bytearray()
    while len(got) < length and (more := os.read(reader, min(length - len(got), 1 << 17))):
        got += more
    return bytes(got)


def linked(table, file, copies, rows):
    paths = [file.with_name(f"link-{number}.parquet") for number in range(copies)]
    for path in paths:
        os.link(file, path)
    return [table.existing_file(path, rows) for path in paths]


@pytest.fixture
def heavy(lake_table):
    """The text of s3://lake/heavy, which has 40 files of 1 MB."""
    table = lake_table("heavy")
    rows = [(number, os.urandom(500).hex()) for number in range(1000)]
    table.commit(linked(table, table.data_file(rows).path, 40, len(rows)))
    return HEADER + "".join(f"{number},{name}\n" for number, name in rows).encode() * 40


def test_readers_share_one_budget_and_give_it_back(s3, heavy, mount):
    m = mount("s3://lake/heavy", *s3.options, "memory=16M")
    with readers(m / "rows.csv", 6) as files:
        most = 0
        for file in files:
            assert take(file, 2 * MIB) == heavy[: 2 * MIB]
            most = max(most, m.stats()["read_ahead_bytes"])
        # Beyond the budget, each has its first part, and a batch from each thread at work.
        assert 2 * MIB < most < (8 + 2 + 6 * 2 + 16) * MIB
        wait_until(lambda: not (stats := m.stats())["read_ahead_bytes"] + stats["helper_threads"])
        assert m.stats()["open_scans"] == len(files)
        assert take(files[0], len(heavy)) == heavy[2 * MIB :]


def test_an_idle_changelog_lets_go_of_its_plan_and_goes_on_later(make_table, mount):
    table = make_table(SIMPLE)
    for version in range(6):
        rows = [(key, f"{version}{key:04}" * 400) for key in range(version, 900, 3)]
        keys = [row[:1] for row in rows]
        table.commit([table.data_file(rows), table.equality_deletes(["id"], keys)])
    whole, m = cat(table, "changelog.csv"), mount(table)
    with readers(m / "changelog.csv", 1) as (reader,):
        start = take(reader, 3 * MIB)
        assert m.stats()["open_scans"] == 1
        wait_until(lambda: not m.stats()["open_scans"])
        assert start + take(reader, len(whole)) == whole


def test_read_ahead_grows_with_what_is_taken(s3, heavy, mount):
    m = mount("s3://lake/heavy", *s3.options)
    with readers(m / "rows.csv", 1) as (file,):
        take(file, 1000)
        assert m.stats()["data_files_scanned"] == 1
        take(file, 300_000)
        assert m.stats()["data_files_scanned"] <= 6
        take(file, 4 * MIB)
        wait_until(lambda: m.stats()["data_files_scanned"] > 8)


def test_files_of_many_columns_are_not_opened_beyond_the_budget(make_table, mount):
    """Each holds a page of every column, which is far more than its size in storage."""
    table = make_table({f"c{n}": "long" for n in range(300)})
    file = table.data_file([[0] * 300]).path
    schema = pyarrow.parquet.read_schema(file)
    column = pyarrow.array([10**18 + row * row % 101 for row in range(8000)])
    pyarrow.parquet.write_table(pyarrow.table([column] * len(schema), schema=schema), file)
    table.commit(linked(table, file, 8, len(column)))
    m = mount(table, "threads=8", f"memory={14 * file.stat().st_size}")
    with readers(m / "rows.csv", 1) as (reader,):
        take(reader, 4 * MIB)
        wait_until(lambda: not m.stats()["helper_threads"])
        assert m.stats()["data_files_scanned"] == 1


def test_no_reader_starves_without_any_budget(s3, heavy, mount):
    m = mount("s3://lake/heavy", *s3.options, "memory=0")
    with readers(m / "rows.csv", 8) as files, ThreadPoolExecutor(len(files)) as pool:
        assert set(pool.map(take, files, [3 * MIB] * len(files))) == {heavy[: 3 * MIB]}


def test_threads_hold_for_the_whole_mount(tmp_path, mount):
    table, lines = repeating_table(tmp_path / "table", 12)
    m = mount(table, "threads=3")
    seen = set()
    with readers(m / "rows.csv", 5) as files, ThreadPoolExecutor(len(files)) as pool:
        texts = [pool.submit(take, file, 99 * MIB) for file in files]
        while not all(text.done() for text in texts):
            seen.add(m.stats()["helper_threads"])
        assert {text.result() for text in texts} == {HEADER + lines * 12}
    assert 0 < max(seen) <= 3


@pytest.fixture
def barren(make_table):
    """Takes long to give no row: an equality delete matches them all."""
    table = make_table(SIMPLE)
    file = table.data_file([(1, "gone")] * 120_000).path
    table.commit(linked(table, file, 3000, 120_000))
    table.commit([table.equality_deletes(["id"], [(1,)])])
    return table


def test_a_scan_without_output_starts_its_threads_and_can_be_interrupted(barren, mount):
    m = mount(barren, "threads=4")
    with subprocess.Popen(["cat", m / "rows.jsonl"]) as cat:
        wait_until(lambda: m.stats()["helper_threads"] == 4)
        cat.send_signal(signal.SIGINT)
        assert cat.wait(20) == -signal.SIGINT
    wait_until(lambda: not (stats := m.stats())["open_scans"] + stats["helper_threads"])
    assert m.stats()["data_files_scanned"] < 3000


def test_a_shell_does_not_scan_for_a_first_byte(barren, mount):
    m = mount(barren)
    m.sh("test -e rows.jsonl && ls -l . current/changes && compgen -f current/changes/rows")
    m.sh("test -e current/changes/rows.jsonl && test -e changelog.jsonl")
    assert m.stats()["rows_rendered"] == m.stats()["storage_bytes_read"] // (2 * MIB) == 0
    assert m.errors() == ""


def test_a_shell_does_not_wait_for_another_readers_diff(barren, mount):
    first = barren.current
    added = barren.data_file(numbered(0, FILE_ROWS))
    barren.commit([added, barren.equality_deletes(["name"], [("gone",)])])
    m = mount(barren)
    path = f"diff/{first.id}..{barren.current.id}/rows.jsonl"
    with subprocess.Popen(["cat", m / path], stdout=subprocess.DEVNULL) as cat:
        wait_until(lambda: m.stats()["data_files_scanned"])
        m.sh(f"test -e {path}")
        assert cat.poll() is None
        cat.kill()


def copy_table(table, folder, count):
    for number in range(count):
        shutil.copytree(
            table,
            folder / f"t{number}",
            copy_function=lambda old, new: os.path.exists(new) or os.link(old, new),
            dirs_exist_ok=True,
        )


def commits_shown(m):
    return set(m.sh("grep -hc append */history.tsv").split())


def test_many_tables_are_refreshed_a_few_at_a_time(s3, table, mount):
    copy_table(table, s3.buckets["lake"], 60)
    m = mount("s3://lake", *s3.options, "refresh=0")
    assert commits_shown(m) == {"1"}
    table.append(numbered(2, 3))
    copy_table(table, s3.buckets["lake"], 60)
    s3.latency, s3.most_at_once = 0.05, 0
    m.process.send_signal(signal.SIGHUP)
    wait_until(lambda: m.stats()["metadata_files_parsed"] == 120)
    assert 1 < s3.most_at_once <= 16
    wait_until(lambda: commits_shown(m) == {"2"})


def test_refreshes_are_spread_over_the_interval(rest, s3, orders, mount):
    rest.tables = {("sales", f"t{number}"): orders for number in range(40)}
    m = mount(rest.url, *s3.options, "refresh=2")
    m.sh("cat sales/*/history.tsv")
    moments = []
    rest.inject(lambda request, answer: moments.append(time.monotonic()) or answer(request))
    wait_until(lambda: len(moments) >= 80)
    assert len({int(moment * 4) for moment in moments}) >= 8


@pytest.mark.parametrize(
    ("path", "request_for"), [("sales/orders/history.tsv", "/tables/orders$"), ("sales", "sales$")]
)
def test_six_readers_of_a_stalled_catalog_share_one_timeout(rest, s3, mount, path, request_for):
    m = mount(rest.url, *s3.options, "http.stall-timeout=1", "http.retries=0")
    rest.inject(mishap("stall"), request_for)

    def fails(_):
        with pytest.raises(OSError, match="Input/output error"):
            os.stat(m / path)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(fails, range(6)))
    assert len(rest.seen(request_for)) == 1
    rest.heal()
    wait_until(lambda: os.path.exists(m / path))
