/*
 * A validating JSON scanner that builds nothing: values are spans of the text.
 * It serves where jansson cannot: arrays of 40,000 snapshots, and integers
 * above INT64_MAX.
 */
#pragma once

#include "model/base/buffer.h"

struct jscan_member {
	struct span key; /* between the quotes, escapes not undone */
	struct span value;
};

/* A member to pick out of an object. `value` stays empty if absent or null. */
struct jscan_field {
	struct span key;
	struct span *value;
};

const char *jscan_space(const char *at, const char *end);

/* The end of the value at `at`, or NULL if it is invalid or cut short. */
const char *jscan_value(const char *at, const char *end);

/* As jscan_value() for an object, filling `fields` along the way. */
const char *jscan_object(const char *at, const char *end,
			 const struct jscan_field *fields, size_t count);

/*
 * The rest take values that have been validated, or empty spans. The two
 * iterators consume `rest`, which starts as a whole object or array; anything
 * else has no members.
 */
struct span jscan_members(struct span object);
struct span jscan_elements(struct span array);
bool jscan_next_member(struct span *rest, struct jscan_member *member);
bool jscan_next_element(struct span *rest, struct span *element);

/* An object's member; empty if it is absent or null. */
struct span jscan_get(struct span object, const char *key);

/* Appends the text of a string, or of any other value as it is written. */
void jscan_put_text(struct buffer *out, struct span value);

/* Appends what a key, or the inside of a string, stands for. */
void jscan_unescape(struct buffer *out, struct span escaped);

/* An integer, bare or in quotes. */
bool jscan_int128(struct span value, int128_t *out);
bool jscan_int64(struct span value, int64_t *out);
int64_t jscan_int64_or(struct span value, int64_t fallback);

static inline bool jscan_is_string(struct span value)
{
	return value.len && value.data[0] == '"';
}
