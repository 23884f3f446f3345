"""Writing a table's data and delete files. Nothing here commits them."""

import itertools
from pathlib import Path

from . import avro_rows, orc, plain_parquet, puffin
from .manifests import bounds, partition_type
from .model import DATA, EQUALITY_DELETES, POSITION_DELETES, File, nested
from .schema import all_fields, described, find, struct
from .values import by_id, stored, transformed

POSITION_SCHEMA = struct(
    file_path=described("string", id=2147483546, required=True),
    pos=described("long", id=2147483545, required=True),
)
WRITERS = {"parquet": plain_parquet.write, "avro": avro_rows.write, "orc": orc.write}


def column_metrics(schema, rows):
    out = {k: {} for k in ("value_counts", "null_value_counts", "lower_bounds", "upper_bounds")}
    for f in (f for f in schema["fields"] if isinstance(f["type"], str)):
        values = [row.get(f["id"]) for row in rows]
        numbers = (len(values), values.count(None), *bounds(f["type"], values))
        for by_column, number in zip(out.values(), numbers, strict=True):
            if number is not None:
                by_column[f["id"]] = number
    return out


class FileWriter:
    """The part of Table that makes Files.

    A row is a dict by column name or a tuple in schema order. Each method takes `name`, a path
    under data/ or an absolute one, and `record`, manifest fields to override. Other keyword
    arguments go to the format's writer.
    """

    def __init__(self, file_format):
        self.file_format = file_format
        self.file_numbers = itertools.count()

    def location_of(self, path):
        inside = path.is_relative_to(self.path)
        return f"{self.location}/{path.relative_to(self.path)}" if inside else str(path)

    def in_model_form(self, rows, schema=None):
        schema = schema or self.schema
        names = [f["name"] for f in schema["fields"]]
        named = (r if isinstance(r, dict) else dict(zip(names, r, strict=True)) for r in rows)
        return [by_id(schema, row) for row in named]

    def partition_of(self, row):
        """The partition of a row in the model's form."""
        if not self.spec["fields"]:
            return ()
        types = {f["id"]: f["type"] for f in all_fields(self.schema)}
        return tuple(
            transformed(f["transform"], types[f["source-id"]], nested(row, f["source-id"]))
            for f in self.spec["fields"]
        )

    def new_path(self, name, stem, extension):
        return self.path / "data" / (name or f"{stem}-{next(self.file_numbers):05}.{extension}")

    def existing_file(self, path, record_count, partition=(), file_format=None, **settings):
        """A data file that something else wrote. Settings: `record`, `spec`."""
        path, spec = Path(path), settings.get("spec") or self.spec
        fields = partition_type(spec, self.metadata["schemas"])["fields"]
        partition = tuple(stored(f["type"], v) for f, v in zip(fields, partition, strict=True))
        record = {
            "content": DATA,
            "file_path": self.location_of(path),
            "file_format": (file_format or path.suffix[1:]).upper(),
            "record_count": record_count,
            "file_size_in_bytes": path.stat().st_size,
        }
        return File(path, record | (settings.get("record") or {}), spec, partition)

    def write_file(self, stem, schema, rows, partition, fields, **settings):
        file_format = settings.pop("file_format", self.file_format)
        path = self.new_path(settings.pop("name", None), stem, file_format)
        record = column_metrics(schema, rows) | fields | settings.pop("record", {})
        spec = settings.pop("spec", None)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(WRITERS[file_format](schema, rows, **settings))
        file = self.existing_file(path, len(rows), partition, file_format, record=record, spec=spec)
        file.rows = rows
        return file

    def data_file(self, rows, partition=None, omit=(), **settings):
        """One file, in its first row's partition unless told. `omit` leaves columns out of it."""
        return self.rewritten(self.in_model_form(rows), partition, omit, **settings)

    def rewritten(self, rows, partition=None, omit=(), **settings):
        """As data_file, from rows in the model's form."""
        fields = [f for f in self.schema["fields"] if f["name"] not in omit]
        partition = self.partition_of(rows[0] if rows else {}) if partition is None else partition
        schema = {"type": "struct", "fields": fields}
        return self.write_file("data", schema, rows, partition, {}, **settings)

    def data_files(self, rows, **settings):
        """A file for each partition that the rows fall in."""
        groups = {}
        for row in self.in_model_form(rows):
            groups.setdefault(self.partition_of(row), []).append(row)
        return [self.rewritten(some, part, **settings) for part, some in groups.items()]

    def position_deletes(self, positions, spell=str, with_row=False, **settings):
        """From {data file: positions}. `spell` changes how the files' locations are written."""
        schema, first = POSITION_SCHEMA, next(iter(positions))
        if with_row:
            row = struct(row=described(self.schema, id=2147483544))
            schema = {"type": "struct", "fields": schema["fields"] + row["fields"]}
        rows = [
            {2147483546: spell(file.location), 2147483545: at}
            | ({2147483544: file.rows[at]} if with_row else {})
            for file in sorted(positions, key=lambda file: file.location)
            for at in sorted(positions[file])
        ]
        partition = settings.pop("partition", first.partition)
        fields, settings = {"content": POSITION_DELETES}, {"spec": first.spec, **settings}
        file = self.write_file("positions", schema, rows, partition, fields, **settings)
        file.positions = positions
        return file

    def equality_deletes(self, columns, rows, partition=(), **settings):
        """`columns` are names, or tuples of names that lead into structs."""
        tops = dict.fromkeys(c if isinstance(c, str) else c[0] for c in columns)
        schema = {"type": "struct", "fields": [find(self.schema, name) for name in tops]}
        ids = [find(self.schema, column)["id"] for column in columns]
        fields = {"content": EQUALITY_DELETES, "equality_ids": ids}
        rows = self.in_model_form(rows, schema)
        return self.write_file("equality", schema, rows, partition, fields, **settings)

    def deletion_vectors(self, positions, name=None, framed=True):
        """One Puffin file, and a File for each data file in {data file: positions}."""
        data, spans = puffin.write({f.location: p for f, p in positions.items()}, framed)
        path = self.new_path(name, "vectors", "puffin")
        path.write_bytes(data)
        files = []
        for (target, some), (offset, length) in zip(positions.items(), spans, strict=True):
            record = {"content": POSITION_DELETES, "referenced_data_file": target.location}
            record |= {"content_offset": offset, "content_size_in_bytes": length}
            file = self.existing_file(
                path, len(set(some)), target.partition, "puffin", record=record, spec=target.spec
            )
            file.positions = {target: some}
            files.append(file)
        return files
