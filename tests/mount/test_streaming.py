"""Long reads: seeks, several readers, progress and interrupts."""

import contextlib
import os
import pty
import random
import select
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import cat, wait_until
from support.large import FILE_ROWS, repeating_table
from support.mounting import binary, environment

HEADER = b"id,name\n"
COPIES = 40
ENDLESS_COPIES = 10_000


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    table, text = repeating_table(tmp_path_factory.mktemp("long"), COPIES)
    return table, HEADER + text * COPIES


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """More rows than a test could wait for."""
    return repeating_table(tmp_path_factory.mktemp("endless"), ENDLESS_COPIES)[0]


@contextlib.contextmanager
def opened(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield lambda offset, length: os.pread(descriptor, length, offset)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def running(*command, **settings):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("options", ["threads=1", "threads=7", "threads=3,memory=1"])
def test_bytes_do_not_depend_on_threads_or_memory(long, options):
    table, text = long
    assert cat(table, "rows.csv", options=[options]) == text


@pytest.mark.parametrize("is_sized", [False, True])
def test_reads_at_any_offset(long, mount, is_sized):
    table, text = long
    m, pick = mount(table), random.Random(4)
    if is_sized:
        assert (m / "rows.csv").stat().st_size == len(text)
    offsets = [*pick.sample(range(len(text)), 25), len(text) - 1, len(text), 0, len(text) + 99, 7]
    with opened(m / "rows.csv") as read:
        for offset in offsets:
            length = pick.choice([1, 4096, 300_000])
            assert read(offset, length) == text[offset : offset + length], offset


def test_second_read_near_the_end_does_not_start_over(long, mount):
    table, text = long
    m = mount(table)

    def read_at(offset):
        with opened(m / "rows.csv") as read:
            assert read(offset, 50) == text[offset : offset + 50]

    read_at(len(text) - 60)
    assert m.cost(read_at, len(text) - 500_000)["rows_rendered"] <= 4 * FILE_ROWS


def test_readers_of_one_file_do_not_disturb_each_other(long, mount):
    table, text = long
    m = mount(table)

    def read_from(start):
        with opened(m / "rows.csv") as read:
            return b"".join(read(start + at, 50_000) for at in range(0, 2_000_000, 50_000))

    starts = range(0, len(text), len(text) // 6)
    with ThreadPoolExecutor(len(starts)) as pool:
        for start, got in zip(starts, pool.map(read_from, starts), strict=True):
            assert got == text[start : start + 2_000_000]


def test_threads_that_share_a_descriptor(long, mount):
    table, text = long
    offsets = range(0, 3_000_000, 65_536)
    with opened(mount(table) / "rows.csv") as read, ThreadPoolExecutor(4) as pool:
        got = b"".join(pool.map(read, offsets, [65_536] * len(offsets)))
    assert got == text[: len(offsets) * 65_536]


@pytest.mark.parametrize("path", ["rows.csv", "changelog.csv", "current/changes/rows.csv"])
def test_head_reads_little_and_leaves_nothing_running(endless, mount, path):
    m = mount(endless)
    assert m.sh(f"head -n 2 {path}").endswith("0,name 0\n")
    wait_until(lambda: m.stats()["open_scans"] == 0)
    assert m.stats()["rows_rendered"] < 50 * FILE_ROWS


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    "command", ["cat rows.csv", "stat rows.csv", "dd if=rows.csv skip=9999999"]
)
def test_signal_stops_the_work(endless, mount, command, number):
    m = mount(endless)
    with running(*command.split(), cwd=m, stderr=subprocess.DEVNULL) as process:
        (line,) = wait_until(lambda: [a for a in m.tsv(".icebergfs/activity") if int(a["bytes"])])
        assert line["path"].endswith("rows.csv")
        process.send_signal(number)
        assert process.wait(20) == -number
    wait_until(lambda: m.stats()["open_scans"] == 0 and not m.tsv(".icebergfs/activity"))
    assert m.stats()["rows_rendered"] < ENDLESS_COPIES * FILE_ROWS // 2
    assert m.sh("head -n 1 rows.csv") == HEADER.decode()
    assert m.errors() == ""


@pytest.mark.parametrize("name", ["rows.csv", "count.txt", "rows.parquet"])
def test_signal_stops_a_search_that_finds_nothing(endless, mount, name):
    m, path = mount(endless), f"where/name like '%absent%'/{name}"
    with running("cat", path, cwd=m) as process:
        wait_until(lambda: m.stats()["values_tested"])
        assert [line["path"] for line in m.tsv(".icebergfs/activity")] == [path]
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == -signal.SIGINT
    wait_until(lambda: m.stats()["open_scans"] == 0 and not m.tsv(".icebergfs/activity"))
    assert m.stats()["values_tested"] < ENDLESS_COPIES * FILE_ROWS // 2


def test_mount_answers_beside_many_blocked_callers(endless, mount):
    m = mount(endless)
    with contextlib.ExitStack() as stack:
        for path in ["rows.csv", "rows.jsonl", "current/rows.csv", "changelog.csv"] * 4:
            stack.enter_context(running("stat", path, cwd=m))
        wait_until(lambda: len(m.tsv(".icebergfs/activity")) >= 3)
        assert "rows.csv" in m.sh("timeout 30 ls -l . current/ && timeout 30 cat history.tsv")


def test_daemon_ends_cleanly_during_a_sizing(endless, mount):
    m = mount(endless)
    with running("stat", "rows.csv", cwd=m, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: m.tsv(".icebergfs/activity"))
        m.process.terminate()
        assert m.process.wait(20) == 0
        assert process.wait(20) != 0


def test_cat_shows_progress_on_a_terminal(endless):
    ours, theirs = pty.openpty()
    try:
        with running(binary(), "--cat", endless, "rows.csv", stderr=theirs, env=environment()):
            assert select.select([ours], [], [], 30)[0]
            assert b"rows.csv" in os.read(ours, 1000)
    finally:
        os.close(ours)
        os.close(theirs)
