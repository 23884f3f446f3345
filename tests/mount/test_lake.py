"""A catalog at a glance: README and tables.tsv in each namespace, and the times of tables."""

import datetime
import json
import re

import pytest

from support import Table, cat, tsv
from support.samples import SIMPLE, numbered

COLUMNS = (
    "table last_commit_at total_records total_files_size total_data_files total_delete_files"
    " snapshots format_version error"
)


def make(folder, *commits):
    table = Table(folder, SIMPLE)
    for rows in commits:
        table.append(rows)
    return table


@pytest.fixture
def lake(tmp_path):
    root = tmp_path / "lake"
    make(root / "sales/eu/de/tab\tle", numbered(0, 1))
    make(root / "sales/empty")
    make(root / "broken", numbered(0, 1)).metadata_files[-1].write_text("{")
    return root, make(root / "sales/orders", numbered(0, 3), numbered(3, 5))


def test_a_line_for_each_table_at_any_depth(lake, mount):
    root, orders = lake
    mounted = mount(root)
    lines = mounted.tsv("tables.tsv")
    names = ["broken", "sales/empty", "sales/eu/de/tab%09le", "sales/orders"]
    assert [line["table"] for line in lines] == names
    assert list(lines[0]) == COLUMNS.split()
    assert "JSON at offset 1 is invalid" in lines[0]["error"]
    assert not any(lines[0][name] for name in COLUMNS.split()[1:-1])
    assert list(lines[1].values())[1:] == ["", "0", "0", "0", "0", "0", "2", ""]
    size = sum(path.stat().st_size for path in orders.path.glob("data/**/*.parquet"))
    assert list(lines[3].values())[2:] == ["5", str(size), "2", "0", "2", "2", ""]
    made_at = datetime.datetime.fromisoformat(lines[3]["last_commit_at"])
    assert round(made_at.timestamp() * 1000) == orders.metadata["snapshots"][-1]["timestamp-ms"]
    assert [line["table"] for line in mounted.tsv("sales/eu/tables.tsv")] == ["de/tab%09le"]

    stats = mounted.stats()
    assert (stats["table_versions"], stats["manifest_lists_parsed"]) == (0, 0)
    assert mounted.jsonl(f"{names[2]}/rows.jsonl")
    orders.append(numbered(5, 6))
    assert mounted.tsv("sales/tables.tsv")[-1]["total_records"] == "6"


def test_a_table_or_a_namespace_of_either_name_keeps_its_path(lake, mount):
    root, _ = lake
    table = make(root / "README/tables.tsv", numbered(0, 2))
    for listed in (False, True):
        mounted = mount(root)
        assert not listed or mounted.ls("README") == ["README", "tables.tsv"]
        assert mounted.jsonl("README/tables.tsv/rows.jsonl") == table.rows()
        assert "tables.tsv" in mounted.text("README/README")


def test_the_readmes_commands_work(lake, mount):
    mounted = mount(lake[0])
    commands = re.findall(r"^  (\S.*?) +# ", mounted.text("sales/README"), re.MULTILINE)
    assert len(commands) == 3
    for command in commands:
        assert "orders" in mounted.sh(f"cd sales && {command}")


def test_tables_are_fetched_side_by_side(rest, s3, orders):
    rest.tables |= {("sales", f"t{n:02}"): orders for n in range(63)}
    rest.latency = 0.1
    assert len(tsv(cat(rest.url, "tables.tsv", options=s3.options))) == 64
    assert len(rest.seen("/tables/")) == 64
    assert 1 < rest.most_at_once <= 32
    assert not s3.requests


def test_a_tables_folder_never_shows_a_false_recent_time(lake, mount):
    root, orders = lake
    mounted = mount(root)
    shown = mounted.sh("TZ=UTC ls -l --time-style=+%Y sales; [ -d sales/orders ]")
    assert re.search("1970 orders", shown)
    assert mounted.stats()["metadata_files_parsed"] == 0
    times = mounted.sh("find sales -maxdepth 1 -name orders -printf %T@")
    assert (
        round(float(times) * 1000)
        == json.loads(orders.metadata_files[-1].read_text())["last-updated-ms"]
    )
    assert (mounted / "broken").stat().st_mtime == 0
