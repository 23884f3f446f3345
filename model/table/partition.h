/* Partition tuples, and the K=V paths that name them. */
#pragma once

#include "model/base/hash.h"
#include "model/table/spec.h"
#include "model/types/value.h"

/* A spec with the types of its values, which follow the newest schema. */
struct partition_type {
	struct spec *spec;
	const struct type *types; /* TYPE_UNKNOWN: as each manifest has it */
	struct digest identity;
};

struct partition_value {
	struct type type;
	struct value value;
};

struct partition {
	int32_t spec_id;
	const struct partition_value *values; /* by the spec's fields */
	struct span path;	/* "K=V/K=V", each step fit to name a folder */
	struct digest identity; /* equal when the spec and the values are */
};

/* What a manifest list says of one field's values in one manifest. */
struct partition_summary {
	bool contains_null;
	bool has_no_nan;	  /* false if that is not recorded */
	struct span lower, upper; /* `data` is NULL if not recorded */
};

/* `source` is NULL if no schema has the column any more. */
struct type partition_field_type(enum transform transform,
				 const struct field *source);

/* Fills `path` and `identity` from the values. */
MUST_CHECK int partition_finish(struct partition *partition,
				const struct spec *spec, struct arena *arena,
				struct error *err);

/* Whether values count years, months or hours, which have no type to say so. */
static inline bool partition_counts_periods(enum transform transform)
{
	return transform == TRANSFORM_YEAR || transform == TRANSFORM_MONTH ||
	       transform == TRANSFORM_HOUR;
}

/* Appends a value that is not null as Iceberg shows it to people. */
MUST_CHECK int partition_put_human(struct buffer *out, enum transform transform,
				   const struct partition_value *value,
				   struct error *err);

/*
 * Whether a manifest may hold files at or below the K=V steps of `path`.
 * `summaries` is NULL, or has one for each of the spec's fields.
 */
bool partition_may_match(const struct partition_type *type,
			 const struct partition_summary *summaries,
			 struct span path);
