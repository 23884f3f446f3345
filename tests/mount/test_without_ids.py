"""Manifests, lists and data files whose writers left the field ids out."""

import json
from uuid import UUID

import pytest

from support import avro, cat, jsonl, list_of, ls, refusal, required, struct, tsv, wait_until
from support.avro_rows import without_ids
from support.samples import REGIONAL, SIMPLE, numbered

every_format = pytest.mark.parametrize("file_format", ["parquet", "avro", "orc"])


def rows(table):
    return jsonl(cat(table, "rows.jsonl"))


def no_ids(file_format):
    return {"with_attributes" if file_format == "orc" else "ids": False}


def drop_ids(draft):
    draft.schema = without_ids(draft.schema)


def member(schema, *path):
    for name in path:
        schema = next(f for f in schema["fields"] if f["name"] == name)["type"]
    return schema


def write_history(table):
    _, west = table.append([(1, "east"), (2, "east"), (3, "west"), (4, "west")]).added
    if table.version > 1:
        table.commit([table.equality_deletes(["id"], [(1,)], ("east",))])
        delete = (
            table.deletion_vectors if table.version > 2 else lambda p: [table.position_deletes(p)]
        )
        table.commit(delete({west: [0]}))
    table.commit(table.data_files([(5, "north")]), merge=True)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_manifests_and_lists_show_the_same_without(make_table, version):
    def shown(edit):
        table = make_table(REGIONAL, ["region"], version=version, location="/lake/t")
        table.edit_manifest = table.edit_list = edit
        write_history(table)
        assert rows(table) == table.rows()
        listed = [row | {"length": 0} for row in tsv(cat(table, "current/manifests.tsv"))]
        entries = [cat(table, f"current/{row['path']}/entries.jsonl") for row in listed]
        return listed, entries, cat(table, "current/files.tsv", "current/partitions.tsv")

    assert shown(drop_ids) == shown(None)


@pytest.mark.parametrize("has_ids", [False, True])
def test_partition_record_wider_than_its_spec(make_table, has_ids):
    def edit(draft):
        extra = {"name": "extra", "type": "string", "field-id": 1007}
        member(draft.schema, "data_file", "partition")["fields"].insert(0, extra)
        for record in draft.records:
            record["data_file"]["partition"]["extra"] = "other"
        if not has_ids:
            drop_ids(draft)

    table = make_table(REGIONAL, ["region"])
    table.edit_manifest = edit
    table.append([(1, "east")], omit=["region"])
    assert ls(table, "current/partitions") == ["region=east"]
    assert rows(table) == [{"id": 1, "region": "east"}]


def swap_names(table):
    table.alter_column("price", name="gross")
    table.alter_column("net", name="price")


@every_format
def test_names_count_as_they_stood_when_the_file_was_added(make_table, file_format):
    table = make_table({"price": "int", "net": "int"}, file_format=file_format)
    table.append([(119, 100)], **no_ids(file_format))
    swap_names(table)
    table.append([(238, 200)], **no_ids(file_format))
    table.alter_column("gross", name="was gross")
    table.alter_column("price", name="gross")
    table.alter_column("was gross", name="price")
    table.commit([table.data_file([(357, 300)], **no_ids(file_format))], merge=True)
    assert cat(table, "rows.csv") == b"price,gross\n119,100\n238,200\n357,300\n"


def test_names_inside_structs_and_lists(make_table):
    pair = struct(price="int", net="int")
    table = make_table({"s": pair, "l": list_of(pair)}, file_format="avro")
    table.append([({"price": 1, "net": 2}, [{"price": 3, "net": 4}])], ids=False)
    for parent in (("s",), ("l", "element")):
        table.alter_column((*parent, "price"), name="gross")
        table.alter_column((*parent, "net"), name="price")
    table.append([({"gross": 1, "price": 2}, [{"gross": 3, "price": 4}])], ids=False)
    assert rows(table) == [{"s": {"gross": 1, "price": 2}, "l": [{"gross": 3, "price": 4}]}] * 2


def test_equality_deletes_take_their_names_likewise(make_table):
    table = make_table({"price": "int", "net": "int"})
    table.append([(1, 2), (2, 1)])
    swap_names(table)
    table.commit([table.equality_deletes(["price"], [(1,)], ids=False)])
    assert rows(table) == [{"gross": 1, "price": 2}]


def test_file_that_was_being_written_during_a_rename(make_table):
    table = make_table({"id": "int", "a": "int"})
    file = table.data_file([(1, 2)], ids=False)
    table.alter_column("a", name="b")
    table.commit([file])
    assert rows(table) == [{"id": 1, "b": 2}]


@pytest.fixture
def reused(make_table):
    """Each file fits both of the schemas that have a `c`."""
    table = make_table({"id": "int", "c": "int"})
    table.append([(1, 10)], ids=False)
    table.drop_column("c")
    table.add_column("c", "int")
    table.append([(2, 20)], ids=False)
    return table


def test_manifest_remembers_the_schema_of_an_expired_snapshot(reused):
    reused.expire(reused.current.parent)
    assert cat(reused, "rows.csv") == b"id,c\n1,\n2,20\n"


def test_names_that_nothing_records_any_more_are_refused(reused, mount):
    first = reused.current.parent
    reused.commit(merge=True)
    m = mount(reused, "refresh=1")
    assert m.read("current/rows.csv") == b"id,c\n1,\n2,20\n"
    reused.expire(first)
    wait_until(lambda: len(m.tsv("snapshots.tsv")) == 2)
    # As a new mount says: nothing that was remembered may say otherwise.
    m.fails("rows.csv", first.added[0].name, "'c' is field 2 or 3")


def test_file_added_while_mounted(reused, mount):
    reused.edit_manifest = lambda draft: draft.keys.clear()
    m = mount(reused, "refresh=1")
    m.read("rows.csv")
    reused.append([(3, 30)], ids=False)
    wait_until(lambda: m.read("rows.csv") == b"id,c\n1,\n2,20\n3,30\n")


def test_expired_file_that_only_one_schema_fits(make_table):
    table = make_table({"price": "int", "net": "int"})
    first = table.append([(119, 100)], ids=False)
    swap_names(table)
    table.commit(merge=True)
    table.expire(first)
    assert rows(table) == [{"gross": 119, "price": 100}]


@every_format
@pytest.mark.parametrize("mapped", [False, True])
def test_file_in_which_no_name_matches_is_refused(make_table, file_format, mapped):
    file = make_table({"_c0": "long"}, file_format=file_format).data_file(
        [(1,)], **no_ids(file_format)
    )
    mapping = {"schema.name-mapping.default": json.dumps([{"field-id": 1, "names": ["id"]}])}
    table = make_table(SIMPLE, properties=mapping if mapped else {})
    table.add_file(file.path, 1)
    assert "none of its columns, such as '_c0'" in refusal(table, "rows.csv")


def test_file_whose_columns_have_all_been_dropped_keeps_its_rows(make_table):
    table = make_table({"old": "int"})
    table.append([(1,)], ids=False)
    table.add_column("new", "int")
    table.drop_column("old")
    assert rows(table) == [{"new": None}]


@every_format
def test_required_column_without_a_value_is_refused_but_in_a_diff(make_table, file_format):
    table = make_table(SIMPLE, file_format=file_format)
    (file,) = table.append(numbered(0, 1)).added
    table.add_column("needed", required("int"))
    assert f"{file.name}: it lacks the required column 'needed'" in refusal(table, "rows.csv")
    table.commit(table.data_files([(1, "a", 5)]), [file])
    for path, values in (
        ("current/changes/rows.jsonl", [None, 5]),
        ("changelog.jsonl", [None] * 2 + [5]),
    ):
        assert [row["needed"] for row in jsonl(cat(table, path))] == values


def test_required_member_may_be_absent_under_a_null_struct(make_table):
    table = make_table({"id": "int", "s": struct(x="int")}, file_format="avro")
    table.append([(1, None)])
    present = table.data_file([(2, {"x": 1})])
    table.add_column(("s", "y"), required("int"))
    table.add_column("later", struct(z=required("int")))
    assert rows(table) == [{"id": 1, "s": None, "later": None}]
    table.commit([present])
    assert "lacks the required column 'y'" in refusal(table, "rows.csv")


@every_format
@pytest.mark.parametrize(
    ("kind", "a", "b"), [("int", 1, 2), ("string", "a", "b"), ("timestamp", 1, 2)]
)
def test_equality_column_that_no_schema_has(make_table, file_format, kind, a, b):
    table = make_table({"id": "int", "key": kind}, file_format=file_format)
    table.append([(1, a), (2, b), (3, None)])
    (deletes,) = table.commit([table.equality_deletes(["key"], [(a,)])]).added
    table.drop_column("key")
    table.commit()
    table.expire(table.current.parent, table.current.parent.parent)
    table.publish(schemas=[table.schema])
    assert rows(table) == [{"id": 2}, {"id": 3}]
    assert list(jsonl(cat(table, f"current/files/{deletes.name}/rows.jsonl"))[0]) == ["key"]


def test_uuid_as_an_avro_string(make_table):
    def table_of(text):
        table = make_table({"u": "uuid"})
        field = {"name": "u", "type": ["null", {"type": "string", "logicalType": "uuid"}]}
        schema = {"type": "record", "name": "r", "fields": [field]}
        path = table.path / "data/a.avro"
        path.write_bytes(avro.container(schema, [{"u": text}, {}]))
        table.add_file(path, 2)
        return table

    text = str(UUID(int=0xABC << 100))
    assert rows(table_of(text.upper())) == [{"u": text}, {"u": None}]
    assert "uuid" in refusal(table_of("sixteen letters!"), "rows.csv")
