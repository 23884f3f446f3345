"""What the last release does, this program does too. It may do more.

$ICEBERGFS_RELEASE is the release's source, built in build/.
"""

import json
import os
import random
import re
import stat
import subprocess
from pathlib import Path

import pytest

from support import Table
from support.histories import History
from support.mounting import TIMEOUT_SECONDS, binary
from support.samples import SIMPLE
from support.sql_catalog import Database
from support.typed_tables import typed_table

RELEASE = Path(os.environ["ICEBERGFS_RELEASE"])
PROGRAM, DEMO = RELEASE / "build/icebergfs", RELEASE / "docs/demo/orders"
# Their words are for people, and may change.
PROSE = ("README", "summary.txt")
# Each option of the release, with a value that it allows.
OPTIONS = [
    "refresh=0.5,memory=1M,threads=3,sizes=exact,csv=spreadsheet,allow_other",
    "sizes=lazy,csv=exact,allow_root,remap=/nowhere=/elsewhere,allow_path=/,config=/dev/null",
    "unused.property=1,warehouse=w,prefix=p,token=t,credential=c,scope=s,audience=a,resource=r",
    "oauth2-server-uri=http://127.0.0.1/tokens",
    "io.manifest.cache-enabled=false,io.manifest.cache.max-total-bytes=1000",
    "io.manifest.cache.max-content-length=10,io.manifest.cache.expiration-interval-ms=0",
    "auto_unmount,uid=1,gid=1,umask=027,default_permissions,nonempty",
    "max_threads=8,max_idle_threads=2,max_read=65536,clone_fd,debug,fsname=a,subtype=b",
    "exec,noexec,sync,async,dirsync,atime,noatime,context=c,fscontext=c,defcontext=c,rootcontext=c",
    "ro,rw,dev,nodev,suid,nosuid,defaults,auto,noauto,user,users,nouser,owner,group,nofail,_netdev",
    "comment=c,relatime,norelatime,strictatime,nostrictatime,lazytime,nolazytime",
    "diratime,nodiratime,x-systemd.automount,X-mount.mkdir",
]


def assert_holds(old, new, where):
    """An object may gain keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        assert set(old) <= set(new), where
        for key in old:
            assert_holds(old[key], new[key], f"{where}: {key}")
    elif isinstance(old, list) and isinstance(new, list):
        for one, other in zip(old, new, strict=True):
            assert_holds(one, other, where)
    else:
        assert (type(new), new) == (type(old), old), where


def assert_same_file(old, new):
    before, after = old.read_bytes(), new.read_bytes()
    if before == after:
        return
    lines = zip(before.splitlines(), after.splitlines(), strict=True)
    if old.name in PROSE:
        assert after, new
    elif old.name == "graph.txt":
        assert re.sub(rb" \[schema \d+ -> \d+\]", b"", after) == before, new
    elif old.suffix == ".tsv":
        for one, other in lines:
            assert (other + b"\t").startswith(one + b"\t"), new
    elif old.suffix == ".json":
        assert_holds(json.loads(before), json.loads(after), new)
    elif old.name == "entries.jsonl":
        for one, other in lines:
            assert_holds(json.loads(one), json.loads(other), new)
    else:
        assert after == before, new


def assert_same_tree(old, new):
    """Gives the number of files compared."""
    assert new.is_symlink() == old.is_symlink(), new
    if old.is_symlink():
        assert new.readlink() == old.readlink(), new
        return 0
    if not old.is_dir():
        assert_same_file(old, new)
        return 1
    names = set(os.listdir(old)) - {".icebergfs"}
    assert names <= set(os.listdir(new)), new
    return sum(assert_same_tree(old / name, new / name) for name in names)


@pytest.fixture
def both(mount):
    return lambda *arguments: (mount(*arguments, program=PROGRAM), mount(*arguments))


def outcomes(*arguments):
    """The exit status and output of the release, and of this program."""
    calls = (
        subprocess.run([program, *arguments], capture_output=True, timeout=TIMEOUT_SECONDS)
        for program in (PROGRAM, binary())
    )
    return [(call.returncode, call.stdout) for call in calls]


def test_demo(both):
    old, new = both(DEMO)
    assert assert_same_tree(old.path, new.path) > 1000


@pytest.mark.parametrize("version", [1, 2, 3])
def test_random_history(both, tmp_path, version):
    old, new = both(History(tmp_path / "table", version, version).grow(6))
    assert assert_same_tree(old.path, new.path) > 100


@pytest.mark.parametrize("seed", range(8))
def test_every_type(both, tmp_path, seed):
    old, new = both(typed_table(tmp_path / "table", random.Random(seed)))
    for name in ("rows.csv", "rows.jsonl", "changelog.csv", "schema.txt", "current/partitions.tsv"):
        assert_same_file(old / name, new / name)


def test_names_that_are_made_on_lookup(both):
    old, new = both(DEMO)
    name = old.link("current").removeprefix("snapshots/")
    number = name.rpartition("_")[2]
    times = ["2026-12-22", "2026-12-22T09:00", "2026-12-22 09:00:01.500+01:00", "2026-12-22T12:00Z"]
    for revision in ["audit", "close-w51", "main~2", name, number, *times]:
        assert_same_tree(old / f"at/{revision}", new / f"at/{revision}")
    for path in ("diff/close-w51..main", "diff/main..audit~1", "expire/2026-12-22"):
        assert (new / path).is_symlink() == (old / path).is_symlink()
        assert assert_same_tree((old / path).resolve(), (new / path).resolve()) > 2
    assert new.read(f"snapshots/{number}/rows.csv") == old.read(f"snapshots/{number}/rows.csv")


def test_warehouse_and_catalog(both, tmp_path):
    table = Table(tmp_path / "lake/sales/orders", SIMPLE)
    table.append([(1, "one")])
    catalog = Database(tmp_path / "catalog.db")
    catalog.point("sales.eu", "orders", table)
    for source in (tmp_path / "lake", catalog.uri):
        old, new = both(source)
        assert assert_same_tree(old.path, new.path) > 20


def test_the_mount_s_state(both):
    old, new = both(DEMO, "memory=1M")
    assert set(old.ls(".icebergfs")) <= set(new.ls(".icebergfs"))
    assert set(old.stats()) <= set(new.stats())
    assert_same_file(old / ".icebergfs/activity", new / ".icebergfs/activity")
    before, after = (m.text(".icebergfs/config").replace(str(m.path), "") for m in (old, new))
    assert set(before.splitlines()) <= set(after.splitlines())


def test_sizes_owners_and_modes(both):
    mounts = both(DEMO, "uid=7,gid=8,umask=027")
    for path in ("rows.csv", "changelog.jsonl", "current/files.tsv", "schemas"):
        old, new = (m.sh(f"ls -dn --full-time {path}; stat -c %s {path}") for m in mounts)
        assert new == old
    assert stat.S_IMODE((mounts[1] / "rows.csv").stat().st_mode) == 0o440


def test_the_list_of_options_is_whole():
    page = (RELEASE / "docs/options.md").read_text().partition("## Options of")[2]
    cells = re.findall(r"^\| (`.+?) \|", page.partition("## Config files")[0], re.MULTILINE)
    documented = set(re.findall(r"`([\w.-]+)", " ".join(cells)))
    tried = {option.partition("=")[0] for option in ",".join(OPTIONS).split(",")}
    assert {"refresh", "clone_fd"} <= documented <= tried


def test_options(make_table):
    table = make_table(SIMPLE)
    table.append([(1, "=1+1")])
    for options in OPTIONS:
        old, new = outcomes("--cat", table, "rows.csv", "-o", options)
        assert (old[0], new) == (0, old), options


@pytest.mark.parametrize(
    ("status", "arguments"),
    [
        (0, ["--ls", DEMO, "snapshots"]),
        (0, ["--cat", "--", DEMO, "schema.txt", "at/main~1/rows.jsonl"]),
        (1, ["--cat", DEMO, "absent", "refs.tsv"]),
        (1, ["--cat", DEMO, "at/1999-01-01/rows.csv"]),
        (1, ["--ls", DEMO / "absent"]),
        (2, ["--cat", DEMO, "rows.csv", "-o", "unknown"]),
        (2, ["--cat", DEMO, "rows.csv", "-o", "threads=0"]),
        (2, [DEMO]),
    ],
)
def test_command_line(status, arguments):
    old, new = outcomes(*arguments)
    assert (old[0], new) == (status, old)


@pytest.mark.parametrize("flag", ["-h", "--help", "-V", "--version"])
def test_flags_that_print(flag):
    (_, old), (status, new) = outcomes(flag)
    assert (status, new.split()[0]) == (0, old.split()[0])
    assert set(re.findall(rb"\s(--?\w+)", old)) <= set(re.findall(rb"\s(--?\w+)", new))
