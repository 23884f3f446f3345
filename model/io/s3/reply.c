#include "model/io/s3/reply.h"

#include "model/base/escape.h"
#include "model/io/http/xml.h"
#include "model/io/remote/extent.h"

static int take_listed(struct store_page *page, struct span path,
		       struct span text, struct error *err)
{
	struct store_page_draft *draft = &page->draft;
	struct file_status *status = &draft->entry.status;

	if (span_is(path, "Contents/Key") ||
	    span_is(path, "CommonPrefixes/Prefix"))
		return store_page_keep(page, text, &draft->entry.name, err);
	if (span_is(path, "Contents/ETag"))
		return store_page_keep(page, text, &draft->etag, err);
	if (span_is(path, "Contents/Size"))
		draft->sized =
			object_parse_size(span_trim(text), &status->size);
	if (span_is(path, "Contents/LastModified") &&
	    !http_parse_instant(span_trim(text), &status->modified_ms))
		return error_damaged(err, "a listed object's time is bad");
	if (span_is(path, "Contents") || span_is(path, "CommonPrefixes"))
		return store_page_add(page, !span_is(path, "Contents"), err);
	if (span_is(path, "NextContinuationToken"))
		return store_page_keep(page, text, &page->next_token, err);
	if (span_is(path, "IsTruncated"))
		page->truncated = !span_is(span_trim(text), "false");
	return 0;
}

static int take(void *context, const struct xml_element *element,
		struct error *err)
{
	struct s3_document *document = context;
	struct store_page *page = &document->page;
	struct span path = element->path, text = element->text;

	document->is_listing = span_is(element->root, "ListBucketResult");
	if (span_is(path, "Code"))
		return store_page_keep(page, text, &document->code, err);
	if (span_is(path, "Message"))
		return store_page_keep(page, text, &document->message, err);
	if (span_is(path, "Region"))
		return store_page_keep(page, text, &document->region, err);
	if (span_is(path, "EncodingType"))
		document->is_encoded = span_is(span_trim(text), "url");
	return take_listed(page, path, text, err);
}

/* As in a form, where '+' stands for a space. */
static int decode_key(struct store_page *page, struct span *key,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer plain = { 0 };

	for (size_t i = 0, start = 0; i <= key->len; i++) {
		if (i < key->len && key->data[i] != '+')
			continue;
		unescape_percent(
			&plain, span_between(key->data + start, key->data + i));
		buffer_puts(&plain, i < key->len ? " " : "");
		start = i + 1;
	}
	TRY(buffer_check(&plain, err));
	return store_page_keep(page, buffer_span(&plain), key, err);
}

int s3_document_parse(struct s3_document *out, struct span xml,
		      struct error *err)
{
	struct store_page *page = &out->page;

	TRY(xml_walk(xml, &(struct xml_visitor){ "S3", take, out }, err));
	for (size_t i = 0; out->is_encoded && i < page->entries.count; i++)
		TRY(decode_key(page, &page->entries.items[i].name, err));
	return 0;
}

void s3_document_release(struct s3_document *document)
{
	store_page_release(&document->page);
}
