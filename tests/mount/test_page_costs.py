"""What a question unpacks, decodes and fetches inside one data file."""

import functools
import io
import random
import re

import pytest

from support import list_of

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
arrow_orc = pytest.importorskip("pyarrow.orc")

ROWS, GROUP, PAGE = 40_000, 10_000, 1_000
PAGES, GROUPS = ROWS // PAGE, ROWS // GROUP
COLUMNS = {"id": "long", "key": "long", "kind": "string", "tags": list_of("long"), "blob": "binary"}
ROW = 23_456
MIB = 1 << 20


@functools.cache
def data(blob_bytes=4):
    """`id` ascends, `key` is even and shuffled, and `kind` is "odd" in one row."""
    rng = random.Random(1)
    kinds = ["a", "z"] * (ROWS // 2)
    kinds[ROW] = "odd"
    columns = [
        range(ROWS),
        rng.sample(range(0, 2 * ROWS, 2), ROWS),
        kinds,
        [[n] * (n % 3) for n in range(ROWS)],
        [rng.randbytes(blob_bytes) for _ in range(ROWS)],
    ]
    return pa.table([*map(pa.array, columns)], [*COLUMNS])


KEY = data()["key"][ROW].as_py()


def parquet(rows, **settings):
    usual = {"row_group_size": GROUP, "max_rows_per_page": PAGE, "use_dictionary": ["kind"]}
    pq.write_table(rows, out := io.BytesIO(), **usual | {"write_page_index": True} | settings)
    return "rows.parquet", out.getvalue()


def orc(rows, **settings):
    usual = {"row_index_stride": PAGE, "dictionary_key_size_threshold": 0.5, "batch_size": GROUP}
    arrow_orc.write_table(rows, out := io.BytesIO(), **usual | {"stripe_size": 1024} | settings)
    return "rows.orc", out.getvalue()


def holding(table, name, content):
    (table.path / "data" / name).write_bytes(content)
    table.add_file(table.path / "data" / name, ROWS)
    return table


@pytest.fixture
def ask(make_table, mount):
    """ask(file, question, ids) checks the answer, and gives what it cost."""

    def cost(file, question, ids, *options):
        mounted = mount(holding(make_table(COLUMNS), *file), *options)
        if isinstance(ids, int):
            assert int(mounted.read(f"{question}/count.txt")) == ids
        else:
            rows = mounted.jsonl(f"{question}/rows.jsonl")
            assert [row["id"] for row in rows] == [*ids]
            assert all(
                row["tags"] == [row["id"]] * (row["id"] % 3) for row in rows if "tags" in row
            )
        return mounted.stats()

    return cost


@pytest.mark.parametrize("write", [parquet, orc])
def test_statistics_prune_row_groups_and_stripes(ask, write):
    cost = ask(write(data()), f"where/id={ROWS}", [])
    assert (cost["parts_pruned"], cost["rows_decoded"]) == (GROUPS, 0)
    assert ask(write(data()), f"where/id={ROW}", [ROW])["parts_pruned"] == GROUPS - 1


@pytest.mark.parametrize("write", [parquet, orc])
def test_dictionaries_prune(ask, write):
    assert ask(write(data()), "where/kind=odd", [ROW])["parts_pruned"] == GROUPS - 1
    cost = ask(write(data()), "where/kind like '%x%'", [])
    assert (cost["parts_pruned"], cost["rows_decoded"]) == (GROUPS, 0)


def test_a_dictionary_that_was_given_up_does_not_prune(ask):
    file = parquet(data(), use_dictionary=True, dictionary_pagesize_limit=100)
    assert ask(file, f"where/key={KEY}", [ROW])["parts_pruned"] == 0


@pytest.mark.parametrize(
    "file",
    [
        lambda: parquet(data(), bloom_filter_options={"key": {"ndv": GROUP, "fpp": 1e-4}}),
        lambda: orc(data(), bloom_filter_columns=[2], bloom_filter_fpp=1e-4),
    ],
)
def test_bloom_filters_prune(ask, file):
    assert ask(file(), f"where/key={KEY},{KEY + 1}", [ROW])["parts_pruned"] == GROUPS - 1
    assert ask(file(), f"where/key={KEY + 1}", [])["rows_decoded"] == 0


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_the_page_index_leaves_one_page_of_each_column(ask, version):
    cost = ask(parquet(data(), data_page_version=version), f"where/id={ROW}", [ROW])
    assert cost["pages_unpacked"] <= len(COLUMNS) + 2  # and id's again, and a dictionary
    assert cost["rows_decoded"] <= PAGE + 1


def test_page_headers_serve_without_a_page_index(ask):
    file = parquet(data(), write_page_index=False)
    cost = ask(file, f"where/id={ROW}/select/id,key,blob", [ROW])
    assert cost["pages_unpacked"] <= 4
    assert cost["rows_decoded"] <= PAGE + 1


def test_the_row_index_leaves_one_row_group(ask):
    assert ask(orc(data()), f"where/id={ROW}", [ROW])["rows_decoded"] <= 2 * PAGE


@pytest.mark.parametrize("has_index", [True, False])
def test_other_columns_are_unpacked_only_where_there_is_a_match(ask, has_index):
    file = parquet(data(), write_statistics=False, write_page_index=has_index)
    cost = ask(file, f"where/key={KEY}/select/id,blob", [ROW])
    assert PAGES <= cost["pages_unpacked"] <= PAGES + 3


def test_a_predicate_is_tested_once_for_each_entry(ask):
    assert ask(parquet(data()), "where/kind like '%a%'", ROWS // 2 - 1)["values_tested"] < 100


@pytest.mark.parametrize("write", [parquet, orc])
def test_a_count_reads_no_values_where_statistics_decide(ask, write):
    assert ask(write(data()), f"where/id>={GROUP}", ROWS - GROUP)["values_tested"] == 0


def test_a_count_reads_only_the_filter_s_column(ask):
    assert ask(parquet(data()), f"where/key<{ROWS}", ROWS // 2)["pages_unpacked"] == PAGES
    assert ask(parquet(data()), "where/id>=0", ROWS)["pages_unpacked"] == 0


@pytest.mark.parametrize("write", [parquet, orc])
def test_a_position_is_gone_to(ask, write):
    assert ask(write(data()), f"where/_pos={ROW}", [ROW])["rows_decoded"] <= 2 * PAGE


@pytest.mark.parametrize("write", [parquet, orc])
def test_pruning_off_reads_everything(ask, write):
    cost = ask(write(data()), f"where/id={ROW}", [ROW], "pruning=off")
    assert (cost["parts_pruned"], cost["rows_decoded"]) == (0, ROWS)


def test_a_diff_reads_only_the_pages_of_deleted_rows(make_table, mount):
    table = holding(make_table(COLUMNS), *parquet(data()))
    table.commit([table.position_deletes({table.current.added[0]: [7, ROW]})])
    mounted = mount(table)
    assert [row["id"] for row in mounted.jsonl("current/changes/rows.jsonl")] == [7, ROW]
    assert mounted.stats()["pages_unpacked"] <= 2 * 2 * (len(COLUMNS) + 1) + 4


def bytes_asked(requests):
    """Of the data file, less its tail."""
    ranges = (re.fullmatch(r"bytes=(\d+)-(\d+)", r.headers["range"]) for r in requests)
    return sum(int(found[2]) - int(found[1]) + 1 for found in ranges if found)


@pytest.mark.parametrize("write", [parquet, orc])
@pytest.mark.parametrize(("text", "requests"), [(f"id={ROW}", 14), (f"key={KEY}", 26)])
def test_only_what_is_needed_is_fetched(s3, lake_table, mount, write, text, requests):
    name, content = write(data(500))
    table = holding(lake_table("t", columns=COLUMNS), name, content)
    mounted = mount(table.location, *s3.options)
    assert [row["id"] for row in mounted.jsonl(f"where/{text}/rows.jsonl")] == [ROW]
    asked = [request for request in s3.requests if request.path.endswith(name)]
    assert len(asked) <= requests
    assert bytes_asked(asked) < 2 * MIB < len(content) / 9
