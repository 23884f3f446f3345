/* Manifest entries, and decoding them one at a time. */
#pragma once

#include "model/manifest/avro_records.h"
#include "model/manifest/manifest_list.h"

enum entry_content {
	CONTENT_DATA,
	CONTENT_POSITION_DELETES,
	CONTENT_EQUALITY_DELETES,
	CONTENT_KINDS
};

/* What only a delete file has. */
struct delete_target {
	const int32_t *equality_ids;
	size_t equality_count;
	/* The one data file it touches, if it or its bounds say so. */
	struct span data_file;

	int64_t offset, size_bytes; /* of a deletion vector, or UNKNOWN */
};

#define ENTRY_NO_SCHEMA 0xfff

/* The fields that listings and scans need, with inheritance applied. */
struct manifest_entry {
	const char *path;   /* as recorded */
	const char *format; /* likewise */
	const struct partition *partition;
	const struct delete_target *target; /* NULL for a data file */
	int64_t record_count;
	int64_t size_bytes;
	int64_t snapshot_id;
	int64_t sequence_number; /* UNKNOWN if it cannot be inherited */
	int64_t first_row_id;	 /* UNKNOWN where rows have no lineage */
	uint32_t ordinal;	 /* in its manifest */
	uint16_t path_len;
	unsigned status : 2;
	unsigned content : 2;
	/* The schema of the manifest that added it, if that is this one. */
	unsigned schema_id : 12;
};

static inline struct span
manifest_entry_path(const struct manifest_entry *entry)
{
	return (struct span){ entry->path, entry->path_len };
}

static inline bool manifest_entry_is_vector(const struct manifest_entry *entry)
{
	return entry->content == CONTENT_POSITION_DELETES &&
	       entry->target->offset != UNKNOWN;
}

/* "data", "position_deletes" or "equality_deletes". */
const char *manifest_entry_content_name(const struct manifest_entry *entry);

/* Covers all that decides which rows the entry's file gives. */
struct digest manifest_entry_identity(const struct manifest_entry *entry);

enum metric_kind {
	METRIC_SIZE,
	METRIC_VALUES,
	METRIC_NULLS,
	METRIC_NANS,
	METRIC_LOWER,
	METRIC_UPPER,
	METRIC_KINDS
};

struct metric {
	enum metric_kind kind;
	int64_t field_id;
	int64_t count;
	struct span bound; /* valid until the next entry */
};

/* The rest of an entry. Numbers may be UNKNOWN. */
struct entry_extras {
	int64_t file_sequence_number, sort_order_id;
	VECTOR(struct metric) metrics;
	VECTOR(int64_t) split_offsets;
};

/* Set `arena`, which takes what entries point to; zero the rest. */
struct manifest_reader {
	struct arena *arena;
	/* Optional: the one column whose counts and bounds are wanted. */
	const struct field *metrics_of;
	struct entry_extras extras;
	const struct partition_type *spec;

	struct avro_records records;
	const struct manifest_file *file;
	int64_t next_row_id;
	unsigned schema_id; /* from the header, or ENTRY_NO_SCHEMA */
	const char *last_format;
	struct map tuples; /* the partitions seen, by their encoding */
	VECTOR(const struct partition *) partitions;
	VECTOR(int32_t) equality_ids;
};

/* `location` has been resolved. `file` must outlive the reader. */
MUST_CHECK int manifest_reader_open(struct manifest_reader *reader,
				    const struct table_context *context,
				    const struct manifest_file *file,
				    const char *location, struct error *err);

/*
 * Gives 1, or 0 at the end of a manifest that is whole. If `fully`, it fills
 * `reader->extras` too, which takes several times as long.
 */
MUST_CHECK int manifest_reader_next(struct manifest_reader *reader, bool fully,
				    struct manifest_entry *out,
				    struct error *err);

void manifest_reader_release(struct manifest_reader *reader);
