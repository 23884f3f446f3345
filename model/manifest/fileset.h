/*
 * Some of a snapshot's live files, with names for one folder. A memo, and a
 * view: it points at its manifests' own entries, and keeps those held.
 */
#pragma once

#include "model/filter/selection.h"
#include "model/manifest/manifest.h"
#include "model/table/file_names.h"

enum fileset_content {
	FILES_DATA = 1,
	FILES_DELETES = 2,
	FILES_ALL = 3
};

struct fileset_query {
	const struct table_context *context;
	const struct snapshot *snapshot; /* NULL has no files */
	enum fileset_content content;
	const char *partition; /* optional: only at or below these K=V steps */
	const char *manifest;  /* optional: only from this recorded location */
	const char *file;      /* optional: only the entries for this one */
	/* Optional: leaves out files that can hold no row that passes it. */
	const struct filter *filter;
	/* Optional: only the files that `other`, which may be NULL, lacks. */
	bool subtracts;
	const struct snapshot *other;
};

struct fileset {
	struct memo memo;
	/* Manifests oldest first, and the entries of each in order. */
	VECTOR(const struct manifest_entry *) entries;
	struct file_names names;
	int64_t record_count, size_bytes; /* as recorded, or UNKNOWN */
	/* A checksum of the first row ids of the files that `other` has too. */
	uint64_t shared_row_ids;

	const struct manifest_list *list;
	struct manifest_group group;
	size_t manifests_read;	     /* also those in which no file was kept */
	const struct fileset *whole; /* that one file was picked from */
};

struct digest fileset_identity(const struct fileset_query *query);

/* Holds the set, until memo_drop(). */
MUST_CHECK int fileset_get(const struct fileset_query *query,
			   const struct fileset **out, struct error *err);

/* As memo_pass_by(), for a snapshot's set and its manifest list. */
void fileset_pass_by(const struct fileset *set);

/* The row of the manifest list that one of the set's entries came by. */
const struct manifest_file *
fileset_manifest_of(const struct fileset *set,
		    const struct manifest_entry *entry);

/* For a set that is gathered in some other way. It starts zeroed. */
MUST_CHECK int fileset_add(struct fileset *set,
			   const struct manifest_entry *entry,
			   struct error *err);
MUST_CHECK int fileset_finish(struct fileset *set, struct error *err);
void fileset_clear(void *value);
