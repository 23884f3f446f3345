/* What the headers of a reply say of an object, alike in every store. */
#pragma once

#include "model/io/http/message.h"
#include "model/io/storage.h"

/* The part of an object that a reply carries. */
struct extent {
	uint64_t offset;
	uint64_t len;
	struct file_status object;
};

/* From the headers of a successful reply, with a range or without. */
MUST_CHECK int extent_parse(struct extent *out, const struct http_reply *reply,
			    struct error *err);

/* For listings, which must describe an object as its headers do. */
struct digest object_stamp(struct span etag, uint64_t size);
bool object_parse_size(struct span text, uint64_t *out);
/* As in HTTP's headers; 0 for anything else. */
int64_t object_parse_date(struct span date);
