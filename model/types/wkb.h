/* Geometries: from well-known binary to well-known text. */
#pragma once

#include "model/base/buffer.h"

/* Appends text such as "POINT (30 10)", which needs no escapes in JSON. */
MUST_CHECK int wkb_put_text(struct buffer *out, struct span wkb,
			    struct error *err);
