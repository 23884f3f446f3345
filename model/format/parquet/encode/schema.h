/* The schema of a file that we write: how each Iceberg field is stored. */
#pragma once

#include <stdatomic.h>

#include "model/format/parquet/encode/thrift.h"
#include "model/format/parquet/schema.h"

/*
 * Rows can break their schema's promises, as when a diff reads them under an
 * older one. The field then has to give way.
 */
enum concession {
	CONCEDE_NULLS = 1, /* a required field is stored as optional */
	CONCEDE_WIDTH = 2, /* as a long, a double, 38 digits or plain bytes */
};

/* A field as it is to be written. */
struct target {
	const struct field *field;
	struct origin origin; /* as a reader of the file would describe it */
	bool is_optional;
	const struct target *parent;
	struct target *children;
	size_t child_count; /* 0 for a leaf */

	/* Optional, for a decimal: how the data files store it. */
	struct leaf_type usual;
	unsigned granted;    /* concessions */
	atomic_uint demands; /* those that rows have been found to need */
};

struct target_schema {
	struct target root;
	struct target **leaves;
	size_t leaf_count;
	size_t element_count; /* in the footer's flat list */
};

/* `root` is a struct, and must outlive the schema. All goes in `arena`. */
MUST_CHECK int target_schema_init(struct target_schema *schema,
				  const struct field *root, struct arena *arena,
				  struct error *err);

/*
 * Works out levels and types anew, granting all demands. True if there was a
 * new one, which spoils all that has been encoded so far.
 */
bool target_schema_settle(struct target_schema *schema);

/* Puts the list of schema elements as the field `id`. */
void target_schema_put(const struct target_schema *schema,
		       struct thrift_writer *w, unsigned id);

/* Puts the names that lead to a leaf as the field `id`. */
void target_put_path(const struct target *leaf, struct thrift_writer *w,
		     unsigned id);

/* Parquet has no empty groups, and few of its readers know variants. */
static inline bool target_is_json(const struct target *target)
{
	return type_is_nested(target->field->type) && !target->child_count;
}

static inline bool target_has_items(const struct target *target)
{
	return target->field->type.kind == TYPE_LIST ||
	       target->field->type.kind == TYPE_MAP;
}

static inline void target_demand(struct target *target, enum concession what)
{
	target->demands |= what;
}
