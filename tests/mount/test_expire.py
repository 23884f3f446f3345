"""expire/TIME/: a dry run of the specification's retention."""

import pytest

from support import cat, refusal, tsv
from support.samples import SIMPLE, numbered

LATER = "2030-01-01"


@pytest.fixture
def table(make_table):
    """Five commits, each of which replaces the one file."""
    table = make_table(SIMPLE)
    for number in range(5):
        old = table.current.data_files if table.current else []
        table.commit(table.data_files(numbered(number, number + 1)), remove=old)
    return table


def commit(table, index):
    return list(table.snapshots.values())[index]


def expired(table, time=LATER):
    """By their places in the history."""
    rows = tsv(cat(table, f"expire/{time}/snapshots.tsv"))
    return [list(table.snapshots).index(int(row["snapshot_id"])) for row in rows]


def files(source):
    return {row["path"]: row for row in tsv(cat(source, f"expire/{LATER}/files.tsv"))}


def test_only_what_is_older_than_the_time_expires(table):
    assert expired(table, "2020-01-01") == []
    assert expired(table, commit(table, 2).time) == [0, 1]
    assert expired(table) == [0, 1, 2, 3]


def test_tag_keeps_its_snapshot_whatever_its_age(table):
    table.tag("kept", commit(table, 1), max_ref_age_ms=1)
    assert expired(table) == [0, 2, 3]


def test_least_number_to_keep_comes_from_the_branch_then_the_table(table):
    table.metadata["properties"]["history.expire.min-snapshots-to-keep"] = "2"
    table.branch("dev", commit(table, 1), min_snapshots_to_keep=1)
    assert expired(table) == [0, 2]


def test_least_number_that_is_no_number_is_refused(table):
    table.publish(properties={"history.expire.min-snapshots-to-keep": "many"})
    assert "min-snapshots-to-keep is not a number" in refusal(table, f"expire/{LATER}/files.tsv")


def test_summary_warns_where_an_engine_would_keep_more(table):
    assert b"Careful" not in cat(table, f"expire/{LATER}/summary.txt")
    table.metadata["properties"]["gc.enabled"] = "false"
    table.branch("dev", max_snapshot_age_ms=1)
    text = cat(table, f"expire/{LATER}/summary.txt")
    assert b"Careful: a branch has a max-snapshot-age-ms" in text
    assert b"Careful: gc.enabled is off" in text
    assert int(cat(table, "stored/count.txt")) > 0


def test_rolled_back_commits_expire(table):
    table.rollback(commit(table, 2))
    assert expired(table) == [0, 1, 3, 4]


def test_files_have_their_kind_real_place_and_real_size(make_table):
    table = make_table(SIMPLE, location="/gone/t")
    first = table.append(numbered(0, 3), record={"file_size_in_bytes": 1})
    (data,) = first.added
    deletes = [table.position_deletes({data: [0]}), table.equality_deletes(["id"], [(1,)])]
    second = table.commit(deletes)
    table.commit(remove=[data, *deletes])
    kinds = {data.path: "data", deletes[0].path: "position_deletes"}
    kinds |= {deletes[1].path: "equality_deletes"}
    kinds |= {manifest.path: "manifest" for manifest in second.manifests}
    kinds |= {snapshot.list_path: "manifest_list" for snapshot in (first, second)}
    assert [list(row.values())[:4] for _, row in sorted(files(table).items())] == sorted(
        ([kind, str(p), str(p.stat().st_size), table.location_of(p)] for p, kind in kinds.items()),
        key=lambda row: row[1],
    )
    assert cat(table, f"expire/{LATER}/summary.txt")


def test_statistics_go_unless_a_retained_snapshot_shares_them(table):
    paths = [table.path / f"metadata/{name}.stats" for name in ("old", "shared")]
    for path in paths:
        path.write_bytes(b"stats")
    table.publish(
        statistics=[
            {"snapshot-id": commit(table, index).id, "statistics-path": str(paths[which])}
            for index, which in ((0, 0), (1, 1), (4, 1))
        ]
    )
    assert [path for path, row in files(table).items() if row["kind"] == "statistics"] == [
        str(paths[0])
    ]


@pytest.mark.parametrize("spelling", ["{}/data/{}", "file:{}//data/{}", "{}/alias/{}"])
def test_file_added_again_under_any_spelling_stays(table, spelling):
    (table.path / "alias").symlink_to("data")
    (file,) = commit(table, 0).added
    assert str(file.path) in files(table)
    table.add_file(file.path, 1, record={"file_path": spelling.format(table.path, file.name)})
    assert str(file.path) not in files(table)


def test_puffin_file_stays_while_one_of_its_vectors_lives(make_table):
    table = make_table(SIMPLE, version=3)
    a, b = (table.append(numbered(0, 3)).added[0] for _ in range(2))
    vectors = table.commit(table.deletion_vectors({a: [0], b: [1]})).added
    table.commit(remove=[a, vectors[0]])
    assert str(a.path) in files(table)
    assert str(vectors[0].path) not in files(table)


def test_each_manifest_is_parsed_once(table, mount):
    m = mount(table)
    m.sh(f"cat expire/{LATER}/* expire/2029-01-01/*")
    assert (m.stats()["manifest_lists_parsed"], m.stats()["manifests_parsed"]) == (5, 9)
