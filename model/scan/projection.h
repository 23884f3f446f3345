/* Iceberg's rules for finding a table's columns in a file. */
#pragma once

#include "model/format/reader.h"
#include "model/manifest/manifest_entry.h"

/* Matches `wanted` against `held`, both structs. Allocates in `arena`. */
MUST_CHECK int projection_build(struct projection *out,
				const struct field *wanted,
				const struct field *held,
				const struct table_context *context,
				const struct manifest_entry *entry,
				struct arena *arena, struct error *err);
