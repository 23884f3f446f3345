/* The input is a reply from S3, taken both as its headers and as its body. */
#include "model/io/remote/extent.h"
#include "model/io/s3/reply.h"
#include "tests/fuzz/fuzz.h"

static void check_extent(const struct http_reply *reply)
{
	struct extent extent;
	struct error err;

	if (extent_parse(&extent, reply, &err) == 0 &&
	    extent.offset + extent.len > extent.object.size)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(s3_document_release) struct s3_document document = { 0 };
	SCOPED(http_reply_release) struct http_reply reply = { HTTP_OK };
	const struct span bytes = { (const char *)data, size };
	struct error err;

	buffer_put(&reply.headers, bytes);
	check_extent(&reply);
	reply.status = HTTP_PARTIAL_CONTENT;
	check_extent(&reply);
	if (s3_document_parse(&document, bytes, &err) < 0)
		return 0;
	for (size_t i = 0; i < document.page.entries.count; i++)
		if (strlen(document.page.entries.items[i].name.data) == 0)
			abort();
	return 0;
}
