"""The fixed files and folders of a table and of a snapshot."""

import errno
import json
import os
import stat

import pytest

from support import list_of, map_of, required, struct
from support.samples import REGIONAL, SIMPLE, numbered
from support.schema import described
from support.text import iso

TABLE = """.icebergfs README at branches changelog.csv changelog.jsonl changelog.tsv
    columns.tsv commits.log count.txt current diff expire graph.txt head.txt
    health history.tsv key limit log metadata query.sql refs.tsv rows.csv rows.jsonl
    rows.parquet rows.tsv schema.json schema.txt schemas select snapshots
    snapshots.tsv stored table.json tags timeline.svg trend.svg trend.tsv where"""
SNAPSHOT = """changes columns.tsv count.txt data deletes files files.tsv head.txt limit
    manifest-list.avro manifests manifests.tsv parent partitions partitions.tsv
    pinned.metadata.json query.sql rows.csv rows.jsonl rows.parquet rows.tsv
    schema.json schema.txt select snapshot.json summary.txt where"""
HEADERS = {
    "snapshots.tsv": """committed_at snapshot_id parent_id operation added_records deleted_records
        total_records added_data_files deleted_data_files total_data_files total_delete_files
        total_files_size sequence_number schema_id engine""",
    "history.tsv": """made_current_at snapshot_id parent_id operation added_records deleted_records
        total_records is_current_ancestor event total_delete_files total_position_deletes
        total_equality_deletes schema_id""",
    "refs.tsv": """name type snapshot_id committed_at max_reference_age_in_ms min_snapshots_to_keep
        max_snapshot_age_in_ms""",
    "current/files.tsv": """path content file_format partition record_count file_size_in_bytes
        added_snapshot_id sequence_number file_path""",
    "current/changes/files.tsv": """change path content file_format partition record_count
        file_size_in_bytes added_snapshot_id sequence_number file_path""",
    "current/partitions.tsv": """partition spec_id record_count file_count
        total_data_file_size_in_bytes position_delete_record_count position_delete_file_count
        equality_delete_record_count equality_delete_file_count""",
    "current/manifests.tsv": """path content length partition_spec_id added_snapshot_id
        sequence_number min_sequence_number added_files_count existing_files_count
        deleted_files_count added_rows_count existing_rows_count deleted_rows_count
        manifest_path""",
    "health/storage.tsv": "kind name snapshot_id committed_at reachable_bytes exclusive_bytes",
    "health/missing.tsv": "kind file_path snapshot_id",
    "health/unreferenced.tsv": "path size_in_bytes modified_at",
    "expire/2027-01-01/files.tsv": "kind path size_in_bytes file_path",
    ".icebergfs/activity": "path doing bytes seconds",
}


@pytest.fixture
def table(make_table):
    table = make_table(REGIONAL, ["region"], properties={"owner": "sales"})
    first = table.append([(1, "east"), (2, "east"), (3, "west")])
    table.tag("start", max_ref_age_ms=5)
    table.commit([table.position_deletes({first.added[0]: [1]})], summary={"engine-name": "spark"})
    return table


def walk(folder):
    for parent, folders, files in os.walk(folder):
        yield from (os.path.join(parent, name) for name in folders + files)


def test_folders_hold_the_documented_names(table, mount):
    m = mount(table)
    assert m.ls() == TABLE.split()
    assert m.ls("current") == SNAPSHOT.split()
    assert m.ls("snapshots") == [snapshot.name for snapshot in table.snapshots.values()]
    assert m.ls(".icebergfs") == ["activity", "config", "errors", "stats"]
    assert m.ls("health") == ["missing.tsv", "storage.tsv", "summary.txt", "unreferenced.tsv"]
    assert m.ls("expire/2027-01-01") == ["files.tsv", "snapshots.tsv", "summary.txt"]
    assert m.ls("at") == m.ls("diff") == m.ls("expire") == ["README"]
    assert "parent" not in m.ls("tags/start")


def test_tsv_headers(table, mount):
    m = mount(table)
    for path, columns in HEADERS.items():
        assert m.text(path).split("\n")[0].split("\t")[: len(columns.split())] == columns.split()


def test_everything_listed_works_and_has_its_true_size(table, mount):
    m = mount(table)
    paths = [path for path in walk(m) if ".icebergfs" not in path]
    assert len(paths) > 100
    for path in paths:
        status = os.stat(path)
        assert not status.st_mode & 0o222
        if stat.S_ISREG(status.st_mode):
            assert status.st_size == len(m.read(path)), path
    assert m.errors() == ""


def test_directory_entries_agree_with_lstat(table, mount):
    m = mount(table)
    for folder in (".", "current", "current/data", "current/files", "snapshots", "branches"):
        for entry in os.scandir(m / folder):
            status = os.lstat(entry.path)
            assert entry.is_symlink() == stat.S_ISLNK(status.st_mode)
            assert entry.is_dir(follow_symlinks=False) == stat.S_ISDIR(status.st_mode)
            assert entry.inode() == status.st_ino, entry.path


def test_two_mounts_give_the_same_bytes_and_times(table, mount):
    def everything(m):
        files = (p for p in walk(m) if ".icebergfs" not in p and os.path.isfile(p))
        return {os.path.relpath(p, m): (m.read(p), os.stat(p).st_mtime_ns) for p in files}

    assert everything(mount(table)) == everything(mount(table, "threads=1"))


def test_links(table, mount):
    m, last = mount(table), table.current
    assert m.link("current") == last.folder
    assert m.link("branches/main") == f"../{last.folder}"
    assert m.link("tags/start") == f"../{last.parent.folder}"
    assert m.link(f"snapshots/{last.id}") == last.name
    assert m.link("current/parent") == f"../{last.parent.name}"
    assert (m / "current").stat().st_mtime_ns == last.json["timestamp-ms"] * 10**6


def test_generated_files_take_no_blocks(table, mount):
    m = mount(table)
    for path in ("rows.csv", "README", "current/files.tsv"):
        assert (m / path).stat().st_blocks == 0
    assert (m / "current/data" / table.current.data_files[0].name).stat().st_blocks > 0


@pytest.mark.parametrize(
    "change",
    [
        lambda m: os.open(m / "rows.csv", os.O_WRONLY),
        lambda m: (m / "new").touch(),
        lambda m: (m / "current/new").mkdir(),
        lambda m: (m / "README").unlink(),
        lambda m: (m / "README").rename(m / "new"),
        lambda m: (m / "README").chmod(0o666),
        lambda m: (m / "tags/new").symlink_to("x"),
        lambda m: os.truncate(m / "current/manifest-list.avro", 0),
    ],
)
def test_every_write_is_erofs(table, mount, change):
    with pytest.raises(OSError, match=os.strerror(errno.EROFS)):
        change(mount(table))


def test_table_json(table, mount):
    expected = {
        "table_uuid": table.metadata["table-uuid"],
        "format_version": 2,
        "location": table.location,
        "moved": False,
        "warnings": [],
        "last_updated_at": table.current.time,
        "current_snapshot_id": str(table.current.id),
        "current_schema_id": 0,
        "default_spec_id": 0,
        "default_sort_order_id": 0,
        "properties": {"owner": "sales"},
        "partition_specs": table.metadata["partition-specs"],
        "sort_orders": table.metadata["sort-orders"],
    }
    found = mount(table).json("table.json")
    assert {key: found[key] for key in expected} == expected


def test_snapshot_json_gives_ids_as_strings(table, mount):
    last = table.current
    ids = {"snapshot-id": str(last.id), "parent-snapshot-id": str(last.parent.id)}
    assert mount(table).json("current/snapshot.json") == last.json | ids


def test_snapshots_tsv(table, mount):
    first, last = mount(table).tsv("snapshots.tsv")
    size = table.current.parent.json["summary"]["total-files-size"]
    made = [table.current.parent.time, str(table.current.parent.id), "", "append"]
    assert list(first.values())[:15] == [*made, "3", "", "3", "2", "", "2", "0", size, "1", "0", ""]
    assert (last["parent_id"], last["total_delete_files"]) == (first["snapshot_id"], "1")
    assert "spark" in last["engine"]


def test_snapshots_tsv_is_oldest_first_whatever_the_metadata_s_order(table, mount):
    table.publish(snapshots=table.metadata["snapshots"][::-1])
    listed = [row["snapshot_id"] for row in mount(table).tsv("snapshots.tsv")]
    assert listed == list(map(str, table.snapshots))


def test_refs_tsv(table, mount):
    table.branch("dev", min_snapshots_to_keep=2, max_snapshot_age_ms=7)
    last, first = table.current, table.current.parent
    assert sorted(list(ref.values())[:7] for ref in mount(table).tsv("refs.tsv")) == [
        ["dev", "branch", str(last.id), last.time, "", "2", "7"],
        ["main", "branch", str(last.id), last.time, "", "", ""],
        ["start", "tag", str(first.id), first.time, "5", "", ""],
    ]


def test_history_tells_commits_from_rollbacks_and_switches(make_table, mount):
    table = make_table(SIMPLE)
    a, b = (table.append(numbered(n, n + 1)) for n in range(2))
    table.rollback(a)
    c = table.append(numbered(2, 3))
    table.rollback(b)
    history = mount(table).tsv("history.tsv")
    assert [(int(h["snapshot_id"]), h["event"], h["is_current_ancestor"]) for h in history] == [
        (a.id, "commit", "true"),
        (b.id, "commit", "true"),
        (a.id, "rollback", "true"),
        (c.id, "commit", "false"),
        (b.id, "switch", "true"),
    ]
    logged = [iso(entry["timestamp-ms"]) for entry in table.metadata["snapshot-log"]]
    assert [h["made_current_at"] for h in history] == logged


def test_fast_forward_is_a_switch_and_its_undoing_a_rollback(make_table, mount):
    table = make_table(SIMPLE)
    table.branch("dev", table.commit())
    passed, _, head = (table.commit(branch="dev") for _ in range(3))
    table.rollback(head)
    table.rollback(passed)
    assert [h["event"] for h in mount(table).tsv("history.tsv")] == ["commit", "switch", "rollback"]


def test_engine_and_identifier_fields_are_shown(make_table, mount):
    table = make_table(SIMPLE)
    table.schema["identifier-field-ids"] = [1]
    table.commit(summary={"engine-name": "spark", "engine-version": "3.5.1"})
    m = mount(table)
    assert m.tsv("snapshots.tsv")[0]["engine"] == "spark 3.5.1"
    marked = [line for line in m.text("schema.txt").splitlines() if "identifies the row" in line]
    assert [line.split()[1] for line in marked] == ["id"]
    assert m.json("current/pinned.metadata.json")["schemas"] == [table.schema]


def test_metadata_folder_has_the_logged_files_that_exist(table, mount):
    table.metadata_files[0].unlink()
    m = mount(table)
    assert m.ls("metadata") == [path.name for path in table.metadata_files[1:]]
    for path in table.metadata_files[1:]:
        assert m.read(f"metadata/{path.name}") == path.read_bytes()
    assert m.read("current/manifest-list.avro") == table.current.list_path.read_bytes()


def test_only_the_table_shows_a_later_schema(table, mount):
    table.alter_column("id", name="number")
    m = mount(table)
    old, new = table.metadata["schemas"]
    assert m.ls("schemas") == ["0.json", "1.json"]
    assert m.json("schema.json") == m.json("schemas/1.json") == new
    assert m.json("current/schema.json") == m.json("schemas/0.json") == old
    assert m.csv("rows.csv")[0] == ["number", "region"]
    assert m.csv("current/rows.csv")[0] == m.csv("branches/main/rows.csv")[0] == ["id", "region"]


def test_schema_txt_names_every_field(make_table, mount):
    columns = {
        "price": described("decimal(9, 2)", doc="in euros"),
        "lines": list_of(struct(sku=required("uuid"))),
        "labels": map_of("string", "timestamptz"),
    }
    text = mount(make_table(columns)).text("schema.txt")
    for word in ("price", "decimal(9", "in euros", "lines", "sku", "uuid", "labels", "timestamptz"):
        assert word in text


def test_file_folder(table, mount):
    m, last = mount(table), table.current
    (east, west), (deletes,) = last.data_files, last.delete_files
    assert m.ls("current/files") == sorted([east.name, west.name, deletes.name])
    for file, folder in ((east, "data"), (deletes, "deletes")):
        place = f"current/files/{file.name}"
        assert m.ls(place) == ["info.json", "raw", "rows.csv", "rows.jsonl"]
        assert (m / place / "raw").resolve() == m / last.folder / folder / file.name
        assert m.read(f"{place}/raw") == file.path.read_bytes()
    info = m.json(f"current/files/{east.name}/info.json")
    added_by = {"snapshot_id": str(last.parent.id), "committed_at": last.parent.time}
    assert info["added_by"] == added_by | {"operation": "append"}
    assert info["partition"] == {"region": "east"}
    assert info["delete_files"] == [f"deletes/{deletes.name}"]
    assert m.json(f"current/files/{west.name}/info.json")["delete_files"] == []


def test_summary_warns_where_raw_files_mislead(table, mount):
    table.alter_column("id", name="number")
    table.commit()
    m = mount(table)
    assert str(table.current.id) in m.text("current/summary.txt")
    assert "renam" in m.text("current/summary.txt")
    assert "renam" not in m.text("tags/start/summary.txt")


def test_pinned_metadata_holds_one_snapshot(table, mount):
    first = table.current.parent
    table.add_column("more", "int")
    pinned = json.loads(mount(table).read("tags/start/pinned.metadata.json"))
    assert pinned["snapshots"] == [first.json]
    assert pinned["refs"] == {"main": {"snapshot-id": first.id, "type": "branch"}}
    assert (pinned["current-snapshot-id"], pinned["current-schema-id"]) == (first.id, 0)
    specs = {spec["spec-id"]: spec["fields"] for spec in pinned["partition-specs"]}
    assert specs[pinned["default-spec-id"]] == []
    assert specs[0] == table.spec["fields"]
    assert pinned["default-sort-order-id"] == 0
