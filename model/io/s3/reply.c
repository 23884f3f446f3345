#include "model/io/s3/reply.h"

#include <expat.h>
#include <limits.h>

#include "model/io/remote/extent.h"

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

static int keep(struct parse *p, struct span *out)
{
	struct span text = buffer_span(&p->text);

	*out = (struct span){ arena_copy(&p->document->page.arena, text),
			      text.len };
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
		p->sized = object_parse_size(text, &p->entry.status.size);
	if (!strcmp(name, "LastModified") &&
	    !object_parse_instant(text, &p->entry.status.modified_ms))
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
	status->stamp = object_stamp(p->etag, status->size);
	return vector_add(&p->document->page.entries, p->err, p->entry);
}

static int end_member(struct parse *p, const char *name)
{
	struct s3_document *document = p->document;

	if (!strcmp(name, "Contents"))
		return end_entry(p, false);
	if (!strcmp(name, "CommonPrefixes"))
		return end_entry(p, true);
	if (!strcmp(name, "NextContinuationToken"))
		return keep(p, &document->page.next_token);
	if (!strcmp(name, "Code"))
		return keep(p, &document->code);
	if (!strcmp(name, "Message"))
		return keep(p, &document->message);
	if (!strcmp(name, "Region"))
		return keep(p, &document->region);
	if (!strcmp(name, "IsTruncated"))
		document->page.truncated =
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
	store_page_release(&document->page);
}
