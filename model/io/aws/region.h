#pragma once

#include "model/io/http/url.h"

/* A region becomes part of a host's name, so nothing else may pass for one. */
static inline bool aws_is_region(struct span text)
{
	return text.len && text.len <= URL_LABEL_MAX_BYTES &&
	       url_is_made_of(text, "-_");
}
