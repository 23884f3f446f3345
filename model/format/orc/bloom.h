/* The bloom filters of a column's row groups. */
#pragma once

#include "model/format/orc/tail.h"

/* The hash of a wanted value. False if the filters cannot tell of it. */
bool orc_bloom_hash(const struct orc_writer *writer,
		    const struct projection *column, struct value value,
		    uint64_t *out);

/* `filter` is a BloomFilter message. One that is damaged may hold anything. */
bool orc_bloom_may_hold(struct span filter, const uint64_t *hashes,
			size_t count);
