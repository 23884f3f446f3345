#include "model/io/azure/reply.h"

#include <strings.h>

#include "model/base/escape.h"
#include "model/io/azure/account.h"
#include "model/io/http/xml.h"
#include "model/io/remote/extent.h"

/* A name that XML cannot spell comes percent-encoded. */
static int take_name(struct store_page *page, const struct xml_element *element,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };

	if (strstr(element->attributes, " Encoded=true "))
		unescape_percent(&name, element->text);
	else
		buffer_put(&name, element->text);
	TRY(buffer_check(&name, err));
	return store_page_keep(page, buffer_span(&name),
			       &page->draft.entry.name, err);
}

/*
 * A folder can be an empty blob: always in an account with a hierarchical
 * namespace, and elsewhere if Hadoop made it.
 */
static bool marks_folder(struct span path, struct span text)
{
	const struct span marker = SPAN("Metadata/hdi_isfolder");

	if (span_is(path, "Properties/ResourceType"))
		return span_is(text, "directory");
	return path.len == marker.len &&
	       !strncasecmp(path.data, marker.data, path.len) &&
	       span_is(text, "true");
}

static int take_detail(struct store_page *page, struct span path,
		       struct span text, struct error *err)
{
	struct store_page_draft *draft = &page->draft;
	struct file_status *status = &draft->entry.status;

	status->is_folder |= marks_folder(path, text);
	if (span_is(path, "Properties/Etag"))
		return store_page_keep(page, text, &draft->etag, err);
	if (span_is(path, "Properties/Content-Length"))
		draft->sized = object_parse_size(text, &status->size);
	if (span_is(path, "Properties/Last-Modified"))
		status->modified_ms = object_parse_date(text);
	return 0;
}

static int take_listed(void *context, const struct xml_element *element,
		       struct error *err)
{
	struct store_page *page = context;
	struct span path = element->path;

	if (!span_is(element->root, "EnumerationResults"))
		return error_damaged(
			err,
			"the reply is not a listing; is " AZURE_ACCOUNT_HOST
			" a Blob server?");
	if (span_is(path, "NextMarker")) {
		page->truncated = element->text.len > 0;
		return store_page_keep(page, element->text, &page->next_token,
				       err);
	}
	if (span_is(path, "Blobs/BlobPrefix"))
		return store_page_add(page, true, err);
	if (span_is(path, "Blobs/Blob"))
		/* Without its time, a new file would pass for an old orphan. */
		return page->draft.entry.status.modified_ms ?
			       store_page_add(page, false, err) :
			       error_damaged(err,
					     "a listed object's time is bad");
	if (span_is(path, "Blobs/Blob/Name") ||
	    span_is(path, "Blobs/BlobPrefix/Name"))
		return take_name(page, element, err);
	return span_skip(&path, SPAN("Blobs/Blob/")) ?
		       take_detail(page, path, span_trim(element->text), err) :
		       0;
}

int azure_parse_page(struct store_page *out, struct span body,
		     struct error *err)
{
	return xml_walk(
		body, &(struct xml_visitor){ "Azure", take_listed, out }, err);
}

static int take_words(void *context, const struct xml_element *element,
		      struct error *err)
{
	struct span text = span_trim(element->text);
	struct buffer *words = context;

	if (!span_is(element->root, "Error") ||
	    !(span_is(element->path, "Code") ||
	      span_is(element->path, "Message") ||
	      span_is(element->path, "AuthenticationErrorDetail")))
		return 0;
	if (words->len)
		buffer_puts(words,
			    span_is(element->path, "Message") ? ": " : " ");
	/* The next lines give the request's id and time. */
	buffer_put(words, span_split(&text, '\n'));
	return buffer_check(words, err);
}

int azure_parse_problem(const struct http_reply *reply,
			struct store_problem *out, struct error *err)
{
	const struct xml_visitor visitor = { "Azure", take_words, &out->words };
	struct span words, code;

	if (xml_walk(buffer_span(&reply->body), &visitor, err) == -ENOMEM)
		return -ENOMEM;
	words = buffer_span(&out->words);
	code = span_split(&words, ':');
	/* How a closed container answers strangers: no blob is missing. */
	if (span_is(code, "ResourceNotFound") ||
	    span_is(code, "PublicAccessNotPermitted"))
		out->rc = -EACCES;
	if (span_is(code, "AuthenticationFailed") ||
	    span_is(code, "InvalidAuthenticationInfo"))
		out->own_advice = "check the key, SAS or token, and if it has "
				  "lapsed, give a new one or log in again";
	if (span_is(code, "AuthorizationPermissionMismatch"))
		out->advice =
			"reading takes the role Storage Blob Data Reader, "
			"or a SAS that may read and list";
	return 0;
}
