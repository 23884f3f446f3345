/* The one pass over a metadata file's text. */
#pragma once

#include "model/table/metadata.h"

/*
 * Fills `snapshots`, `log` and `rest` from plain or gzipped JSON. Gives 1 if it
 * shared any snapshot with `previous`, which may be NULL, and else 0.
 */
MUST_CHECK int metadata_parse(struct metadata *metadata, struct file *file,
			      const struct metadata *previous,
			      struct error *err);
