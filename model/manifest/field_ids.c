#include "model/manifest/field_ids.h"

/* A table of these ends with a NULL name. */
struct named_id {
	const char *name;
	int32_t id;
	const struct named_id *members;
};

static const struct named_id data_file[] = {
	{ "content", 134 },
	{ "file_path", 100 },
	{ "file_format", 101 },
	{ "partition", 102 },
	{ "record_count", 103 },
	{ "file_size_in_bytes", 104 },
	{ "column_sizes", 108 },
	{ "value_counts", 109 },
	{ "null_value_counts", 110 },
	{ "nan_value_counts", 137 },
	{ "lower_bounds", 125 },
	{ "upper_bounds", 128 },
	{ "key_metadata", 131 },
	{ "split_offsets", 132 },
	{ "equality_ids", 135 },
	{ "sort_order_id", 140 },
	{ "first_row_id", 142 },
	{ "referenced_data_file", 143 },
	{ "content_offset", 144 },
	{ "content_size_in_bytes", 145 },
	{ NULL },
};

static const struct named_id manifest_entry[] = {
	{ "status", 0 },
	{ "snapshot_id", 1 },
	{ "sequence_number", 3 },
	{ "file_sequence_number", 4 },
	{ "data_file", 2, data_file },
	{ NULL },
};

static const struct named_id field_summary[] = {
	{ "contains_null", 509 },
	{ "contains_nan", 518 },
	{ "lower_bound", 510 },
	{ "upper_bound", 511 },
	{ NULL },
};

static const struct named_id manifest_file[] = {
	{ "manifest_path", 500 },
	{ "manifest_length", 501 },
	{ "partition_spec_id", 502 },
	{ "content", 517 },
	{ "sequence_number", 515 },
	{ "min_sequence_number", 516 },
	{ "added_snapshot_id", 503 },
	{ "added_files_count", 504 },
	{ "existing_files_count", 505 },
	{ "deleted_files_count", 506 },
	/* Java long had names of its own for those three. */
	{ "added_data_files_count", 504 },
	{ "existing_data_files_count", 505 },
	{ "deleted_data_files_count", 506 },
	{ "added_rows_count", 512 },
	{ "existing_rows_count", 513 },
	{ "deleted_rows_count", 514 },
	{ "partitions", 507, field_summary },
	{ "key_metadata", 519 },
	{ "first_row_id", 520 },
	{ NULL },
};

static void supply(const struct datum_schema *record,
		   const struct named_id *ids)
{
	record = datum_schema_unwrap(record);
	if (record->kind == DATUM_ARRAY)
		record = datum_schema_unwrap(record->members[0].schema);
	if (record->kind != DATUM_RECORD)
		return;
	for (size_t i = 0; i < record->member_count; i++) {
		struct datum_schema_member *member = &record->members[i];

		for (const struct named_id *known = ids; known->name; known++) {
			if (member->id == FIELD_NO_ID &&
			    !strcmp(member->name, known->name))
				member->id = known->id;
			if (member->id == known->id && known->members)
				supply(member->schema, known->members);
		}
	}
}

void field_ids_supply(const struct datum_schema *root)
{
	bool is_list = false;

	for (size_t i = 0; i < root->member_count; i++)
		is_list |= !strcmp(root->members[i].name, manifest_file->name);
	supply(root, is_list ? manifest_file : manifest_entry);
}
