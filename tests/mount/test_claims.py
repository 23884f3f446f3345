"""Pages for people claim what is so, and no more."""

import json

import pytest

from support import cat, refusal, tsv
from support.samples import REGIONAL, SIMPLE, need, numbered
from support.schema import name_mapping
from support.sql_catalog import Database


def test_health_does_not_vouch_for_files(table):
    table.current.added[0].path.unlink()
    text = cat(table, "health/summary.txt").decode()
    assert "Its metadata shows no excess" in text
    assert "has not checked that the files exist" in text


@pytest.mark.parametrize(
    ("namespace", "name", "spark", "trino"),
    [
        ("sales", "orders", "'`sales`.`orders`'", '"sales"."orders"'),
        ("a.b", 'it\'s "x"', "'`a`.`b`.`it\\u0027s \"x\"`'", '"a.b"."it\'s ""x"""'),
    ],
)
def test_advice_names_the_table(tmp_path, table, namespace, name, spark, trino):
    table.commit([table.data_file(numbered(n, n + 1)) for n in range(5)])
    assert b"ALTER TABLE DB.NAME EXECUTE optimize\n" in cat(table, "health/summary.txt")
    catalog = Database(tmp_path / "catalog.db")
    catalog.point(namespace, name, table)
    folder = f"{namespace.replace('.', '/')}/{name}"
    text = cat(catalog.uri, f"{folder}/health/summary.txt").decode()
    assert f"In Spark: CALL system.rewrite_data_files({spark})\n" in text
    assert f"In Trino: ALTER TABLE {trino} EXECUTE optimize\n" in text
    assert f"\nFROM {trino} FOR VERSION" in cat(catalog.uri, f"{folder}/query.sql").decode()


def test_history_shows_deletes_and_schemas(table):
    (file,) = table.current.added
    table.add_column("late", "int")
    totals = {"total-position-deletes": "2", "total-equality-deletes": "0"}
    table.commit([table.position_deletes({file: [0, 1]})], summary=totals)
    table.commit()
    appended = [list(line.values())[9:] for line in tsv(cat(table, "history.tsv"))]
    assert appended == [["0", "", "", "0"], ["1", "2", "0", "1"], ["1", "", "", "1"]]
    marks = [line.partition(b" [")[2] for line in cat(table, "graph.txt").splitlines()]
    assert marks == [b"", b"schema 0 -> 1]", b""]


def test_only_a_table_with_a_name_mapping_may_have_imported_files(make_table):
    table = make_table(REGIONAL, ["region"])
    table.append([(1, "east")])
    assert b"Warning" not in cat(table, "current/summary.txt")
    mapping = json.dumps(name_mapping(table.schema))
    table.publish(properties={"schema.name-mapping.default": mapping})
    assert b"may lack the partition columns: region\n" in cat(table, "current/summary.txt")


def test_statistics_files_are_in_metadata(table, mount):
    def listed(name):
        location = table.location_of(table.path / "metadata" / name)
        return {"snapshot-id": table.current.id, "statistics-path": location}

    for name in ("columns.stats", "partitions.parquet"):
        (table.path / "metadata" / name).write_text(name)
    table.publish(
        statistics=[listed("columns.stats"), listed("gone.stats"), listed("columns.stats")],
        partition_statistics=[listed("partitions.parquet")],
    )
    m = mount(table)
    others = [name for name in m.ls("metadata") if not name.endswith(".metadata.json")]
    assert others == ["columns.stats", "partitions.parquet"]
    assert [m.text(f"metadata/{name}") for name in others] == others


def test_a_name_that_passed_to_another_column_proves_no_erasure(table):
    table.alter_column("name", name="old")
    table.add_column("name", "string")
    assert "the nearest is 'name_3'" in refusal(table, "stored/where/name='name 0'/count.txt")
    assert cat(table, "stored/where/id=0/select/*/rows.csv") == b"id,old,name_3\n0,name 0,\n"


@pytest.mark.parametrize("command", ["du -sh", "find . -size +0", "tree -s"])
def test_a_walk_renders_no_row(make_table, mount, command):
    need(command.split()[0])
    table = make_table(SIMPLE)
    for n in range(3):
        table.append(numbered(n, n + 1))
    m = mount(table)
    m.sh(command)
    assert m.stats()["data_files_scanned"] == 0
    assert m.sh("ls -l rows.csv").split()[4] == str(len(cat(table, "rows.csv")))
    assert m.stats()["data_files_scanned"] == 3
