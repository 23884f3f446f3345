/* A manifest's live entries. A memo: parsed once, and held once. */
#pragma once

#include "model/manifest/manifest_entry.h"

struct manifest {
	struct memo memo;
	VECTOR(struct manifest_entry) entries; /* without the deleted ones */
	uint64_t size_bytes;
	bool is_open_ended; /* nothing in it or its row rules out a cut */
	struct content_place content;
	struct arena arena;
};

/* Equal for rows of any lists that give the same entries. */
MUST_CHECK int manifest_identity(const struct table_context *context,
				 const struct manifest_file *file,
				 struct digest *out, struct error *err);

/* Holds the manifest, until memo_drop(). Errors name the file. */
MUST_CHECK int manifest_get(const struct table_context *context,
			    const struct manifest_file *file,
			    const struct manifest **out, struct error *err);

/* As memo_pass_by(), and the file's bytes leave their cache too. */
void manifest_pass_by(const struct manifest *manifest);

/* Manifests held together. Starts zeroed. */
struct manifest_group {
	/* Borrowed; the caller's to fill. */
	VECTOR(const struct manifest_file *) files;
	const struct manifest **manifests; /* for each of those, once loaded */
};

/* Loads in parallel those that are not cached. */
MUST_CHECK int manifest_group_load(struct manifest_group *group,
				   const struct table_context *context,
				   struct error *err);

/* How many threads it is worth to read those that are not loaded. */
size_t manifest_group_threads(const struct manifest_group *group,
			      const struct table_context *context);

void manifest_group_release(struct manifest_group *group);

struct manifest_visitor {
	const struct field *metrics_of; /* optional, as a reader's */
	int (*visit)(void *context, const struct manifest_entry *entry,
		     const struct entry_extras *extras, struct error *err);
	void *context;
};

/* Reads whole entries anew, the deleted ones too. */
MUST_CHECK int manifest_visit(const struct table_context *context,
			      const struct manifest_file *file,
			      const struct manifest_visitor *visitor,
			      struct error *err);
