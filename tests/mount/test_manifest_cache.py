"""The content cache, under the four io.manifest.cache properties."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import wait_until
from support.samples import SIMPLE, numbered

CACHE = "io.manifest.cache"
# Keeps nothing parsed, so that every read comes back to the content cache.
FORGETFUL = "memory=1,refresh=0"


@pytest.fixture
def table(make_table):
    table = make_table(SIMPLE)
    for number in range(4):
        table.append(numbered(number, number + 1))
    return table


def sizes(snapshot):
    paths = [snapshot.list_path, *(manifest.path for manifest in snapshot.manifests)]
    return [path.stat().st_size for path in paths]


def reread_opens(m):
    """What another view of the same manifests costs."""
    m.read("current/files.tsv")
    return m.cost(m.read, "current/partitions.tsv")["storage_opens"]


@pytest.mark.parametrize(
    "option",
    [
        f"{CACHE}-enabled=TRUE",
        f"{CACHE}.expiration-interval-ms=0",
        f"{CACHE}.expiration-interval-ms=9223372036854775807",
    ],
)
def test_bytes_are_reused(table, mount, option):
    m = mount(table, FORGETFUL, option)
    assert reread_opens(m) == 0
    assert m.stats()["content_cache_hits"] >= 5


@pytest.mark.parametrize(
    "option",
    [f"{CACHE}-enabled=False", f"{CACHE}.max-content-length=99", f"{CACHE}.max-total-bytes=99"],
)
def test_cache_turned_off_or_bypassed(table, mount, option):
    m = mount(table, FORGETFUL, option)
    assert reread_opens(m) >= 5
    assert m.stats()["content_cache_bytes"] == m.stats()["content_cache_evictions"] == 0
    assert m.jsonl("rows.jsonl") == table.rows()


def test_content_length_limit_is_per_file_and_inclusive(table, mount):
    list_bytes, *manifest_bytes = sizes(table.current)
    assert list_bytes < min(manifest_bytes)
    m = mount(table, f"{CACHE}.max-content-length={list_bytes}")
    m.read("current/files.tsv")
    assert m.stats()["content_cache_entries"] == 1


def test_eviction_by_bytes(table, mount):
    budget = sum(sizes(table.current)) // 2
    m = mount(table, FORGETFUL, f"{CACHE}.max-total-bytes={budget}")
    assert m.jsonl("rows.jsonl") == table.rows()
    assert m.stats()["content_cache_evictions"] > 0
    assert 0 < m.stats()["content_cache_bytes"] <= budget


def test_expiry(table, mount):
    m = mount(table, FORGETFUL, f"{CACHE}.expiration-interval-ms=50")
    m.read("current/files.tsv")
    time.sleep(0.2)
    assert m.cost(m.read, "current/partitions.tsv")["storage_opens"] >= 5


def test_metadata_and_data_files_never_enter(table, mount):
    m = mount(table)
    m.sh("cat table.json metadata/* >/dev/null")
    assert m.stats()["content_cache_entries"] == 0
    m.sh("cat rows.csv current/data/* >/dev/null")
    assert m.stats()["content_cache_entries"] == 5


def test_concurrent_misses_load_once(table, mount):
    m = mount(table, FORGETFUL)
    paths = [f"{snapshot.folder}/files.tsv" for snapshot in table.snapshots.values()] * 4
    with ThreadPoolExecutor(8) as pool:
        assert m.cost(lambda: list(pool.map(m.read, paths)))["storage_opens"] == 8


@pytest.mark.parametrize("damage", [None, b"Obj"])
def test_failure_is_not_kept(table, mount, damage):
    path = table.current.manifests[0].path
    whole = path.read_bytes()
    path.write_bytes(damage) if damage else path.unlink()
    m = mount(table)
    m.fails("current/files.tsv", path.name)
    path.write_bytes(whole)
    assert len(m.tsv("current/files.tsv")) == 4


def test_spellings_of_one_location_share_an_entry(table, mount):
    def respell(draft):
        for record in draft.records:
            record["manifest_path"] = f"file://{record['manifest_path']}"

    table.edit_list = respell
    table.commit()
    m = mount(table, FORGETFUL)
    m.read("current/parent/files.tsv")
    assert m.cost(m.read, "current/files.tsv")["storage_opens"] == 1


def test_sighup_drops_the_caches(table, mount):
    m = mount(table)
    m.read("current/files.tsv")
    assert m.stats()["content_cache_entries"] == 5
    m.process.send_signal(signal.SIGHUP)
    wait_until(lambda: m.stats()["content_cache_entries"] == 0)
    wait_until(lambda: m.stats()["derived_cache_entries"] <= 1)
    assert m.cost(m.read, "current/partitions.tsv")["manifests_parsed"] == 4
