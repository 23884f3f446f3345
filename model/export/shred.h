/* From nested columns to the levels and values of each leaf. */
#pragma once

#include "model/format/parquet/encode/chunk.h"
#include "model/format/reader.h"

/*
 * Adds some rows of a top-level column to the writers of its leaves. `writers`
 * has all the file's, and those that are not in use are passed over.
 */
MUST_CHECK int shred(struct chunk_writer *writers, struct target *target,
		     const struct projection *node, const struct column *column,
		     const uint32_t *slots, size_t count, struct error *err);

/* Whether any leaf at or below `target` has a writer in use. */
bool shred_is_wanted(const struct chunk_writer *writers,
		     const struct target *target);
