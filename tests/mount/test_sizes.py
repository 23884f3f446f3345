"""Tools on a large file whose size is not known yet: each must see what a plain copy shows."""

import contextlib
import mmap
import os
import subprocess
import sys
import threading

import pytest

from support import Mount
from support.large import FILE_ROWS, large_table, write_plain_copies
from support.mounting import shell
from support.plain_user import open_folder, plain_user
from support.samples import need

UUTILS = "/usr/lib/cargo/bin/coreutils"
TOTAL_ROWS = 3 * FILE_ROWS + 1

# $PLAIN is the plain copy of rows.csv, and $OUT a folder to write in.
COREUTILS = [
    "cat rows.csv",
    "cat rows.csv >$OUT/x && cat $OUT/x",
    "head -n 3 rows.csv",
    "head -c -900000 rows.csv",
    "tail -n 3 rows.csv",
    "tail -c 100 rows.csv",
    "tail -c +900000 rows.csv",
    "tac rows.csv",
    "wc -c rows.csv",
    "wc -c <rows.csv",
    "wc -l rows.csv",
    "sort rows.csv",
    "cut -d, -f2 rows.csv",
    "cp rows.csv $OUT/x && cat $OUT/x",
    "dd if=rows.csv bs=1000 skip=777 count=3",
    "stat -c %s rows.csv",
]
OTHERS = [
    "grep 5999 rows.csv",
    "grep -c name rows.csv",
    "rg 5999 rows.csv",
    "rg --mmap -c name rows.csv",
    "gawk 'END { print NR, $0 }' rows.csv",
    "mawk 'END { print NR, $0 }' rows.csv",
    "sed -n '$p' rows.csv",
    "jq -c 'select(.id % 9999 == 0)' rows.jsonl",
    "cmp -s rows.csv $PLAIN",
    "diff rows.csv $PLAIN",
    "tar -c rows.csv | tar -xO",
    "rsync rows.csv $OUT/x && cat $OUT/x",
    "less rows.csv",
    "busybox cat rows.csv",
    "busybox tail -n 2 rows.csv",
    "bash -c 'echo \"$(<rows.csv)\"'",
    "bash -c 'mapfile lines <rows.csv; echo ${#lines[@]} ${lines[-1]}'",
    "zsh -c 'echo \"$(<rows.csv)\"'",
    "perl -0777 -pe '' rows.csv",
    "/usr/bin/python3 -c 'print(open(\"rows.csv\").read())'",
    "/usr/bin/python3 -c \"import shutil; shutil.copyfile('rows.csv', '$OUT/x')\" && cat $OUT/x",
]
COMMANDS = COREUTILS + OTHERS
PEERS = {
    "duckdb": """print(duckdb.connect(config={"autoinstall_known_extensions": False})
        .sql("SELECT count(*), sum(id) FROM read_csv('rows.csv')").fetchall())""",
    "polars": 'print(polars.read_csv("rows.csv")["id"].sum())',
    "pandas": 'print(pandas.read_csv("rows.csv")["id"].sum())',
}


@pytest.fixture(scope="module")
def folder(fuse):
    with open_folder() as folder:
        yield folder


@pytest.fixture(scope="module")
def table(folder):
    table = large_table(folder / "table")
    write_plain_copies(table, folder)
    return table


@pytest.fixture(scope="module")
def mount_as_user(folder):
    with plain_user(folder) as start:
        yield start


def check(m, folder, command):
    need(command.split()[0])
    script = f"""PLAIN={folder}/rows.csv OUT=$(mktemp -d); trap 'rm -rf "$OUT"' EXIT
        ({command}) | cksum"""
    assert m.sh(script) == shell(script, folder)


def shown_size(m, path="rows.csv"):
    return int(m.sh(f"ls -l {path}").split()[4])


@contextlib.contextmanager
def listing_all_the_while(m):
    done = threading.Event()

    def keep_listing():
        while not done.is_set():
            subprocess.run(["ls", "-l", m, m / "rows.csv"], capture_output=True, timeout=60)

    thread = threading.Thread(target=keep_listing)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("command", [*COMMANDS, *(f"{UUTILS}/{c}" for c in COREUTILS)])
def test_tool(table, folder, mount, command):
    check(mount(table), folder, command)


@pytest.mark.parametrize("command", COMMANDS)
def test_tool_beside_ls(table, folder, mount, command):
    m = mount(table)
    with listing_all_the_while(m):
        check(m, folder, command)


@pytest.mark.parametrize("command", COMMANDS)
def test_tool_without_root(table, folder, mount_as_user, command):
    with mount_as_user(table) as m:
        check(m, folder, command)


def test_plain_user_s_mount_is_whole(table, mount_as_user):
    file = table.current.added[0]
    with mount_as_user(table) as m:
        assert m.sh("id -u") != "0\n"
        m.sh(f"cmp current/data/{file.name} {file.path} && ls -lR >/dev/null")


def test_tac_beside_ls_many_times(table, folder, tmp_path):
    for _ in range(10):
        with Mount(table, tmp_path) as m, listing_all_the_while(m):
            check(m, folder, "tac rows.csv")


@pytest.mark.parametrize("peer", PEERS)
def test_dataframe_library(table, folder, mount, peer):
    pytest.importorskip(peer)
    command = [sys.executable, "-c", f"import {peer}\n{PEERS[peer]}"]
    done = subprocess.run(command, cwd=mount(table), capture_output=True, text=True, timeout=120)
    assert str(sum(row["id"] for row in table.rows())) in done.stdout, done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "ls -l . current/ snapshots/*/",
        f"{UUTILS}/ls -l . current/",
        "du -a",
        "find . -size +0",
        "tree -s",
        "bash -c 'test -f rows.csv && test -s rows.jsonl && test -r changelog.csv'",
        "bash -c 'compgen -f rows; compgen -d current/'",
        "zsh -c 'test -f rows.csv && test -s rows.jsonl && echo *(.) current/*(.)'",
        "dash -c 'test -s rows.csv'",
    ],
)
def test_listing_and_completion_render_no_large_table(table, mount, command):
    need(command.split()[0])
    m = mount(table)
    m.sh(command)
    assert shown_size(m) == 1


def test_ls_reads_no_data_file(table, mount):
    m = mount(table)
    m.sh("ls -l . current/")
    assert m.stats()["data_files_scanned"] == 0


def test_shell_sees_that_a_large_file_is_empty(make_table, mount):
    table = make_table({"id": "int"}, ["id"])
    first = table.append([(n,) for n in range(70)])
    table.commit([table.position_deletes({file: [0]}) for file in first.added])
    m = mount(table)
    m.sh("test -s rows.jsonl", status=1)
    assert m.sh("cat current/rows.jsonl | wc -c; wc -c <current/rows.jsonl") == "0\n0\n"


def test_size_is_remembered_once_measured(table, folder, mount):
    m = mount(table)
    assert shown_size(m) == 1
    assert (m / "rows.csv").stat().st_size == (folder / "rows.csv").stat().st_size == shown_size(m)
    assert m.cost(os.stat, m / "rows.csv")["rows_rendered"] == 0
    assert m.stats()["rows_rendered"] == TOTAL_ROWS


def test_reading_to_the_end_measures_too(table, folder, mount):
    m = mount(table)
    m.sh("cat rows.jsonl >/dev/null")
    assert (m / "rows.jsonl").stat().st_size == (folder / "rows.jsonl").stat().st_size
    assert m.stats()["rows_rendered"] == TOTAL_ROWS


def test_sizes_exact_turns_the_placeholder_off(table, folder, mount):
    assert shown_size(mount(table, "sizes=exact")) == (folder / "rows.csv").stat().st_size


def test_seek_to_the_end_and_mmap(table, folder, mount):
    m, expected = mount(table), (folder / "rows.csv").read_bytes()
    descriptor = os.open(m / "rows.csv", os.O_RDONLY)
    try:
        assert os.lseek(descriptor, 0, os.SEEK_END) == len(expected)
    finally:
        os.close(descriptor)
    with open(m / "rows.csv") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert mapped[:] == expected


def test_damage_late_in_a_large_file_fails_every_tool(tmp_path, mount):
    table = large_table(tmp_path / "table")
    table.current.added[0].path.unlink()
    m = mount(table)
    for command in ("cat", "wc -c", "tail -n 1", "busybox cat", "sort"):
        need(command.split()[0])
        m.sh(f"! {command} rows.csv >/dev/null")
    assert table.current.added[0].name in m.errors()
