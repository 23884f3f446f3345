/* A snapshot's manifests, with names for one folder. A memo. */
#pragma once

#include "model/manifest/manifest_list.h"
#include "model/table/file_names.h"

struct manifest_names {
	struct memo memo;
	const struct manifest_list *list;
	struct file_names names; /* by row of the list */
};

/* Holds the names, until memo_drop(). */
MUST_CHECK int manifest_names_get(const struct table_context *context,
				  const struct snapshot *snapshot,
				  const struct manifest_names **out,
				  struct error *err);

/* As manifest_names_get(), with the row that has a recorded location too. */
MUST_CHECK int manifest_names_find(const struct table_context *context,
				   const struct snapshot *snapshot,
				   const char *location,
				   const struct manifest_names **out,
				   const struct manifest_file **file,
				   struct error *err);
