"""Histories many times as long as `memory=` lets a changelog plan at once."""

import math
import os
import random
import subprocess
from decimal import Decimal

import pytest

from support import Table, cat, list_of
from support.histories import History
from support.samples import SIMPLE, numbered
from support.upserts import COLUMNS, stream, upsert

COMMITS = 150
TIGHT = "memory=1M"
REPORTS = ["changelog.csv", "key/id/changelog.jsonl", "key/id/edits.tsv", "select/*/trend.tsv"]
QUESTIONS = [
    "select/id,_file,_pos/changelog.tsv",
    "where/id>1/changelog.csv",
    "where/_change_type=DELETE or id=2/changelog.csv",
    "key/id/where/_change_type!=INSERT/changelog.csv",
    "limit/40/changelog.csv",
    "where/id>1/trend.tsv",
]
LINEAGE = ["key/_row_id/edits.tsv", "where/_row_id>20/changelog.csv", "select/_row_id/trend.tsv"]


@pytest.fixture(scope="module")
def long_stream(tmp_path_factory):
    return stream(Table(tmp_path_factory.mktemp("long"), COLUMNS), COMMITS, 40, 40)


def data_reads(stats):
    return stats["data_files_scanned"] + stats["data_files_revisited"]


@pytest.mark.parametrize("report", REPORTS)
def test_old_files_are_not_opened_for_each_stretch(long_stream, mount, report):
    m = mount(long_stream, TIGHT)
    assert m.sh(f"cat '{report}'").encode() == cat(long_stream, report)
    assert data_reads(m.stats()) <= 7 * COMMITS
    # A trend ends with a scan of the last snapshot.
    assert m.stats()["delete_files_scanned"] <= (2 + ("trend" in report)) * COMMITS
    assert m.stats()["content_cache_misses"] <= 4 * COMMITS


def test_without_a_place_for_notes_old_files_are_read_again(long_stream, mount, tmp_path):
    m = mount(long_stream, TIGHT, env={"TMPDIR": str(tmp_path / "missing")})
    assert m.sh("cat changelog.csv").encode() == cat(long_stream, "changelog.csv")
    assert data_reads(m.stats()) > 20 * COMMITS
    assert m.errors().count("raise memory=") == 1


def test_no_advice_while_notes_spare_the_reading(long_stream, mount):
    m = mount(long_stream, TIGHT)
    rows = int(m.sh("cat changelog.jsonl | wc -l"))
    assert m.stats()["bytes_spilled"] > 0
    assert m.stats()["rows_rendered"] >= rows
    assert m.errors() == ""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a small disk")
def test_notes_leave_the_disk_to_spills_that_are_needed(make_table, mount, tmp_path):
    table = stream(make_table(COLUMNS), 120, 150, 150)
    old = table.commit([table.data_file([(-n, 0, "a") for n in range(1, 22_000)])]).added
    table.commit([table.data_file([(-n, int(n == 5), "a") for n in range(1, 22_000)])], old)
    (disk := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2M", "tmpfs", disk], check=True)
    try:
        m = mount(table, TIGHT, env={"TMPDIR": str(disk)})
        assert m.sh("cat changelog.csv").encode() == cat(table, "changelog.csv")
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ICEBERGFS_SEEDS", 4))))
def test_random_stream_answers_alike_from_notes(tmp_path, mount, seed):
    table = History(tmp_path / "table", seed, version=2 + seed % 2).stream(40)
    roomy, tight = mount(table), mount(table, "memory=64K")
    for path in REPORTS + QUESTIONS:
        assert tight.read(path) == roomy.read(path), path
    assert roomy.stats()["bytes_spilled"] == 0 < tight.stats()["bytes_spilled"]
    for path in LINEAGE * (table.version == 3):
        assert tight.read(path) == roomy.read(path), path


def test_trend_has_every_kind_of_value_from_notes(make_table, mount):
    columns = {"id": "long", "x": "double", "d": "decimal(38, 0)", "s": "string"}
    table, pick = make_table(columns | {"tags": list_of("int")}), random.Random(1)
    choices = [
        [None, 0.0, -0.0, 5e-324, -1e300, 0.1] * 20 + [math.nan, math.inf],
        [None, Decimal(10**38 - 1), Decimal(1 - 10**38), Decimal(-1)],
        [None, "", "a", "z" * 300],
        [None, [], [1]],
    ]
    with table.transaction():
        for _ in range(40):
            keys = pick.sample(range(12), 4)
            rows = [(key, *map(pick.choice, choices)) for key in keys]
            deletes = table.equality_deletes(["id"], [(key,) for key in keys])
            table.commit([table.data_file(rows, file_format="avro"), deletes])
    tight = mount(table, "memory=64K")
    assert tight.read("select/*/trend.tsv") == cat(table, "select/*/trend.tsv")
    assert tight.stats()["bytes_spilled"] > 0


@pytest.mark.parametrize("name_bytes", [2_000, 12_000])
def test_any_offset_reads_the_same_whether_or_not_files_fit_in_notes(make_table, mount, name_bytes):
    table, pick = make_table(COLUMNS), random.Random(1)
    with table.transaction():
        for version in range(12):
            keys = pick.sample(range(400), 100)
            rows = [(key, version, f"{key:04}" * (name_bytes // 4)) for key in keys]
            deletes = table.equality_deletes(["id"], [(key,) for key in keys])
            table.commit([table.data_file(rows), deletes])
    whole, m = cat(table, "changelog.csv"), mount(table, "memory=128K")
    with (m / "changelog.csv").open("rb", buffering=0) as file:
        assert file.seek(0, os.SEEK_END) == len(whole)
        assert m.stats()["bytes_spilled"] > 0
        for offset in range(len(whole) - 5000, 0, -len(whole) // 5):
            assert os.pread(file.fileno(), 5000, offset) == whole[offset : offset + 5000]
    assert m.read("changelog.csv") == whole


def test_old_file_that_is_lost_is_named(make_table, mount):
    table = stream(make_table(COLUMNS), 20, 10, 10)
    before = table.current
    lost = table.commit([table.data_file([(-1, 0, "lost")])]).added[0]
    base = table.current
    for number in range(12):
        upsert(table, range(number, 200, 20))
    upsert(table, [-1])
    lost.path.unlink()
    m = mount(table, "memory=64K")
    assert m.read(f"log/{before.id}/changelog.csv")
    m.fails(f"log/{base.id}..main/changelog.csv", lost.path.name)


def test_long_history_leaves_the_caches_to_others(make_table, mount):
    table = make_table(SIMPLE)
    with table.transaction():
        for number in range(COMMITS):
            table.commit([table.data_file(numbered(number, number + 1))], merge=number % 10 == 9)
    m = mount(table, "memory=256K")
    assert m.sh("cat changelog.csv | wc -l").strip() == str(COMMITS + 1)
    assert m.stats()["content_cache_misses"] >= 2 * COMMITS
    assert m.stats()["content_cache_entries"] < COMMITS / 3
    assert m.stats()["derived_cache_evictions"] == 0


def test_small_data_file_is_read_once(table, mount):
    m = mount(table)
    m.read("current/files.tsv")
    cost = m.cost(m.read, "rows.csv")
    assert cost["storage_bytes_read"] == table.current.data_files[0].path.stat().st_size
