/* Listings that come a page at a time, each with a token for the next. */
#pragma once

#include "model/base/buffer.h"

/*
 * `get_page` takes a token, which is empty at first, and replaces it by the
 * next one, which is empty at the end. Only from the first page does -ENOENT
 * come back as it is: after that, part of a listing would pass for no name.
 */
MUST_CHECK int pages_follow(int (*get_page)(void *context, struct buffer *token,
					    struct error *err),
			    void *context, struct error *err);
