"""Following a table that others commit to."""

import errno
import functools
import os
import shutil
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Table, jsonl, tsv, wait_until
from support.large import large_table
from support.samples import SIMPLE, numbered


@pytest.fixture
def table(table):
    table.append(numbered(2, 4))
    return table


def await_version(m, table):
    name = table.metadata_files[-1].name
    wait_until(lambda: m.json("table.json")["metadata_file"].endswith(f"/{name}"))


def hang_up(m, table):
    m.process.send_signal(signal.SIGHUP)
    await_version(m, table)


def view(m):
    """What the names that can move show; looking also fills the kernel's caches."""
    links = ["current", "branches/main", "tags/new", "at/main", "at/new", "at/2030-01-01"]
    links += ["at/main~1", "diff/main~1..main", "current/parent"]
    files = ["history.tsv", "snapshots.tsv", "refs.tsv", "schema.json", "rows.csv", "graph.txt"]
    files += ["changelog.csv", "health/storage.tsv"]
    folders = [".", "snapshots", "tags", "schemas", "metadata", "current"]
    return (
        {path: (m / path).is_symlink() and m.link(path) for path in links}
        | {path: ((m / path).stat().st_size, (m / path).read_bytes()) for path in files}
        | {f"{path}/": m.ls(path) for path in folders}
    )


CHANGES = {
    "commit": lambda table: table.append(numbered(4, 9)),
    "rollback": lambda table: table.rollback(table.current.parent),
    "tag": lambda table: table.tag("new"),
    "schema": lambda table: table.add_column("more", "int"),
    "expiry": lambda table: table.expire(table.current.parent),
}


@pytest.mark.parametrize("change", CHANGES)
def test_change_shows_after_sighup(table, mount, change):
    m = mount(table, "refresh=0")
    before = view(m)
    CHANGES[change](table)
    expected = view(mount(table))
    assert view(m) == before != expected
    hang_up(m, table)
    wait_until(lambda: view(m) == expected, 10)


def test_changes_show_within_the_interval(table, mount):
    m = mount(table, "refresh=1")
    view(m)
    first = table.current.parent
    with table.transaction():
        for change in ("commit", "tag", "schema"):
            CHANGES[change](table)
        table.expire(first)
    expected = view(mount(table))
    await_version(m, table)
    wait_until(lambda: view(m) == expected, 10)
    m.fails(first.folder, code=errno.ENOENT, action=m.ls)


def test_expire_heeds_a_tag_made_since_the_last_refresh(table, mount):
    m, first = mount(table, "refresh=0"), table.current.parent
    assert len(m.tsv("expire/2030-01-01/snapshots.tsv")) == 1
    table.tag("kept", first)
    assert m.tsv("expire/2030-01-01/files.tsv") == []


def test_first_commit_and_names_that_were_absent(make_table, mount):
    table = make_table(SIMPLE)
    m = mount(table, "refresh=0")
    first = table.append(numbered(0, 2))
    names = ["current", "branches/main", "at/main", first.folder, f"snapshots/{first.id}"]
    assert not any((m / name).exists() for name in names)
    hang_up(m, table)
    wait_until(lambda: all((m / name).exists() for name in names), 10)


def test_unchanged_table_and_pinned_source_read_nothing(table, mount):
    (table.path / "metadata/version-hint.text").write_text("3")
    pinned = mount(table.metadata_files[1], "refresh=1")
    m = mount(table, "refresh=1")
    before = m.stats()
    wait_until(lambda: m.stats()["refreshes"] >= before["refreshes"] + 2)
    assert m.ls("snapshots") != pinned.ls("snapshots") == [table.current.parent.name]
    assert m.stats()["metadata_files_parsed"] == before["metadata_files_parsed"] == 1
    size = table.metadata_files[-1].stat().st_size
    assert m.stats()["storage_bytes_read"] - before["storage_bytes_read"] < size


def test_refresh_shares_what_is_unchanged_and_frees_the_old_version(table, mount):
    for number in range(10):
        table.append(numbered(number, number + 1))
    m, old = mount(table, "refresh=1"), table.current
    inode = (m / "history.tsv").stat().st_ino
    m.sh("cat current/files.tsv current/summary.txt")
    before = m.stats()
    table.append(numbered(20, 21))
    wait_until(lambda: m.link("current") == table.current.folder)
    assert m.cost(m.read, f"{old.folder}/files.tsv")["reports_rendered"] == 0
    m.read("current/files.tsv")
    for counter in ("snapshots_indexed", "manifest_lists_parsed", "manifests_parsed"):
        assert m.stats()[counter] == before[counter] + 1, counter
    wait_until(lambda: (m / "history.tsv").stat().st_ino != inode)
    wait_until(lambda: m.stats()["table_versions"] == 1)


def test_open_file_and_cwd_keep_their_version(table, mount):
    m, old = mount(table, "refresh=0"), table.current
    history = m.read("history.tsv")
    paths = ("rows.jsonl", "history.tsv", "current")
    rows, log, folder = descriptors = [os.open(m / path, os.O_RDONLY) for path in paths]
    try:
        table.commit(table.data_files(numbered(7, 9)), remove=old.data_files)
        hang_up(m, table)
        assert jsonl(os.read(rows, 9999)) == old.rows()
        assert os.read(log, 9999) == history
        assert os.fstat(log).st_size == len(history)
        assert m.jsonl(f"/proc/self/fd/{folder}/rows.jsonl") == old.rows()
        assert os.readlink(f"/proc/self/fd/{folder}") == str(m / old.folder)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
    assert m.jsonl("rows.jsonl") == table.rows()


def test_half_written_metadata_is_reported_and_tried_again(table, mount):
    m, old = mount(table, "refresh=1"), table.current
    with table.transaction(publish=False):
        table.append(numbered(4, 5))
    path = table.path / "metadata/v4.metadata.json"
    path.write_bytes(table.text()[:-20])
    wait_until(lambda: m.link("current") and path.name in m.errors())
    assert m.jsonl("rows.jsonl") == old.rows()
    path.write_bytes(table.text())
    wait_until(lambda: m.jsonl("rows.jsonl") == table.rows())


def test_table_made_again_with_the_same_names(table, mount):
    m, ids = mount(table, "refresh=1"), list(table.snapshots)
    view(m)
    m.sh("cat current/rows.csv current/files.tsv current/data/* current/manifests/*/*.* >/dev/null")
    shutil.rmtree(table.path)
    again = Table(table.path, SIMPLE, seed=1)
    for number, snapshot_id in enumerate(ids):
        again.commit(again.data_files(numbered(50 + number, 55)), snapshot_id=snapshot_id)
    assert again.current.paths == table.current.paths
    wait_until(lambda: m.json("table.json")["table_uuid"] == again.metadata["table-uuid"])
    wait_until(lambda: m.jsonl("current/rows.jsonl") == again.rows(), 10)
    assert m.jsonl("rows.jsonl") == again.rows()
    for file in again.current.data_files:
        assert m.read(f"current/data/{file.name}") == file.path.read_bytes()


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("keeps_parent_id", [False, True])
def test_commits_and_an_expiry_between_refreshes_are_no_new_table(
    make_table, mount, version, keeps_parent_id
):
    table = make_table(SIMPLE, version=version)
    old = table.append(numbered(0, 2))
    m = mount(table, "refresh=0")
    folder = os.open(m / old.folder, os.O_RDONLY)
    try:
        table.append(numbered(2, 3))
        last = table.append(numbered(3, 4))
        if not keeps_parent_id:
            del last.json["parent-snapshot-id"]
        table.expire(old, last.parent)
        hang_up(m, table)
        assert m.jsonl(f"/proc/self/fd/{folder}/rows.jsonl") == old.rows()
    finally:
        os.close(folder)
    assert m.jsonl("rows.jsonl") == table.rows()
    assert "dropped" not in m.errors()


@pytest.mark.parametrize("version", [1, 2])
def test_history_that_starts_again_under_the_same_uuid_is_a_new_table(make_table, mount, version):
    table = make_table(SIMPLE, version=version)
    table.append(numbered(0, 2))
    m = mount(table, "refresh=0")
    m.read("rows.csv")
    shutil.rmtree(table.path)
    again = Table(table.path, SIMPLE, version=version)
    for number in (5, 6):
        again.commit(again.data_files(numbered(number, 7)), snapshot_id=number, at_ms=2 * 10**12)
    hang_up(m, again)
    assert m.jsonl("rows.jsonl") == again.rows()


def test_files_that_an_expiry_removed_give_eio(tmp_path, mount):
    table = large_table(tmp_path / "table")
    m, old = mount(table, "refresh=0"), table.current
    assert len(m.tsv("current/files.tsv")) == 4
    table.commit(remove=old.data_files)
    table.expire(old, old.parent, remove_files=True)
    m.fails("rows.csv", ".parquet")


def test_every_read_beside_commits_is_one_whole_version(make_table, mount):
    table = make_table(SIMPLE)
    table.append(numbered(0, 300))
    m, done = mount(table, "refresh=1,memory=256K"), threading.Event()

    def keep_reading(read):
        seen = set()
        while not done.is_set():
            seen.add(read())
        return seen

    readers = [
        lambda: m.read("rows.jsonl"),
        lambda: (m / "rows.jsonl").read_bytes(),
        lambda: m.read("current/rows.jsonl"),
        lambda: m.sh("tac rows.jsonl | tac").encode(),
        lambda: (m / "history.tsv").read_bytes(),
    ]
    with ThreadPoolExecutor(len(readers)) as pool:
        futures = [pool.submit(keep_reading, read) for read in readers]
        try:
            for number in range(1, 25):
                rows = numbered(number * 1000, number * 1000 + 300)
                table.commit(table.data_files(rows), remove=table.current.data_files[:-2])
                hang_up(m, table)
        finally:
            done.set()
        *texts, histories = (future.result() for future in futures)
    versions = [snapshot.rows() for snapshot in table.snapshots.values()]
    seen = set().union(*texts)
    assert len(seen) > 3
    assert all(jsonl(text) in versions for text in seen)
    final = m.read("history.tsv")
    assert all(tsv(history) and final.startswith(history) for history in histories)


def test_a_promotion_renames_partition_folders(make_table, mount):
    table = make_table({"f": "float"}, ["f"])
    table.append([(0.1,)])
    m = mount(table, "refresh=0.05")
    assert m.ls("current/partitions") == ["f=0.1"]
    table.alter_column("f", type="double")
    wait_until(lambda: m.ls("current/partitions") == ["f=0.10000000149011612"])
    assert m.text("current/partitions/f=0.10000000149011612/rows.csv") == "f\n0.1\n"


def test_a_repaired_snapshot_shows_its_new_files(make_table, mount):
    table = make_table({"id": "long"})
    first, second = table.append([(1,)]), table.append([(2,)])
    m = mount(table, "refresh=0.05")
    assert m.text(f"snapshots/{first.id}/rows.csv") == "id\n1\n"
    first.json["manifest-list"] = second.json["manifest-list"]
    table.publish()
    wait_until(lambda: m.text(f"snapshots/{first.id}/rows.csv") == "id\n1\n2\n")


@pytest.mark.parametrize("cut", [0, 100])
def test_a_raw_file_that_is_replaced_is_read_anew(make_table, mount, cut):
    table = make_table({"id": "long"})
    path = table.append([(n,) for n in range(2000)]).added[0].path
    m = mount(table)
    assert m.read(f"current/data/{path.name}") == path.read_bytes()
    path.write_bytes(path.read_bytes()[cut:][::-1])
    assert m.read(f"current/data/{path.name}") == path.read_bytes()
    assert (m / f"current/data/{path.name}").stat().st_size == path.stat().st_size


def test_rewinding_a_folder_shows_it_as_it_is_now(table, mount):
    m = mount(table, "refresh=0")
    descriptor = os.open(m / "snapshots", os.O_RDONLY)
    try:
        assert len(os.listdir(descriptor)) == 2
        table.append(numbered(4, 5))
        hang_up(m, table)
        assert len(os.listdir(descriptor)) == 3
    finally:
        os.close(descriptor)


def test_text_whose_length_changes_fails(table, mount):
    m = mount(table, "memory=1")
    assert len(m.jsonl("current/rows.jsonl")) == 4
    other = table.data_file([(0, "a longer name"), (1, "and another")])
    table.current.data_files[0].path.write_bytes(other.path.read_bytes())
    m.fails("current/rows.jsonl", "changed in place")


def test_raw_file_that_comes_late_and_is_larger_than_recorded(table, mount):
    file = table.current.added[0]
    content = file.path.read_bytes() + b"more"
    file.path.unlink()
    m = mount(table)
    path = m / "current/data" / file.name
    assert path.stat().st_size == len(content) - 4
    file.path.write_bytes(content)
    assert path.stat().st_size == len(content)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.publish(table_uuid=str(uuid.UUID(int=1))), "made again"),
        (lambda table: table.alter_column("x", type="double"), "type of a partition column"),
    ],
)
def test_folder_that_is_held_can_go_stale(make_table, mount, change, words):
    table = make_table({"x": "float"}, ["x"])
    table.append([(0.1,)])
    m = mount(table, "refresh=0")
    folder = os.open(m / "current/partitions/x=0.1", os.O_RDONLY)
    try:
        change(table)
        hang_up(m, table)
        stat = functools.partial(os.stat, dir_fd=folder)
        m.fails("rows.csv", words, code=errno.ESTALE, action=stat)
    finally:
        os.close(folder)


def test_texts_of_past_moments_are_forgotten(table, mount):
    m = mount(table, "debug")
    m.stats()
    wait_until(lambda: "FORGET" in m.log())
    assert m.stats()["inodes"] == 3  # the root, the folder and this text
