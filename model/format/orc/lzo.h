/* LZO1X decompression. Our own, as the usual library is under the GPL. */
#pragma once

#include "model/base/error.h"
#include "model/base/span.h"

/* As codec_unpack(). */
MUST_CHECK int lzo_unpack(struct span in, char *out, size_t capacity,
			  size_t *len, struct error *err);
