"""A table is untrusted input: what it may make us open, print or give away."""

import errno
import os
import re

import pytest

from support import Mount, Table, cat, jsonl, refusal, run
from support.mounting import shell
from support.plain_user import become_nobody, open_folder
from support.samples import REGIONAL, SIMPLE, numbered

SECRETS = ["token", "credential", "s3.secret-access-key", "s3.session-token"]


@pytest.fixture
def root():
    if os.geteuid() != 0:
        pytest.skip("only root can share a mount without changing fuse.conf")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda p: p.symlink_to(p)])
def test_only_regular_files_are_opened(table, mount, make):
    last = table.current
    (file,) = last.added
    file.path.unlink()
    make(file.path)
    m = mount(table, timeout=30)
    m.fails(f"current/data/{file.name}", file.name)
    for path in (file.path, last.manifests[0].path, last.list_path):
        if path != file.path:
            path.unlink()
            make(path)
        assert path.name in refusal(table, "rows.csv", timeout=30)


def test_fifo_as_hint_or_metadata_does_not_block(table):
    os.mkfifo(table.path / "metadata/version-hint.text")
    assert jsonl(cat(table, "rows.jsonl", timeout=30)) == table.rows()
    os.mkfifo(table.path / "metadata/v9.metadata.json")
    assert "v9" in refusal(table.path / "metadata/v9.metadata.json", "rows.csv", timeout=30)


@pytest.mark.parametrize("through_link", [False, True])
def test_nothing_under_our_own_mountpoint_is_opened(fuse, table, tmp_path, through_link):
    point = tmp_path / "mnt"
    point.mkdir()
    (table.path / "loop").symlink_to(point)
    named = (table.path / "loop" if through_link else point) / "rows.csv"
    table.append(numbered(0, 1), record={"file_path": str(named)})
    with Mount(table, point, timeout=30) as m:
        m.fails("rows.csv", "mount")
        m.fails("current/data/rows.csv")


def test_mountpoint_inside_the_table_s_folder(fuse, table):
    (table.path / "mnt").mkdir()
    with Mount(table, table.path / "mnt", timeout=30) as m:
        assert m.tsv("health/unreferenced.tsv") == []
        assert m.jsonl("rows.jsonl") == table.rows()


def reach_outside(table, outside, way):
    """Commits a file in `outside` under a recorded path that leads there in some way."""
    file = table.data_file(numbered(7, 9), name=outside / "private.parquet")
    (table.path / "data/link.parquet").symlink_to(file.path)
    (table.path / "data/folder").symlink_to(outside)
    file.record["file_path"] = {
        "named": str(file.path),
        "dots": f"{table.path}/data/../../{outside.name}/{file.name}",
        "link": f"{table.path}/data/link.parquet",
        "linked folder": f"{table.path}/data/folder/{file.name}",
    }[way]
    table.commit([file])
    return os.path.basename(file.location)


@pytest.mark.parametrize("way", ["named", "dots", "link", "linked folder"])
@pytest.mark.parametrize("sharing", ["allow_other", "allow_root"])
def test_shared_mount_stays_inside_its_source(root, table, mount, sharing, way):
    outside = table.path.with_name(f"{table.path.name}-private")
    name = reach_outside(table, outside, way)
    m = mount(table, sharing)
    m.fails("rows.csv", "allow_path", code=errno.EACCES)
    m.fails(f"current/data/{name}", code=errno.EACCES)
    assert m.jsonl("current/parent/rows.jsonl") == table.current.parent.rows()
    assert mount(table, sharing, f"allow_path={outside}").jsonl("rows.jsonl") == table.rows()
    assert jsonl(cat(table, "rows.jsonl")) == table.rows()


def test_shared_mount_hides_outside_files_named_as_metadata(root, table, mount, tmp_path):
    (tmp_path / "private.json").write_text("private")
    logged = {"timestamp-ms": 1, "metadata-file": str(tmp_path / "private.json")}
    table.current.json["manifest-list"] = logged["metadata-file"]
    table.publish(metadata_log=[logged])
    m = mount(table, "allow_other")
    m.fails("current/manifest-list.avro", "allow_path", code=errno.EACCES)
    assert m.sh("cat metadata/private.json; true") == ""


def test_second_user_needs_allow_other(fuse, root):
    with open_folder() as folder:
        table = Table(folder / "table", SIMPLE)
        table.append(numbered(0, 2))
        table.path.chmod(0o700)
        (folder / "mnt").mkdir()
        with Mount(table, folder / "mnt"):
            shell("cat mnt/rows.jsonl", folder, status=1, user=become_nobody())
        with Mount(table, folder / "mnt", "allow_other"):
            text = shell("cat mnt/rows.jsonl", folder, user=become_nobody())
            assert jsonl(text.encode()) == table.rows()


def test_control_characters_never_reach_a_terminal(make_table, mount):
    nasty = "x\x1b[2J\x07\r\x7f\x9b"
    table = make_table(REGIONAL, ["region"], properties={nasty: nasty}, location=f"/gone/{nasty}")
    table.append([(1, nasty)], name=nasty).added[0].path.unlink()
    table.add_column(nasty, "int")
    table.schema["fields"][0]["doc"] = nasty
    table.commit(operation=nasty, summary={nasty: nasty, "engine-name": nasty})
    table.tag(nasty)
    m = mount(table)
    m.fails("rows.csv")
    files = "README commits.log *.t[sx][vt] *.svg current/*.t[sx][vt] current/changes/s*.*"
    # Those that need the missing file fail, and add to the errors.
    shown = m.sh(f"find . ; cat {files}; cat health/{{summary.txt,missing.tsv}} .icebergfs/errors")
    assert shown.count("\\x1b[2J") > 10
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f]", shown + m.log() + refusal(table, "rows.csv"))
    assert m.json("table.json")["properties"] == {nasty: nasty}


def test_secrets_stay_out_of_the_tree_and_the_log(table, mount):
    m = mount(table, *(f"{name}=hunter2" for name in SECRETS))
    assert "token" in m.text(".icebergfs/config")
    assert m.sh("grep -rl hunter2 .", status=1) == ""
    assert "hunter2" not in m.log()
    assert "hunter2" not in run("--ls", table, "-o", "s3.secret-acces-key=hunter2,nonsense").stderr


def test_nothing_is_written_to_the_table(table, mount):
    def state():
        return {p: (p.stat().st_ctime_ns, p.stat().st_size) for p in table.path.parent.rglob("*")}

    before = state()
    mount(table).sh("find . -type f -exec cat {} + >/dev/null && cat expire/2030-01-01/*")
    assert state() == before
