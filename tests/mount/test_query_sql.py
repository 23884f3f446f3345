"""DuckDB, running a question's query.sql over rows.parquet, finds the question's rows."""

import os
import random
import re

import pytest

from support import cat
from support.filters import Filters
from support.typed_tables import typed_table

duckdb = pytest.importorskip("duckdb")
SEEDS = range(int(os.environ.get("ICEBERGFS_SEEDS", 4)))


def statement_for_duckdb(text):
    """Without its snapshot, which only a catalog's table can have."""
    commented = text.partition("-- DuckDB:\n")[2]
    return re.sub(r"^--   | AT \(VERSION => \d+\)$", "", commented, flags=re.MULTILINE)


def as_text(relation):
    """In which NaN equals itself, and nanoseconds are kept."""
    return relation.columns, relation.select("COLUMNS(*)::VARCHAR").fetchall()


@pytest.mark.parametrize("seed", SEEDS)
def test_duckdb_agrees(tmp_path, mount, seed):
    pick = random.Random(seed)
    table = typed_table(tmp_path / "orders", pick)
    m, engine = mount(table), duckdb.connect(config={"autoinstall_known_extensions": False})
    engine.execute("SET TimeZone = 'Asia/Tokyo'; SET threads = 1")
    engine.execute("CREATE TABLE orders AS FROM read_parquet(?)", [str(m / "rows.parquet")])
    filters = Filters(pick, table.schema, table.rows())
    for number in range(30):
        folder = f"where/{filters.make().text}"
        if pick.random() < 0.3:
            folder += "/select/" + ",".join(c.text for c in pick.sample(filters.columns, 2))
        sql = statement_for_duckdb(m.text(f"{folder}/query.sql"))
        # DuckDB would take the brackets and stars of a filter's path for a pattern.
        answer = tmp_path / f"answer{number}.parquet"
        answer.write_bytes(m.read(f"{folder}/rows.parquet"))
        assert as_text(engine.sql(sql)) == as_text(engine.read_parquet(str(answer))), sql


@pytest.mark.parametrize(
    ("question", "condition"), [("d<-1e28", "FALSE"), ("d>=-1e28", '"d" IS NOT NULL')]
)
def test_no_decimal_has_more_digits_than_sql_allows(make_table, question, condition):
    table = make_table({"d": "decimal(38, 10)"})
    assert f"\nWHERE {condition};\n" in cat(table, f"where/{question}/query.sql").decode()
