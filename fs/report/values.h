/* Partition values and bounds as JSON. */
#pragma once

#include "fs/report/humanize.h"

/* Years, months and hours are in their human form; the rest as in rows. */
MUST_CHECK int values_put(struct jwrite *w, const char *key,
			  enum transform transform,
			  const struct partition_value *value,
			  struct error *err);

/* Null if `bound.data` is. What cannot be decoded is shown as {"hex": ...}. */
MUST_CHECK int values_put_bound(struct jwrite *w, const char *key,
				enum transform transform, struct type type,
				struct span bound, struct error *err);
