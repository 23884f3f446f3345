#include "model/io/s3/reply.h"

#include <expat.h>
#include <limits.h>
#include <time.h>

#include "model/base/calendar.h"

struct parse {
	XML_Parser parser;
	struct s3_document *document;
	unsigned depth;
	struct buffer text; /* of the element in hand */
	/* Of the object or prefix in hand. */
	struct storage_entry entry;
	struct span etag;
	bool sized;
	int rc;
	struct error *err;
};

/* The same for an object, whether it was listed or read. */
static struct digest stamp_of(struct span etag, uint64_t size)
{
	struct digest stamp = { 0 };

	span_skip(&etag, SPAN("W/"));
	if (span_skip(&etag, SPAN("\"")))
		etag = span_split(&etag, '"');
	digest_add_span(&stamp, etag);
	digest_add_number(&stamp, size);
	return stamp;
}

static bool to_size(struct span text, uint64_t *out)
{
	int64_t value;

	if (!span_to_int64(text, &value) || value < 0)
		return false;
	*out = (uint64_t)value;
	return true;
}

/* With any number of digits after the point. */
static bool to_instant(struct span text, int64_t *time_ms)
{
	int64_t days, nanos, offset_s;
	size_t digits;

	if (!calendar_take_date(&text, &days) || !span_skip(&text, SPAN("T")) ||
	    !calendar_take_clock(&text, &nanos, &digits) ||
	    !calendar_take_offset(&text, &offset_s) || text.len ||
	    days < -INT32_MAX || days > INT32_MAX)
		return false;
	*time_ms = days * MILLIS_PER_DAY + nanos / 1000000 - offset_s * 1000;
	return true;
}

static int keep(struct parse *p, struct span *out)
{
	struct span text = buffer_span(&p->text);

	*out = (struct span){ arena_copy(&p->document->arena, text), text.len };
	return out->data ? 0 : error_memory(p->err);
}

static int end_detail(struct parse *p, const char *name)
{
	struct span text = span_trim(buffer_span(&p->text));

	if (!strcmp(name, "Key") || !strcmp(name, "Prefix"))
		return keep(p, &p->entry.name);
	if (!strcmp(name, "ETag"))
		return keep(p, &p->etag);
	if (!strcmp(name, "Size"))
		p->sized = to_size(text, &p->entry.status.size);
	if (!strcmp(name, "LastModified") &&
	    !to_instant(text, &p->entry.status.modified_ms))
		return error_damaged(p->err, "a listed object's time is bad");
	return 0;
}

static int end_entry(struct parse *p, bool is_folder)
{
	struct file_status *status = &p->entry.status;

	if (!p->entry.name.len || (!is_folder && !p->sized))
		return error_damaged(p->err,
				     "a listed object lacks its key or size");
	status->is_folder = is_folder;
	status->stamp = stamp_of(p->etag, status->size);
	return vector_add(&p->document->entries, p->err, p->entry);
}

static int end_member(struct parse *p, const char *name)
{
	struct s3_document *document = p->document;

	if (!strcmp(name, "Contents"))
		return end_entry(p, false);
	if (!strcmp(name, "CommonPrefixes"))
		return end_entry(p, true);
	if (!strcmp(name, "NextContinuationToken"))
		return keep(p, &document->next_token);
	if (!strcmp(name, "Code"))
		return keep(p, &document->code);
	if (!strcmp(name, "Message"))
		return keep(p, &document->message);
	if (!strcmp(name, "Region"))
		return keep(p, &document->region);
	if (!strcmp(name, "IsTruncated"))
		document->truncated =
			!span_is(span_trim(buffer_span(&p->text)), "false");
	return 0;
}

static void stop(struct parse *p, int rc)
{
	if (rc < 0 && !p->rc) {
		p->rc = rc;
		XML_StopParser(p->parser, XML_FALSE);
	}
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct parse *p = context;

	(void)attributes;
	p->text.len = 0;
	if (++p->depth == 1)
		p->document->is_listing = !strcmp(name, "ListBucketResult");
	if (p->depth == 2) {
		p->entry = (struct storage_entry){ 0 };
		p->etag = (struct span){ "", 0 };
		p->sized = false;
	}
}

static void on_text(void *context, const char *text, int len)
{
	struct parse *p = context;

	buffer_append(&p->text, text, (size_t)len);
	stop(p, buffer_check(&p->text, p->err));
}

static void on_end(void *context, const char *name)
{
	struct parse *p = context;

	if (!p->rc && p->depth == 3)
		stop(p, end_detail(p, name));
	if (!p->rc && p->depth == 2)
		stop(p, end_member(p, name));
	p->depth--;
}

/* S3 sends none, and its entities could blow a reply up. */
static void on_doctype(void *context, const char *name, const char *system_id,
		       const char *public_id, int has_subset)
{
	struct parse *p = context;

	(void)name, (void)system_id, (void)public_id, (void)has_subset;
	stop(p, error_damaged(p->err, "the reply is a page, not S3's XML"));
}

static int run_parser(struct parse *p, struct span xml)
{
	enum XML_Error code;

	XML_SetUserData(p->parser, p);
	XML_SetElementHandler(p->parser, on_start, on_end);
	XML_SetCharacterDataHandler(p->parser, on_text);
	XML_SetStartDoctypeDeclHandler(p->parser, on_doctype);
	if (XML_Parse(p->parser, xml.data, (int)MIN(xml.len, INT_MAX),
		      XML_TRUE) == XML_STATUS_OK ||
	    p->rc)
		return p->rc;
	code = XML_GetErrorCode(p->parser);
	return code == XML_ERROR_NO_MEMORY ?
		       error_memory(p->err) :
		       error_damaged(p->err, "the reply is not S3's XML: %s",
				     XML_ErrorString(code));
}

int s3_document_parse(struct s3_document *out, struct span xml,
		      struct error *err)
{
	struct parse p = { XML_ParserCreate(NULL), out, .err = err };
	int rc = p.parser ? run_parser(&p, xml) : error_memory(err);

	XML_ParserFree(p.parser);
	buffer_release(&p.text);
	return rc;
}

void s3_document_release(struct s3_document *document)
{
	vector_release(&document->entries);
	arena_release(&document->arena);
}

/* "bytes FIRST-LAST/SIZE" */
static bool take_range(struct s3_extent *out, struct span text)
{
	uint64_t last;

	if (!span_skip(&text, SPAN("bytes ")))
		return false;
	/* How some stores give the tail of an empty object. */
	if (span_ends(text, SPAN("/0")))
		return true;
	if (!to_size(span_split(&text, '-'), &out->offset) ||
	    !to_size(span_split(&text, '/'), &last) ||
	    !to_size(text, &out->object.size))
		return false;
	out->len = last - out->offset + 1;
	return out->offset <= last && last < out->object.size;
}

static int64_t modified_ms(struct span date)
{
	char text[64] = "";
	struct tm civil = { 0 };

	if (date.len && date.len < sizeof(text))
		memcpy(text, date.data, date.len);
	return strptime(text, "%a, %d %b %Y %H:%M:%S", &civil) ?
		       (int64_t)timegm(&civil) * 1000 :
		       0;
}

int s3_extent_parse(struct s3_extent *out, const struct http_reply *reply,
		    struct error *err)
{
	struct span etag = http_header(reply, "ETag");

	*out = (struct s3_extent){ 0 };
	if (reply->status == HTTP_PARTIAL_CONTENT) {
		if (!take_range(out, http_header(reply, "Content-Range")))
			return error_set(err, -EIO,
					 "the server's Content-Range is bad");
	} else if (to_size(http_header(reply, "Content-Length"), &out->len)) {
		out->object.size = out->len;
	} else {
		return error_set(err, -EIO,
				 "the server ignored the range, and gave no "
				 "length");
	}
	out->object.modified_ms =
		modified_ms(http_header(reply, "Last-Modified"));
	out->object.stamp =
		stamp_of(etag.data ? etag : SPAN(""), out->object.size);
	return 0;
}
