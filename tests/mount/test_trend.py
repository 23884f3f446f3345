"""trend.tsv and trend.svg. $ICEBERGFS_SEEDS asks for more random histories."""

import math
import os
import random
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from support import cat, tsv
from support.changes import ancestry
from support.filters import Filters, comparable
from support.histories import History


def figures_of(name, kind, values):
    present = [comparable(kind, value) for value in values if value is not None]
    ordered = sorted(value for value in present if value == value)
    found = {"nulls": len(values) - len(present)}
    found |= {"min": ordered[0] if ordered else None, "max": ordered[-1] if ordered else None}
    if kind != "string":
        total = math.fsum(present) if kind in ("float", "double") else sum(present)
        found["sum"] = None if not present else total if total == total else "NaN"
    return {f"{name}_{figure}": value for figure, value in found.items()}


def parsed(line, kinds):
    def value(key, text):
        name, _, figure = key.rpartition("_")
        if figure == "nulls":
            return int(text)
        if kinds[name] == "string":
            return text.encode()
        return None if not text else text if text == "NaN" else Fraction(text)

    return {key: value(key, text) for key, text in list(line.items())[4:]}


def check_trend(lines, commits, schema, keep):
    kinds = {field["name"]: field["type"] for field in schema["fields"]}
    assert [line["snapshot_id"] for line in lines] == [str(commit.id) for commit in commits]
    for line, commit in zip(lines, commits, strict=True):
        rows, expected = keep(commit.rows(schema)), {}
        for name, kind in kinds.items():
            own = figures_of(name, kind, [row[name] for row in rows])
            expected |= {k: b"" if v is None and kind == "string" else v for k, v in own.items()}
        assert (int(line["rows"]), parsed(line, kinds)) == (len(rows), expected)
        assert line["operation"] == commit.json["summary"]["operation"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("ICEBERGFS_SEEDS", 15))))
def test_each_line_has_the_figures_of_its_snapshot(tmp_path, mount, seed):
    history = History(tmp_path / "table", seed)
    table, pick = history.grow(20), history.pick
    if table.version > 1 and seed % 2:
        history.stream(10)
    m = mount(table, pick.choice(["threads=1", "threads=4", "memory=32K"]))
    commits = list(ancestry(table, table.current))[::-1]
    check_trend(m.tsv("select/*/trend.tsv"), commits, table.schema, list)
    assert [line["rows"] for line in m.tsv("trend.tsv")] == [str(len(c.rows())) for c in commits]
    for _ in range(4):
        other, last = pick.sample(list(table.snapshots.values()), 2)
        left_out = set(ancestry(table, other))
        commits = [commit for commit in ancestry(table, last) if commit not in left_out][::-1]
        made = Filters(pick, last.schema, last.rows()).make()
        lines = m.tsv(f"log/{other.id}..{last.id}/where/{made.text}/select/*/trend.tsv")
        check_trend(lines, commits, last.schema, made.keep)


def test_a_file_that_is_listed_twice_counts_twice(make_table):
    table = make_table({"n": "int"}, version=1)
    first = table.append([(1,), (2,)])
    table.append([(9,)])
    table.commit(first.added)
    table.commit(remove=first.added)
    assert [line["n_sum"] for line in tsv(cat(table, "select/n/trend.tsv"))] == [
        "3",
        "12",
        "15",
        "9",
    ]
    lines = tsv(cat(table, f"log/{first.id}..main/select/n/trend.tsv"))
    assert [(line["n_min"], line["rows"]) for line in lines] == [("1", "3"), ("1", "5"), ("9", "1")]


def test_sums_are_exact(make_table):
    table = make_table({"n": "long", "d": "decimal(38, 2)", "x": "double"})
    most = Decimal("9" * 36 + ".99")
    huge = table.append([(2**63 - 1, most, 1e308)] * 3)
    table.append([(-5, Decimal("-0.07"), 0.1)] * 3)
    table.commit(remove=huge.added)
    table.append([(None, None, -math.inf)])
    lines = tsv(cat(table, "select/*/trend.tsv"))
    assert [(line["n_sum"], line["d_sum"], line["x_sum"]) for line in lines] == [
        (str(3 * 2**63 - 3), "2" + "9" * 36 + ".97", "Infinity"),
        (str(3 * 2**63 - 18), "2" + "9" * 36 + ".76", "Infinity"),
        ("-15", "-0.21", repr(math.fsum([0.1] * 3))),
        ("-15", "-0.21", "-Infinity"),
    ]


def test_float_sums_are_rounded_once(make_table):
    pick, table, values, sums = random.Random(1), make_table({"x": "double"}), [], []
    for scale in (5e-324, 1e-300, 1, 1, 2**53, 1e150):
        some = [pick.uniform(-9, 9) * scale for _ in range(50)]
        table.append([(x,) for x in some])
        sums.append(math.fsum(values := values + some))
    for threads in (1, 4):
        lines = tsv(cat(table, "select/x/trend.tsv", options=[f"threads={threads}"]))
        assert [float(line["x_sum"]) for line in lines] == sums


def test_each_file_is_read_once(make_table, mount):
    table = make_table({"n": "int"})
    with table.transaction():
        commits = [table.append([(n,)]) for n in range(30)]
        table.commit(remove=commits[0].added)
    m = mount(table)
    assert m.tsv("select/n/trend.tsv")[-1]["n_min"] == "1"
    assert (m.stats()["data_files_scanned"], m.stats()["data_files_revisited"]) == (30, 0)
    assert m.cost(m.read, "where/n=7/trend.tsv")["data_files_scanned"] == 1


def test_a_long_history_does_not_flush_the_cache(make_table, mount):
    table = make_table({"n": "int"})
    with table.transaction():
        for n in range(200):
            table.commit([table.data_file([(n,)])], merge=n % 20 == 0)
    m = mount(table, "memory=512K")
    assert m.tsv("select/n/trend.tsv")[-1]["n_sum"] == str(sum(range(200)))
    assert m.stats()["derived_cache_evictions"] == 0


def test_where_there_is_no_trend(table, mount):
    m = mount(table)
    for folder in ("limit/1", "where/_change_type=DELETE", "current", "stored", "stored/limit/1"):
        assert "trend.tsv" not in m.ls(folder)


def test_picture_has_the_rows_and_each_sum(make_table):
    table = make_table({"<b>": "double", "name": "string", "n": "int"})
    table.append([(-0.25, "a&", 2000)])
    table.append([(0.5, "b", 1)])
    picture = ElementTree.fromstring(cat(table, "where/name<'z<'/select/*/trend.svg"))
    texts = [element.text for element in picture.iter() if element.text]
    assert {"Rows", "Sum of <b>", "Sum of n", f"{table.current.time}: 2,001"} <= set(texts)
    assert "2 commits. Times are UTC. Where \"name\" < 'z<'" in texts
    assert "Sum of name" not in texts
