"""What long histories of deletes cost, by counts, and that they stay exact however planned."""

import os
import random

import pytest

from support import Table, cat, jsonl
from support.changes import ordered_changelog, ordered_difference
from support.histories import History
from support.samples import SIMPLE, numbered
from support.text import as_csv, csv
from support.upserts import COLUMNS, stream, upsert

COMMITS, NEW_KEYS, OLD_KEYS = 120, 20, 20
BOUNDS = ("lower_bounds", "upper_bounds")
ADVICE = "raise memory="


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return stream(Table(tmp_path_factory.mktemp("mixed"), COLUMNS), COMMITS, NEW_KEYS, OLD_KEYS)


def replayed(lines):
    rows = {}
    for line in lines:
        if line["_change_type"] == "DELETE":
            assert rows.pop(line["id"]) == line["version"]
        else:
            assert rows.setdefault(line["id"], line["version"]) == line["version"]
    return rows


def data_reads(cost):
    return cost["data_files_scanned"] + cost["data_files_revisited"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("ICEBERGFS_SEEDS", 8))))
def test_random_stream_keeps_its_order_whatever_is_planned_together(tmp_path, mount, seed):
    history = History(tmp_path / "table", seed + seed // 4)  # every fifth is v1
    table = history.stream(30)
    whole, *others = (mount(table, f"memory={size}") for size in ("256M", "400K", "32K"))
    assert whole.jsonl("changelog.jsonl") == ordered_changelog(table)
    for m in others:
        assert m.read("changelog.jsonl") == whole.read("changelog.jsonl")
    assert others[-1].jsonl("rows.jsonl") == table.rows()
    for old, new in (history.pick.sample(list(table.snapshots.values()), 2) for _ in range(5)):
        found = whole.jsonl(f"diff/{old.id}..{new.id}/rows.jsonl")
        assert found == ordered_difference(old, new, new.schema)


def test_new_keys_cost_no_delete_file(make_table, mount):
    m = mount(stream(make_table(COLUMNS), 60, NEW_KEYS))
    cost = m.cost(m.read, "changelog.csv")
    assert (data_reads(cost), cost["delete_files_scanned"]) == (60, 0)
    assert cost["storage_opens"] <= 4 * 60


def test_old_keys_cost_a_few_reads_of_each_file(mixed, mount):
    m = mount(mixed)
    lines = m.jsonl("changelog.jsonl")
    assert len(lines) == COMMITS * NEW_KEYS + 2 * (COMMITS - 1) * OLD_KEYS
    assert replayed(lines) == {row["id"]: row["version"] for row in m.jsonl("rows.jsonl")}
    m = mount(mixed)
    cost = m.cost(m.read, "changelog.jsonl")
    assert data_reads(cost) <= 7 * COMMITS
    assert cost["delete_files_scanned"] <= 2 * COMMITS
    assert cost["manifest_lists_parsed"] == COMMITS
    assert m.errors() == ""


def test_question_on_a_stream_is_its_part_of_the_changelog(mixed, mount):
    lines, m = jsonl(cat(mixed, "changelog.jsonl")), mount(mixed)
    last = COMMITS * NEW_KEYS - 1
    assert m.jsonl(f"where/id={last}/changelog.jsonl") == lines[-1:]
    assert (data_reads(m.stats()), m.stats()["delete_files_scanned"]) == (1, 0)
    assert m.jsonl("where/id=7/changelog.jsonl") == [line for line in lines if line["id"] == 7]
    deletes = [line for line in lines if line["_change_type"] == "DELETE"]
    assert m.jsonl("where/_change_type=DELETE/limit/2000/changelog.jsonl") == deletes[:2000]
    assert [line["id"] for line in m.jsonl("select/id/changelog.jsonl")] == list(range(last + 1))


def test_one_key_s_row_costs_no_delete_file_that_cannot_hold_it(make_table, mount):
    m = mount(stream(make_table(COLUMNS), 20, NEW_KEYS))
    assert m.jsonl("where/id=7/rows.jsonl") == [{"id": 7, "version": 0, "name": "name 7"}]
    assert m.stats()["delete_files_scanned"] == 0


def test_lines_of_many_columns(make_table):
    table = make_table({f"c{n}": ["int", "string"][n % 2] for n in range(700)})
    table.append([[[n + k, f"a,{n}" * k][n % 2] for n in range(700)] for k in range(40)])
    assert jsonl(cat(table, "changelog.jsonl")) == ordered_changelog(table)
    assert csv(cat(table, "rows.csv"))[1:] == as_csv(table.rows())


def test_same_keys_in_every_commit(make_table, mount):
    table = make_table(COLUMNS)
    with table.transaction():
        for _ in range(40):
            upsert(table, range(5))
    m = mount(table)
    assert m.jsonl("changelog.jsonl") == ordered_changelog(table)
    assert m.stats()["delete_files_scanned"] <= 2 * 40


def test_any_offset_of_the_changelog_reads_the_same(make_table, mount):
    """Wide rows make it megabytes long, so that reads resume in the middle of commits."""
    table, pick = make_table(COLUMNS), random.Random(1)
    with table.transaction():
        for version in range(12):
            keys = pick.sample(range(300), 100)
            rows = [(key, version, f"{key:04}" * 1000) for key in keys]
            deletes = table.equality_deletes(["id"], [(key,) for key in keys])
            table.commit([table.data_file(rows), deletes])
    whole = cat(table, "changelog.csv")
    assert cat(table, "changelog.csv", options=["memory=1M"]) == whole
    with (mount(table, "memory=8M") / "changelog.csv").open("rb", buffering=0) as file:
        assert file.seek(0, os.SEEK_END) == len(whole)
        for offset in range(len(whole) - 5000, 0, -1_500_000):
            assert os.pread(file.fileno(), 5000, offset) == whole[offset : offset + 5000]


@pytest.fixture
def base(make_table):
    table = make_table(SIMPLE)
    table.commit([table.data_file(numbered(n * 100, n * 100 + 100)) for n in range(20)])
    return table


def test_one_key_is_looked_for_in_one_file(base, mount):
    base.commit([base.equality_deletes(["id"], [(50,)])])
    base.commit([base.equality_deletes(["id"], [(1950,)])])
    m = mount(base)
    assert m.read("current/changes/rows.csv") == b"_change_type,id,name\nDELETE,1950,name 1950\n"
    assert (m.stats()["data_files_scanned"], m.stats()["delete_files_scanned"]) == (1, 1)


def test_where_bounds_cannot_tell_only_keys_are_read(make_table, mount):
    table = make_table(SIMPLE)
    rows = [[(n * 10 + k, f"{n:04}" * 500) for n in range(200)] for k in range(10)]
    files = table.commit([table.data_file(some) for some in rows]).added
    table.commit([table.equality_deletes(["id"], [(1005,)])])
    m = mount(table)
    cost = m.cost(m.read, "current/changes/rows.csv")
    assert (cost["data_files_scanned"], cost["data_files_revisited"]) == (10, 1)
    assert cost["storage_bytes_read"] < sum(file.path.stat().st_size for file in files) / 3


@pytest.mark.parametrize("key", [None, float("nan")])
def test_bounds_say_nothing_of_null_and_nan(make_table, key):
    table = make_table({"key": "double", "n": "int"})
    table.append([(1.0, 1), (key, 2)])
    table.commit([table.equality_deletes(["key"], [(9.0,), (key,)])])
    assert [row["n"] for row in jsonl(cat(table, "current/changes/rows.jsonl"))] == [2]


def test_pruning_can_be_turned_off_for_bounds_that_lie(base):
    lie = {bound: {1: (-1).to_bytes(8, "little", signed=True)} for bound in BOUNDS}
    base.commit([base.equality_deletes(["id"], [(50,)], record=lie)])
    for options, ids in ((["pruning=off"], [50]), ([], [])):
        found = cat(base, "current/changes/rows.jsonl", options=options)
        assert [row["id"] for row in jsonl(found)] == ids


def test_position_deletes_are_read_once(make_table, mount):
    table, pick, files = make_table(SIMPLE), random.Random(1), []
    with table.transaction():
        for n in range(60):
            old = {file: [pick.randrange(10)] for file in pick.sample(files, min(n, 2))}
            files.append(table.data_file(numbered(n * 10, n * 10 + 10)))
            table.commit([files[-1], *([table.position_deletes(old)] if old else [])])
    m = mount(table)
    assert m.jsonl("changelog.jsonl") == ordered_changelog(table)
    assert m.stats()["delete_files_scanned"] == 59


def test_tail_after_a_commit_costs_that_commit(make_table, mount):
    table = stream(make_table(COLUMNS), 60, 200)
    m = mount(table, "refresh=0.05")
    assert jsonl(m.sh("tail -1 changelog.jsonl").encode())[0]["id"] == 60 * 200 - 1
    last = upsert(table, [5])
    m.sh(f"until [ -e {last.folder} ]; do sleep 0.02; done")
    lines = []
    cost = m.cost(lambda: lines.extend(jsonl(m.sh("tail -2 changelog.jsonl").encode())))
    assert [(line["_change_type"], line["id"]) for line in lines] == [("DELETE", 5), ("INSERT", 5)]
    assert data_reads(cost) <= 20
    assert cost["delete_files_scanned"] <= 3


def test_fault_in_a_later_commit_leaves_the_start_readable(make_table, mount):
    table = stream(make_table(COLUMNS), 10, 2000)
    table.current.list_path.unlink()
    m = mount(table)
    assert len(m.sh("head -3000 changelog.jsonl").splitlines()) == 3000
    m.fails("changelog.jsonl", table.current.list_path.name)


def test_requests_for_later_commits_overlap(s3, lake_table, mount):
    table = lake_table("appends", *(numbered(n, n + 1) for n in range(40)))
    m = mount(table.location, *s3.options)
    s3.latency = 0.02
    at_once = {}

    def note(request, answer):
        kind = request.path.rsplit("/", 1)[1].split("-")[0]
        at_once[kind] = max(at_once.get(kind, 0), s3.at_once)
        return answer(request)

    s3.inject(note, r"\.(avro|parquet)")
    assert m.jsonl("changelog.jsonl") == ordered_changelog(table)
    assert min(at_once[kind] for kind in ("snap", "manifest", "data")) >= 4
    assert len(s3.seen(r"\.(avro|parquet)")) == 3 * 40


def test_rows_whose_keys_outweigh_memory_read_each_delete_file_once(make_table, mount):
    table, pick = make_table({"id": "long", "part": "int"}, ["part"]), random.Random(1)
    with table.transaction():
        for _ in range(10):
            files = []
            for part in range(8):
                keys = pick.sample(range(2000), 200)
                files.append(table.data_file([(key, part) for key in keys]))
                files.append(table.equality_deletes(["id"], [(key,) for key in keys], (part,)))
            table.commit(files)
    m = mount(table, "memory=512K")
    assert m.read("rows.csv") == cat(table, "rows.csv")
    assert m.stats()["delete_files_scanned"] == 9 * 8
    assert data_reads(m.stats()) == 19 * 8


def test_every_info_json_decodes_its_manifest_once(base, mount):
    base.commit([base.position_deletes({file: [0]}) for file in base.current.data_files])
    m = mount(base, "io.manifest.cache-enabled=false")
    names = m.ls("current/files")
    cost = m.cost(lambda: [m.read(f"current/files/{name}/info.json") for name in names])
    assert (len(names), cost["storage_opens"]) == (40, 2)


def test_budget_that_makes_the_walk_repeat_itself_is_named_once(mixed, mount):
    m = mount(mixed, "memory=256K")
    assert m.read("changelog.jsonl") == cat(mixed, "changelog.jsonl")
    assert m.errors().count(ADVICE) == 1


def test_budget_that_cannot_hold_the_manifests_is_named_once(base, mount):
    names = [file.name for file in base.current.data_files]
    for option, count in (("memory=4K", 1), ("memory=4M", 0)):
        m = mount(base, option)
        for name in names:
            (m / "current/data" / name).stat()
        assert m.errors().count(ADVICE) == count


def test_no_advice_where_nothing_is_read_twice(make_table, mount):
    """The manifests in use fill the budget, so their shared schema is evicted again and again."""
    table = make_table(SIMPLE)
    with table.transaction():
        for number in range(60):
            table.append(numbered(number, number + 1))
    m = mount(table, "memory=4K", "threads=1")
    assert len(m.tsv("current/files.tsv")) == m.stats()["manifests_parsed"] == 60
    assert ADVICE not in m.errors()
