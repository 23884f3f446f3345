/*
 * Which fields a file's columns are, where it has no ids and the table no name
 * mapping. Names get reused, so they count as they stood when it was added.
 */
#pragma once

#include "model/manifest/manifest_entry.h"

/*
 * Fills `ids` with a field id, or FIELD_NO_ID, for each child of `held`, which
 * is the file's form of the struct `struct_id`; the root's is FIELD_NO_ID.
 * Fails where that cannot be told.
 */
MUST_CHECK int column_names_resolve(int32_t *ids, const struct field *held,
				    int32_t struct_id,
				    const struct table_context *context,
				    const struct manifest_entry *entry,
				    struct error *err);
