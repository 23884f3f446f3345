/* Taking checked values out of metadata JSON that has been validated. */
#pragma once

#include "model/base/arena.h"
#include "model/base/jscan.h"

/* Stands for an absent number where real ones are never negative. */
#define UNKNOWN (-1)

/* Adds counts that may be UNKNOWN or absurd, without overflow. */
static inline int64_t count_add(int64_t a, int64_t b)
{
	int64_t sum;

	return a < 0 || b < 0 || __builtin_add_overflow(a, b, &sum) ? UNKNOWN :
								      sum;
}

/* An id of a field, schema or spec: 0 to INT32_MAX. */
bool json_fields_id(struct span json, int32_t *out);

/* Gives UNKNOWN for an absent value. False for one that is no number. */
bool json_fields_optional(struct span json, int64_t *out);

size_t json_fields_count(struct span array);

/* A value's text, in `arena`; a NUL inside it ends it. */
MUST_CHECK int json_fields_text(struct span json, struct arena *arena,
				const char **out, struct error *err);

/* As json_fields_text(), for `what` must be a string and hold no NUL. */
MUST_CHECK int json_fields_name(struct span json, const char *what,
				struct arena *arena, const char **out,
				struct error *err);

/* Checks a file's location: not empty, not too long, and without a NUL. */
MUST_CHECK int json_fields_check_location(struct span location,
					  const char *what, struct error *err);
