/* Taking apart the binary encoding of variants. Everything is borrowed. */
#pragma once

#include "model/types/value.h"

/* Unsigned little-endian numbers of one width. */
struct variant_numbers {
	const char *data;
	size_t width;
};

/* The metadata: the names that objects refer to. */
struct variant_names {
	size_t count;
	struct variant_numbers offsets;
	struct span text;
};

/* One value, with whatever it holds still encoded. */
struct variant {
	struct type type; /* an object is a struct, and an array a list */
	size_t size_bytes;
	struct value value; /* of a primitive */

	/* Of an object or an array. */
	size_t count;
	struct variant_numbers name_ids;
	struct variant_numbers offsets;
	struct span body;
};

MUST_CHECK int variant_names_parse(struct variant_names *out,
				   struct span metadata, struct error *err);

/* Parses the value with which `bytes` starts. */
MUST_CHECK int variant_parse(struct variant *out, struct span bytes,
			     struct error *err);

/* Bytes that start with a member's value; empty if its offset is wrong. */
struct span variant_member(const struct variant *container, size_t index);

MUST_CHECK int variant_member_name(const struct variant *object, size_t index,
				   const struct variant_names *names,
				   struct span *out, struct error *err);
