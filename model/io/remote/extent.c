#include "model/io/remote/extent.h"

#include <time.h>

struct digest object_stamp(struct span etag, uint64_t size)
{
	struct digest stamp = { 0 };

	span_skip(&etag, SPAN("W/"));
	if (span_skip(&etag, SPAN("\"")))
		etag = span_split(&etag, '"');
	digest_add_span(&stamp, etag);
	digest_add_number(&stamp, size);
	return stamp;
}

bool object_parse_size(struct span text, uint64_t *out)
{
	int64_t value;

	if (!span_to_int64(text, &value) || value < 0)
		return false;
	*out = (uint64_t)value;
	return true;
}

/* "bytes FIRST-LAST/SIZE" */
static bool take_range(struct extent *out, struct span text)
{
	uint64_t last;

	if (!span_skip(&text, SPAN("bytes ")))
		return false;
	/* How some stores give the tail of an empty object. */
	if (span_ends(text, SPAN("/0")))
		return true;
	if (!object_parse_size(span_split(&text, '-'), &out->offset) ||
	    !object_parse_size(span_split(&text, '/'), &last) ||
	    !object_parse_size(text, &out->object.size))
		return false;
	out->len = last - out->offset + 1;
	return out->offset <= last && last < out->object.size;
}

int64_t object_parse_date(struct span date)
{
	char text[64] = "";
	struct tm civil = { 0 };

	if (date.len && date.len < sizeof(text))
		memcpy(text, date.data, date.len);
	return strptime(text, "%a, %d %b %Y %H:%M:%S", &civil) ?
		       (int64_t)timegm(&civil) * 1000 :
		       0;
}

int extent_parse(struct extent *out, const struct http_reply *reply,
		 struct error *err)
{
	struct span etag = http_header(reply, "ETag");

	*out = (struct extent){ 0 };
	if (reply->status == HTTP_PARTIAL_CONTENT) {
		if (!take_range(out, http_header(reply, "Content-Range")))
			return error_set(err, -EIO,
					 "the server's Content-Range is bad");
	} else if (object_parse_size(http_header(reply, "Content-Length"),
				     &out->len)) {
		out->object.size = out->len;
	} else {
		return error_set(err, -EIO,
				 "the server ignored the range, and gave no "
				 "length");
	}
	out->object.modified_ms =
		object_parse_date(http_header(reply, "Last-Modified"));
	out->object.stamp =
		object_stamp(etag.data ? etag : SPAN(""), out->object.size);
	return 0;
}
