/* Decoding the partition tuple of a manifest entry. */
#pragma once

#include "model/format/avro/datum.h"
#include "model/table/partition.h"

/* `encoded` is one value of `shape`. The result lives in `arena`. */
MUST_CHECK int tuple_decode(const struct partition **out,
			    const struct partition_type *type,
			    const struct shape *shape, struct span encoded,
			    struct arena *arena, struct error *err);
