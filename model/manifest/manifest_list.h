/* A snapshot's manifests. A memo: parsed once, and shared. */
#pragma once

#include "model/manifest/avro_records.h"
#include "model/table/snapshot.h"

enum entry_status {
	STATUS_EXISTING,
	STATUS_ADDED,
	STATUS_DELETED,
	STATUS_KINDS
};

/* A row of the list. Numbers are UNKNOWN where it does not record them. */
struct manifest_file {
	struct span path; /* as recorded, with a NUL after it */
	int64_t length;
	int64_t spec_id;
	bool holds_deletes;
	int64_t sequence_number, min_sequence_number;
	int64_t added_snapshot_id;
	int64_t first_row_id;
	int64_t files[STATUS_KINDS], rows[STATUS_KINDS];
	const struct partition_summary *summaries;
	size_t summary_count;
};

struct manifest_list {
	struct memo memo;
	VECTOR(struct manifest_file) files; /* as recorded: newest first */
	uint64_t size_bytes; /* 0 if the snapshot embeds its manifests */
	bool is_open_ended;  /* its blocks do not rule out a cut */
	struct content_place content;
	struct arena arena;
};

/* Holds the list, until memo_drop(). Errors name the file. */
MUST_CHECK int manifest_list_get(const struct table_context *context,
				 const struct snapshot *snapshot,
				 const struct manifest_list **out,
				 struct error *err);

/* As memo_pass_by(), and the file's bytes leave their cache too. */
void manifest_list_pass_by(const struct manifest_list *list);

/* A list without its oldest rows, as far as another list ends in those too. */
struct list_front {
	const struct manifest_list *list; /* NULL has no rows */
	size_t ends[2];			  /* for rows of data, and of deletes */
};

/* Sets the `ends` of both, from their lists. */
void list_fronts_find(struct list_front *first, struct list_front *second);

static inline size_t list_front_rows(const struct list_front *front)
{
	return MAX(front->ends[0], front->ends[1]);
}

/* The sum of `files` or `rows` over live entries, or UNKNOWN. */
int64_t manifest_file_live(const int64_t counts[STATUS_KINDS]);
