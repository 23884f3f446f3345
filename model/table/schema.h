/* A table schema: immutable, and shared by every version that has it. */
#pragma once

#include <stdatomic.h>

#include "model/base/arena.h"
#include "model/base/hash.h"
#include "model/base/vector.h"
#include "model/types/field.h"

struct schema_column {
	const struct field *field;
	const char *path; /* such as "address.city" */
	const struct field *parent;
};

struct schema {
	atomic_uint refs;
	int32_t id;
	struct span json; /* as recorded */
	struct digest identity;
	struct field root;
	VECTOR(struct schema_column) columns; /* at any depth, by field id */
	struct arena arena;
};

/* `json` has been validated, and is copied. */
MUST_CHECK int schema_parse(struct schema **out, struct span json,
			    struct error *err);

/* NULL if the schema has no such field. */
const struct schema_column *schema_find(const struct schema *schema,
					int64_t field_id);

/* The ids of its identifier fields as recorded, for jscan_next_element(). */
struct span schema_identifier_ids(const struct schema *schema);

struct schema *schema_ref(struct schema *schema);
void schema_unref(struct schema *schema);
