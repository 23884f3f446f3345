"""stored/: what any retained data file holds."""

import os

import pytest

from support import cat, jsonl, list_of, refusal, struct, tsv
from support.changes import ancestry
from support.filters import Filters
from support.histories import History
from support.schema import described
from support.values import as_json


def every_column(table):
    fields = {}
    for schema in [table.schema, *reversed(table.metadata["schemas"])]:
        for field in schema["fields"]:
            fields.setdefault(field["id"], {key: field[key] for key in ("id", "name", "type")})
    return {"type": "struct", "fields": list(fields.values())}


def stored_rows(table):
    last = {file: s for s in table.snapshots.values() for file in s.data_files}
    current, schema = table.current, every_column(table)
    return [
        {
            "_file": file.location,
            "_pos": at,
            "_live": file in current.data_files and at in current.live(file),
            "_last_snapshot_id": str(snapshot.id),
        }
        | as_json(schema, row)
        for file, snapshot in last.items()
        for at, row in enumerate(file.rows)
    ]


def in_order(rows):
    return sorted(rows, key=lambda row: (row["_file"], row["_pos"]))


@pytest.mark.parametrize("seed", range(int(os.environ.get("ICEBERGFS_SEEDS", 10))))
def test_finds_exactly_what_the_files_hold(tmp_path, mount, seed):
    history = History(tmp_path / "table", seed)
    table, pick = history.grow(25), history.pick
    heads = {name: table.head(name) for name in table.metadata["refs"]}
    table.expire(*(s for s in list(table.snapshots.values())[:3] if s not in heads.values()))
    m, rows = mount(table), in_order(stored_rows(table))
    assert in_order(m.jsonl("stored/rows.jsonl")) == rows
    schema = every_column(table)
    schema["fields"].append({"name": "_live", "type": "boolean"})
    for made in (Filters(pick, schema, rows).make() for _ in range(12)):
        assert in_order(m.jsonl(f"stored/where/{made.text}/rows.jsonl")) == made.keep(rows)
        assert m.text(f"stored/where/{made.text}/count.txt") == f"{len(made.keep(rows))}\n"

    def keepers(location):
        names = lambda ref: {f.location for s in ancestry(table, ref) for f in s.data_files}  # noqa: E731
        return ",".join(name for name in sorted(heads) if location in names(heads[name]))

    files = {line["file_path"]: line["kept_by"] for line in m.tsv("stored/files.tsv")}
    assert files == {row["_file"]: keepers(row["_file"]) for row in rows}


def test_a_deleted_row_is_not_erased(make_table, mount):
    table = make_table({"id": "int"})
    (file,) = table.append([(1,), (7777,)]).added
    table.commit([table.position_deletes({file: [1]})])
    m = mount(table, "refresh=0")
    question = "stored/where/id=7777"
    assert m.text(f"{question}/select/_live,id/rows.csv") == "_live,id\nfalse,7777\n"
    (line,) = m.tsv(f"{question}/files.tsv")
    assert m.read(f"{question}/{line['path']}") == file.path.read_bytes()

    old = list(table.snapshots.values())
    table.commit([table.data_file([(1,)])], old[-1].data_files + old[-1].delete_files, "replace")
    assert m.text(f"{question}/count.txt") == "1\n"
    table.expire(*old)
    assert m.text(f"{question}/count.txt") == "0\n"
    table.append([(7777,)])
    assert m.text(f"{question}/count.txt") == "1\n"
    assert m.text("count.txt") == "1\n"  # the rest of the mount waits for a refresh


def test_dropped_columns_at_any_depth(make_table):
    columns = {"email": "string", "people": list_of(struct(name="string", phone="string"))}
    table = make_table(columns, file_format="avro", version=3)
    table.append([("old@x", [{"name": "a", "phone": "555"}])])
    table.drop_column("email")
    schema = table.schema | {"fields": [dict(table.schema["fields"][0])]}
    people = schema["fields"][0]["type"]
    element = people["element"] | {"fields": people["element"]["fields"][:1]}
    schema["fields"][0]["type"] = people | {"element": element}
    table.set_schema(schema)
    table.add_column("email", described("string", initial_default="none"))
    assert jsonl(cat(table, "stored/select/*/rows.jsonl")) == [
        {"people": [{"name": "a", "phone": "555"}], "email_6": None, "email_1": "old@x"}
    ]
    assert "the nearest is 'email_6'" in refusal(table, "stored/where/email=old@x/count.txt")


def test_refuses_what_it_cannot_vouch_for(make_table):
    table = make_table({"id": "int"})
    first = table.append([(1,)])
    table.commit([table.data_file([(2,)])], first.added)
    assert "pinned" in refusal(table.metadata_files[-1], "stored/where/id=1/count.txt")
    assert len(tsv(cat(table, "stored/files.tsv"))) == 2
    first.manifests[0].path.unlink()
    for name in ("where/id=1/count.txt", "files.tsv", "rows.csv"):
        assert first.manifests[0].path.name in refusal(table, f"stored/{name}")
