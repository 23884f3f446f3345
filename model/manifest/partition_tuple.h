/* Decoding the partition tuple of a manifest entry. */
#pragma once

#include "model/format/avro/datum.h"
#include "model/table/partition.h"

/* `encoded` is one value of `schema`. The result lives in `arena`. */
MUST_CHECK int partition_tuple_decode(const struct partition **out,
				      const struct partition_type *type,
				      const struct datum_schema *schema,
				      struct span encoded, struct arena *arena,
				      struct error *err);
