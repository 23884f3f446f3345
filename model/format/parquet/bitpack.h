/*
 * Numbers of one width, packed from each byte's lowest bit up. These functions
 * read whole words, up to BITPACK_SLACK bytes past the last number.
 */
#pragma once

#include "model/base/buffer.h"

#define BITPACK_SLACK 16

_Static_assert(BITPACK_SLACK <= BUFFER_SLACK, "a buffer is safe to unpack");

struct bitpack {
	const char *data;
	unsigned width; /* 0 to 64 */
	size_t next;	/* which number */
};

/* Takes `count` numbers, and gives the greatest. */
uint64_t bitpack_take(struct bitpack *in, size_t count, uint64_t *out);

/* For widths of at most 8. */
void bitpack_take_bytes(struct bitpack *in, size_t count, uint8_t *out);
