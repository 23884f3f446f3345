"""Arguments, options, exit statuses, and a mount's start and end."""

import errno
import os
import pty
import re
import select
import signal
import subprocess

import pytest

from support import Mount, Table, cat, jsonl, ls, refusal, run, wait_until
from support.mounting import binary, is_mounted, mount_options, shell, unmount
from support.plain_user import open_folder, plain_user
from support.samples import SIMPLE


@pytest.fixture
def point(fuse, tmp_path):
    """A mountpoint for tests that start the daemon themselves."""
    path = tmp_path / "mnt"
    path.mkdir()
    yield path
    unmount(path)


def settings(table, *options):
    lines = cat(table, ".icebergfs/config", options=options).decode().splitlines()
    return dict(line.split("=", 1) for line in lines)


@pytest.mark.parametrize("flag", ["--help", "-h"])
def test_help_names_every_option(flag):
    done = run(flag)
    assert done.returncode == 0
    for word in ("--ls", "--cat", "refresh", "memory", "threads", "sizes", "csv", "remap"):
        assert word in done.stdout.decode()


@pytest.mark.parametrize("flag", ["--version", "-V"])
def test_version(flag):
    done = run(flag)
    assert done.returncode == 0
    assert re.match(rb"icebergfs \d+\.\d+", done.stdout)


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "TABLE",
        "TABLE a b",
        "--ls",
        "--ls TABLE a b",
        "--cat TABLE",
        "--nonsense",
        "TABLE a -o",
        "--ls --cat TABLE a",
        "-x",
    ],
)
def test_wrong_call_exits_with_2(table, arguments):
    done = run(*(table if word == "TABLE" else word for word in arguments.split()))
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr


@pytest.mark.parametrize(
    "option",
    [
        "nonsense",
        "nonsense=1",
        "memory=-1",
        "memory=lots",
        "memory=",
        "memory=99999999999999999999G",
        "refresh=-1",
        "refresh=soon",
        "threads=0",
        "threads=2x",
        "sizes=roughly",
        "csv=tabs",
        "remap=alone",
        "remap=/old=absent",
        "allow_path=",
        "allow_path=absent",
        "memory",
        "io.manifest.cache-enabled=maybe",
        "io.manifest.cache.max-bytes=1",
        "io.manifest.cache.max-total-bytes=-1",
        "io.manifest.cache.max-content-length=big",
        "io.manifest.cache.expiration-interval-ms=9223372036854775808",
    ],
)
def test_bad_option_is_named_and_nothing_is_mounted(table, point, option):
    for arguments in ((table, point), ("--ls", table)):
        done = run(*arguments, "-o", option)
        assert done.returncode == 2
        assert option.partition("=")[0] in done.stderr
    assert not is_mounted(point)


def test_options_join_with_commas_and_escape_with_backslashes(table):
    found = settings(table, r"threads=3,prefix=/a\,b\=c", "sizes=exact")
    assert (found["threads"], found["prefix"], found["sizes"]) == ("3", "/a,b=c", "exact")


def test_relative_paths_in_options_are_made_absolute(table):
    done = run("--cat", "-oremap=/old=data", "--", ".", ".icebergfs/config", cwd=table.path)
    assert f"remap=/old={table.path}/data\n" in done.stdout.decode()


def test_config_file_holds_an_option_a_line(table, tmp_path):
    (tmp_path / "options").write_text("threads=5\n\ncsv=spreadsheet\n")
    found = settings(table, f"config={tmp_path}/options")
    assert (found["threads"], found["csv"]) == ("5", "spreadsheet")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("nonsense=1\n", "line 1: unknown option"),
        ("config={path}\n", "cannot name another"),
        ("\ntoken='secret\n", "line 2: a quote is not closed"),
        ("token: secret\n", "NAME=VALUE"),
        ("t\0o\0", "UTF-8"),
        pytest.param("#" * (1 << 20) + "\n", "1 MiB", id="long"),
    ],
)
def test_bad_config_file(table, tmp_path, content, cause):
    path = tmp_path / "options"
    if content:
        path.write_text(content.format(path=path))
    done = run("--ls", table, "-o", f"config={path}")
    assert done.returncode != 0
    assert str(path) in done.stderr
    assert cause in done.stderr
    assert "secret" not in done.stderr


@pytest.mark.parametrize(
    "form", ["{}", "{}/", "{}/metadata", "{}/metadata/", "file:{}", "file://{}"]
)
def test_forms_of_source(table, form):
    assert jsonl(cat(form.format(table.path), "rows.jsonl")) == table.rows()


@pytest.mark.parametrize(("cwd", "source"), [(".", "."), ("data", ".."), ("metadata", ".")])
def test_relative_source(table, cwd, source):
    assert jsonl(cat(source, "rows.jsonl", cwd=table.path / cwd)) == table.rows()


@pytest.mark.parametrize("name", ["absent", "empty", "notes.txt", "list.metadata.json"])
def test_source_that_is_no_table(tmp_path, point, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("hello\n")
    (tmp_path / "list.metadata.json").write_text("[]")
    done = run(tmp_path / name, point)
    assert done.returncode == 1
    assert name in done.stderr
    assert not is_mounted(point)


def test_format_version_4_is_refused_by_name(table, point):
    table.publish(format_version=4)
    done = run(table, point)
    assert done.returncode == 1
    assert "version 4" in done.stderr


@pytest.mark.parametrize("name", ["absent", "file"])
def test_mountpoint_that_is_no_folder(fuse, table, tmp_path, name):
    (tmp_path / "file").touch()
    done = run(table, tmp_path / name)
    unmount(tmp_path / name)
    assert done.returncode == 1
    assert str(tmp_path / name) in done.stderr


def test_busy_mountpoint(table, mount):
    m = mount(table)
    done = run(table, m)
    assert done.returncode == 1
    assert str(m.path) in done.stderr
    assert m.jsonl("rows.jsonl") == table.rows()


def test_background_mount_answers_on_return_and_outlives_its_cwd(table, point):
    assert run(table.path.name, point.name, cwd=point.parent).returncode == 0
    done = subprocess.run(["cat", point / "rows.jsonl"], capture_output=True, timeout=60)
    assert jsonl(done.stdout) == table.rows()
    subprocess.run(["fusermount3", "-u", point], check=True, timeout=60)
    assert not is_mounted(point)


def test_options_from_mount_pass_and_it_stays_read_only(table, mount):
    m = mount(table, "rw,dev,suid,noatime,noexec,fsname=orders,x-systemd.automount")
    assert "ro" in mount_options(m.path)
    assert m.jsonl("rows.jsonl") == table.rows()


def test_a_remount_cannot_make_it_writable(table, mount):
    if os.geteuid() != 0:
        pytest.skip("only root can remount")
    m = mount(table)
    # The kernel's newer calls would be given FUSE's own options again, and refuse them.
    m.sh("LIBMOUNT_FORCE_MOUNT2=always mount -i -o remount,rw .")
    assert "rw" in mount_options(m.path)
    m.fails("README", code=errno.EROFS, action=lambda path: os.open(m / path, os.O_RDWR))


def test_nonempty_mounts_over_files(fuse, table, point):
    (point / "hidden").touch()
    with Mount(table, point, "nonempty,clone_fd") as m:
        assert m.jsonl("rows.jsonl") == table.rows()


@pytest.mark.parametrize(
    ("option", "status", "words"),
    [("max_read", 2, "libfuse refuses"), ("context=none", 1, "cannot mount")],
)
def test_option_that_libfuse_or_the_kernel_refuses(table, point, option, status, words):
    done = run(table, point, "-o", option)
    assert (done.returncode, is_mounted(point)) == (status, False)
    assert words in done.stderr


def test_mount_started_with_its_standard_files_closed(table, point):
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    assert run(table, point, prefix=closing).returncode == 0
    assert jsonl(shell("cat rows.jsonl", point).encode()) == table.rows()


def test_debug_flag_logs_requests(table, mount):
    m = mount(table, prefix=["sh", "-c", 'exec "$@" -d', "sh"])
    m.ls()
    assert "READDIR" in m.log()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_unmounts_cleanly_with_a_file_open(table, mount, number):
    m = mount(table)
    descriptor = os.open(m / "rows.csv", os.O_RDONLY)
    try:
        assert os.read(descriptor, 2) == b"id"
        m.process.send_signal(number)
        assert m.process.wait(30) == 0
        assert not is_mounted(m.path)
    finally:
        os.closerange(descriptor, descriptor + 1)


def test_auto_unmount_frees_the_mountpoint_after_a_kill(table, mount):
    m = mount(table, "auto_unmount")
    m.ls()
    m.expected_status = -signal.SIGKILL
    m.process.kill()
    wait_until(lambda: not is_mounted(m.path))
    assert m.ls() == []


def test_ls_and_cat_show_the_mounted_tree(table, mount):
    m = mount(table)
    assert sorted(ls(table)) == m.ls()
    for folder in ("snapshots", "current", "/branches/main/data/", "current/../../metadata"):
        assert sorted(ls(table, folder)) == m.ls(folder.strip("/"))
    paths = ["history.tsv", f"current/data/{table.current.added[0].name}", "at/main/rows.csv"]
    assert cat(table, *paths) == b"".join(map(m.read, paths))


@pytest.mark.parametrize("path", ["absent", "current/absent", "rows.csv/more", "snapshots"])
def test_cat_of_what_is_no_file(table, path):
    assert path.split("/")[-1] in refusal(table, path)


def test_ls_of_a_file_names_it(table):
    assert ls(table, "current/rows.csv") == ["current/rows.csv"]


def test_slow_cat_shows_progress_on_a_terminal_and_wipes_it(table):
    ours, theirs = pty.openpty()
    command = [binary(), "--cat", table, *["README"] * 200]  # more than a pipe holds
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs) as process,
        open(ours, "rb", buffering=0) as terminal,
        open(theirs, "wb"),
    ):
        assert select.select([terminal], [], [], 60)[0]
        assert process.stdout.read() == cat(table, "README") * 200
        assert process.wait(60) == 0
        shown = b""
        while select.select([terminal], [], [], 0.2)[0]:
            shown += terminal.read(4096)
    assert re.fullmatch(rb"(\r\x1b\[K(README: [^\r]+ s)?)+\r\x1b\[K", shown)


def test_ls_of_an_absent_folder(table):
    done = run("--ls", table, "absent")
    assert (done.returncode, done.stdout) == (1, b"")
    assert "absent" in done.stderr


@pytest.mark.parametrize("arguments", [("--cat", "rows.csv"), ("--ls", "current")])
def test_failure_to_write_the_output_is_reported(table, arguments):
    with open(table.metadata_files[0], "rb") as read_only:
        done = run(arguments[0], table, arguments[1], stdout=read_only)
    assert done.returncode == 1
    assert done.stderr


def test_auto_unmount_works_without_root(fuse):
    with (
        open_folder() as folder,
        plain_user(folder) as mount,
        mount(Table(folder / "table", SIMPLE), "auto_unmount") as m,
    ):
        assert "README" in m.sh("ls")
        m.expected_status = -signal.SIGKILL
        m.process.kill()
        m.process.wait()
        look = [*m.user, "ls", m.path]
        wait_until(lambda: subprocess.run(look, capture_output=True).returncode == 0)
        assert m.sh("ls") == ""
