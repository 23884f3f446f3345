"""Manifests and manifest lists, format versions 1 to 3."""

import json
from dataclasses import dataclass

from .avro_rows import avro_type, avro_value
from .model import ADDED, DELETED, EXISTING
from .schema import all_fields, described, kind_of, struct
from .values import by_id, result_type, serialized


@dataclass
class Draft:
    """An Avro file about to be written; the arguments of avro.container."""

    schema: dict
    records: list
    codec: str
    keys: dict
    block_records: int = 1000
    empty_blocks: bool = False


def record_type(version, rows):
    """A struct from rows of (id, name, type, optional, versions that have the field)."""
    return struct(
        {
            name: described(kind, id=field_id, required=not optional)
            for field_id, name, kind, optional, versions in rows
            if str(version) in versions
        }
    )


def metrics(key_id, value):
    ids = {"key-id": key_id, "value-id": key_id + 1}
    return {"type": "map", "key": "int", "value": value, "value-required": True, **ids}


def array(element_id, element):
    return {"type": "list", "element": element, "element-id": element_id, "element-required": True}


def partition_type(spec, schemas):
    sources = {f["id"]: f["type"] for schema in schemas for f in all_fields(schema)}
    return struct(
        {
            f["name"]: described(
                result_type(f["transform"], sources[f["source-id"]]), id=f["field-id"]
            )
            for f in spec["fields"]
        }
    )


def entry_type(version, partition):
    data_file = [
        (134, "content", "int", False, "23"),
        (100, "file_path", "string", False, "123"),
        (101, "file_format", "string", False, "123"),
        (102, "partition", partition, False, "123"),
        (103, "record_count", "long", False, "123"),
        (104, "file_size_in_bytes", "long", False, "123"),
        (105, "block_size_in_bytes", "long", False, "1"),
        (108, "column_sizes", metrics(117, "long"), True, "123"),
        (109, "value_counts", metrics(119, "long"), True, "123"),
        (110, "null_value_counts", metrics(121, "long"), True, "123"),
        (137, "nan_value_counts", metrics(138, "long"), True, "123"),
        (125, "lower_bounds", metrics(126, "binary"), True, "123"),
        (128, "upper_bounds", metrics(129, "binary"), True, "123"),
        (131, "key_metadata", "binary", True, "123"),
        (132, "split_offsets", array(133, "long"), True, "123"),
        (135, "equality_ids", array(136, "int"), True, "23"),
        (140, "sort_order_id", "int", True, "123"),
        (142, "first_row_id", "long", True, "3"),
        (143, "referenced_data_file", "string", True, "23"),
        (144, "content_offset", "long", True, "3"),
        (145, "content_size_in_bytes", "long", True, "3"),
    ]
    entry = [
        (0, "status", "int", False, "123"),
        (1, "snapshot_id", "long", version > 1, "123"),
        (3, "sequence_number", "long", True, "23"),
        (4, "file_sequence_number", "long", True, "23"),
        (2, "data_file", record_type(version, data_file), False, "123"),
    ]
    return record_type(version, entry)


def list_type(version):
    summary = [
        (509, "contains_null", "boolean", False, "123"),
        (518, "contains_nan", "boolean", True, "123"),
        (510, "lower_bound", "binary", True, "123"),
        (511, "upper_bound", "binary", True, "123"),
    ]
    manifest_file = [
        (500, "manifest_path", "string", False, "123"),
        (501, "manifest_length", "long", False, "123"),
        (502, "partition_spec_id", "int", False, "123"),
        (517, "content", "int", False, "23"),
        (515, "sequence_number", "long", False, "23"),
        (516, "min_sequence_number", "long", False, "23"),
        (503, "added_snapshot_id", "long", False, "123"),
        (504, "added_files_count", "int", version == 1, "123"),
        (505, "existing_files_count", "int", version == 1, "123"),
        (506, "deleted_files_count", "int", version == 1, "123"),
        (512, "added_rows_count", "long", version == 1, "123"),
        (513, "existing_rows_count", "long", version == 1, "123"),
        (514, "deleted_rows_count", "long", version == 1, "123"),
        (507, "partitions", array(508, record_type(version, summary)), True, "123"),
        (520, "first_row_id", "long", True, "3"),
    ]
    return record_type(version, manifest_file)


def draft(name, kind, records, codec, keys):
    """Java chooses the class of what it reads by the record's `name`."""
    schema = avro_type(kind) | {"name": name}
    return Draft(schema, [avro_value(kind, by_id(kind, r)) for r in records], codec, keys)


def signed(snapshot_id):
    """An id above INT64_MAX wraps around in Avro."""
    return snapshot_id - (1 << 64) if snapshot_id >= 1 << 63 else snapshot_id


def entry_record(version, entry):
    """An added entry leaves out what it can inherit."""
    names = [f["name"] for f in entry.file.spec["fields"]]
    partition = dict(zip(names, entry.file.partition, strict=True))
    inherits = entry.status == ADDED and version > 1
    is_backdated = entry.sequence_number != entry.file_sequence_number
    return {
        "status": entry.status,
        "snapshot_id": None if inherits else signed(entry.snapshot_id),
        "sequence_number": None if inherits and not is_backdated else entry.sequence_number,
        "file_sequence_number": None if inherits else entry.file_sequence_number,
        "data_file": {"block_size_in_bytes": 1 << 26, "partition": partition, **entry.file.record},
    }


def manifest_draft(version, schema, partition, entries, codec):
    first = entries[0].file
    keys = {
        "schema": json.dumps(schema),
        "partition-spec": json.dumps(first.spec["fields"]),
        "partition-spec-id": str(first.spec["spec-id"]),
        "format-version": str(version),
        "content": "deletes" if first.content else "data",
    }
    records = [entry_record(version, entry) for entry in entries]
    return draft("manifest_entry", entry_type(version, partition), records, codec, keys)


def bounds(kind, values):
    """The serialized least and greatest of stored values, null and NaN aside."""
    values = [value for value in values if value is not None and value == value]
    if not values or kind_of(kind) in ("geometry", "geography"):
        return None, None
    return serialized(kind, min(values)), serialized(kind, max(values))


def field_summary(kind, values):
    lower, upper = bounds(kind, values)
    flags = {"contains_null": None in values, "contains_nan": any(v != v for v in values)}
    return {"lower_bound": lower, "upper_bound": upper, **flags}


def list_record(partition, entries):
    """The fields of a manifest's row in a list that follow from its entries."""
    first = entries[0].file
    record = {
        "partition_spec_id": first.spec["spec-id"],
        "content": int(first.content > 0),
        "min_sequence_number": min(entry.sequence_number for entry in entries),
        "partitions": [
            field_summary(f["type"], [entry.file.partition[at] for entry in entries])
            for at, f in enumerate(partition["fields"])
        ],
    }
    for status, name in ((ADDED, "added"), (EXISTING, "existing"), (DELETED, "deleted")):
        counts = [e.file.record["record_count"] for e in entries if e.status == status]
        record |= {f"{name}_files_count": len(counts), f"{name}_rows_count": sum(counts)}
    return record
