/* Writing the encoding that mixes repeated and bit-packed runs. */
#pragma once

#include "model/base/buffer.h"

/* Levels, a byte each, led by their length as version 1 pages have them. */
void runs_put_levels(struct buffer *out, struct span levels, unsigned highest);

/* Dictionary codes, led by their width. */
void runs_put_codes(struct buffer *out, const uint16_t *codes, size_t count,
		    unsigned highest);

/* Booleans, a byte each, as one packed run without a header. */
void runs_put_bits(struct buffer *out, struct span booleans);
