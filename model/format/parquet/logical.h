/* What the annotations of a schema element mean in Iceberg's terms. */
#pragma once

#include "model/format/parquet/schema.h"

/* The fields of a SchemaElement. */
enum {
	ELEMENT_PHYSICAL = 1,
	ELEMENT_LENGTH,
	ELEMENT_REPETITION,
	ELEMENT_NAME,
	ELEMENT_CHILD_COUNT,
	ELEMENT_CONVERTED,
	ELEMENT_SCALE,
	ELEMENT_PRECISION,
	ELEMENT_ID,
	ELEMENT_LOGICAL,
};

/* TYPE_STRUCT, TYPE_LIST, TYPE_MAP or TYPE_VARIANT. */
enum type_kind logical_group_kind(const struct thrift *element);

/*
 * An annotation that we do not know, or that does not suit the physical type,
 * is TYPE_UNSUPPORTED and no error: the column may never be wanted.
 */
MUST_CHECK int logical_leaf_type(const struct thrift *element,
				 struct leaf_type *out, struct error *err);
