/* A partition spec: immutable, and shared by every version that has it. */
#pragma once

#include <stdatomic.h>

#include "model/base/arena.h"
#include "model/base/error.h"

enum transform {
	TRANSFORM_IDENTITY,
	TRANSFORM_BUCKET,
	TRANSFORM_TRUNCATE,
	TRANSFORM_YEAR,
	TRANSFORM_MONTH,
	TRANSFORM_DAY,
	TRANSFORM_HOUR,
	TRANSFORM_VOID,
	TRANSFORM_UNKNOWN,
};

struct spec_field {
	const char *name;
	int32_t id;
	int32_t source_id;
	enum transform transform;
	int32_t width; /* of bucket or truncate; 0 if it has none that is valid
			*/
	const char *transform_name; /* as recorded, such as "bucket[16]" */
};

struct spec {
	atomic_uint refs;
	int32_t id;
	struct span json; /* as recorded: an object, or v1's bare list */
	struct spec_field *fields;
	size_t field_count;
	bool is_partitioned; /* has a field that is not void */
	struct arena arena;
};

/* `json` has been validated, and is copied. */
MUST_CHECK int spec_parse(struct spec **out, struct span json,
			  struct error *err);

struct spec *spec_ref(struct spec *spec);
void spec_unref(struct spec *spec);
