"""Recorded paths: moved tables, remap=, and the spellings of one file."""

import json
import shutil
import socket

import pytest

from support import cat, jsonl, ls, refusal, tsv
from support.samples import REGIONAL, SIMPLE, numbered


@pytest.fixture
def offline():
    """An environment that leads any request to a socket of ours, which must stay unused."""
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        url = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        names = ("AWS_ENDPOINT_URL", "http_proxy", "https_proxy", "all_proxy")
        yield dict.fromkeys(names, url) | {"no_proxy": "", "NO_PROXY": ""}
        decoy.setblocking(False)
        with pytest.raises(BlockingIOError):
            decoy.accept()


def rows(source, *options, **settings):
    return jsonl(cat(source, "rows.jsonl", options=options, **settings))


def is_moved(source):
    return json.loads(cat(source, "table.json"))["moved"]


@pytest.mark.parametrize(
    "location", ["/gone/t", "file:///gone/t", "s3://b/t", "gs://b/t", "hdfs://nn:8020/t", "lake/t"]
)
def test_moved_table_is_read_under_its_new_root(make_table, offline, location):
    table = make_table(SIMPLE, location=location)
    (file,) = table.append(numbered(0, 3)).added
    table.commit([table.position_deletes({file: [1]})])
    assert rows(table, env=offline) == table.rows()
    described = json.loads(cat(table, "table.json", env=offline))
    assert (described["location"], described["moved"]) == (location, True)
    assert described["found_at"].endswith(str(table.path))
    assert tsv(cat(table, "current/files.tsv", env=offline))[0]["file_path"] == file.location


def test_copy_never_reads_the_original(make_table, tmp_path):
    table = make_table(SIMPLE)
    (file,) = table.append(numbered(0, 3)).added
    copy = shutil.copytree(table, tmp_path / "copy")
    (copy / "data" / file.name).unlink()
    assert file.name in refusal(copy, "rows.jsonl")


@pytest.mark.parametrize(
    ("in_paths", "in_metadata"),
    [
        ("lake/t", "./lake/t"),
        ("./lake/t", "lake/t"),
        ("gs://b/lake/t", "lake/t"),
        ("s3a://b/t", "s3://b/t"),
        ("s3n://b/t", "s3a://b/t/"),
        ("file:/gone/t", "/gone/t"),
    ],
)
def test_paths_that_do_not_start_with_the_location(make_table, offline, in_paths, in_metadata):
    table = make_table(SIMPLE, location=in_paths)
    table.append(numbered(0, 3))
    table.publish(location=in_metadata)
    assert rows(table, env=offline) == table.rows()


@pytest.mark.parametrize("form", ["{}", "{}/", "file:{}", "file://{}"])
def test_spellings_of_the_same_folder_are_no_move(make_table, form):
    table = make_table(SIMPLE)
    table.append(numbered(0, 3))
    table.publish(location=form.format(table.path))
    assert not is_moved(table)
    assert "pinned.metadata.json" in ls(table, "current")


def test_metadata_file_in_another_folder_is_no_move(make_table, tmp_path):
    table = make_table(SIMPLE)
    table.append(numbered(0, 3))
    copy = shutil.copy(table.metadata_files[-1], tmp_path / "saved.json")
    assert not is_moved(copy)
    assert rows(copy) == table.rows()


def test_moved_table_has_no_pinned_metadata_and_says_so(make_table):
    table = make_table(SIMPLE, location="/gone/t")
    table.append(numbered(0, 3))
    assert "pinned.metadata.json" not in ls(table, "current")
    assert b"pinned.metadata.json" in cat(table, "current/summary.txt")


@pytest.mark.parametrize("location", [None, "/gone/t"])
@pytest.mark.parametrize(
    "name", ["k=a%2Fb/x+y %41.parquet", "../beside", "no-extension", "is.orc", "a?b#c.parquet"]
)
def test_paths_are_literal_and_extensions_mean_nothing(make_table, location, name):
    table = make_table(SIMPLE, location=location)
    table.append(numbered(0, 3), name=name)
    assert rows(table) == table.rows()


@pytest.mark.parametrize("location", [None, "/gone/t"])
def test_data_file_outside_the_table(make_table, tmp_path, location):
    table = make_table(SIMPLE, location=location)
    table.append(numbered(0, 3), name=tmp_path / "elsewhere/x.parquet")
    assert rows(table) == table.rows()


def test_sibling_folder_with_the_location_as_a_prefix_is_not_moved(make_table, tmp_path):
    table = make_table(SIMPLE, location=str(tmp_path / "old"))
    table.append(numbered(0, 3), name=tmp_path / "older/x.parquet")
    assert rows(table) == table.rows()


def test_base_name_repeated_across_partitions(make_table, mount):
    table = make_table(REGIONAL, ["region"])
    files = [table.data_file([(1, r)], name=f"region={r}/0.parquet") for r in ("east", "west")]
    table.commit(files)
    m = mount(table)
    listed = {e["file_path"]: m.read(f"current/{e['path']}") for e in m.tsv("current/files.tsv")}
    assert listed == {file.location: file.path.read_bytes() for file in files}


@pytest.mark.parametrize("old", ["s3://b/x", "s3a://b/x/", "gs://b/x"])
def test_remap(make_table, tmp_path, offline, old):
    table = make_table(SIMPLE)
    recorded = {"file_path": f"{old.replace('s3a', 's3n').rstrip('/')}/f.parquet"}
    table.append(numbered(0, 3), name=tmp_path / "k=v/f.parquet", record=recorded)
    assert "f.parquet" in refusal(table, "rows.jsonl", env=offline)
    option = f"remap={old}={tmp_path}/k=v"
    assert rows(table, "remap=/other=/one", option, env=offline) == table.rows()
    assert "pinned.metadata.json" not in ls(table, "current", options=[option], env=offline)


def test_remap_with_an_escaped_equals_sign(make_table, tmp_path):
    table = make_table(SIMPLE)
    recorded = {"file_path": "/gone/k=v/f.parquet"}
    table.append(numbered(0, 3), name=tmp_path / "new/f.parquet", record=recorded)
    assert rows(table, rf"remap=/gone/k\=v={tmp_path}/new") == table.rows()
