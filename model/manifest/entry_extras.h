/*
 * The rest of one entry, found without decoding those before it. A manifest is
 * unpacked once into a memo, so asking for every entry costs about one reading.
 */
#pragma once

#include "model/manifest/manifest.h"

/* Calls the visitor for `entry`, a live one of that manifest. */
MUST_CHECK int entry_extras_visit(const struct table_context *context,
				  const struct manifest_file *file,
				  const struct manifest_entry *entry,
				  const struct manifest_visitor *visitor,
				  struct error *err);
