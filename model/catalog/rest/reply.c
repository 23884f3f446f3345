#include "model/catalog/rest/reply.h"

#include "model/base/jscan.h"
#include "model/io/location.h"
#include "model/io/remote/vendor.h"

#define HEAD_TABLE "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}"
#define LIST_VIEWS "GET /v1/{prefix}/namespaces/{namespace}/views"

static int pick(struct span body, const struct jscan_field *fields,
		size_t count, struct error *err)
{
	struct span text = span_trim(body);
	const char *end = text.data + text.len;

	if (!span_starts(text, SPAN("{")) ||
	    jscan_object(text.data, end, fields, count) != end)
		return error_damaged(err, "the reply is not a JSON object");
	return 0;
}

/* Replaces what `out` holds by the text of a JSON value. */
static int get_text(struct buffer *out, struct span value, struct error *err)
{
	out->len = 0;
	jscan_put_text(out, value);
	return buffer_check(out, err);
}

int rest_parse_config(struct rest_config *out, struct span body,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	struct span endpoints = { 0 }, endpoint;
	const struct jscan_field fields[] = {
		{ SPAN("defaults"), &out->defaults },
		{ SPAN("overrides"), &out->overrides },
		{ SPAN("endpoints"), &endpoints },
	};

	*out = (struct rest_config){ 0 };
	TRY(pick(body, fields, COUNT_OF(fields), err));
	endpoints = jscan_elements(endpoints);
	while (jscan_next_element(&endpoints, &endpoint)) {
		TRY(get_text(&text, endpoint, err));
		out->answers_head |= span_is(buffer_span(&text), HEAD_TABLE);
		out->has_views |= span_is(buffer_span(&text), LIST_VIEWS);
	}
	return 0;
}

int rest_parse_table(struct rest_table *out, struct span body,
		     struct error *err)
{
	const struct jscan_field fields[] = {
		{ SPAN("metadata-location"), &out->location },
		{ SPAN("metadata"), &out->metadata },
		{ SPAN("config"), &out->config },
		{ SPAN("storage-credentials"), &out->credentials },
	};

	*out = (struct rest_table){ 0 };
	TRY(pick(body, fields, COUNT_OF(fields), err));
	if (!jscan_is_string(out->location))
		return error_damaged(err, "the reply has no metadata-location");
	return 0;
}

/* Puts in `name` the level that follows `parent`, if there is one. */
static int get_child(struct buffer *name, struct span namespace,
		     struct identifier parent, struct error *err)
{
	struct span rest = jscan_elements(namespace), level;

	if (!span_starts(namespace, SPAN("[")))
		return error_damaged(err, "a listed namespace is not a list");
	for (size_t i = 0; jscan_next_element(&rest, &level); i++) {
		if (!jscan_is_string(level))
			return error_damaged(err, "a namespace is not text");
		TRY(get_text(name, level, err));
		if (i == parent.count)
			return 0;
		if (!span_is(buffer_span(name), parent.levels[i]))
			break;
	}
	name->len = 0;
	return 0;
}

static int get_table(struct buffer *name, struct span identifier,
		     struct error *err)
{
	struct span value = jscan_get(identifier, "name");

	if (!jscan_is_string(value))
		return error_damaged(err, "a listed table has no name");
	return get_text(name, value, err);
}

int rest_parse_page(struct map *names, struct buffer *token,
		    enum catalog_kind kind, struct identifier parent,
		    struct span body, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	struct span items = { 0 }, next = { 0 }, problem = { 0 }, item;
	const struct jscan_field fields[] = {
		{ span_of(kind == CATALOG_NAMESPACE ? "namespaces" :
						      "identifiers"),
		  &items },
		{ SPAN("next-page-token"), &next },
		{ SPAN("error"), &problem },
	};
	size_t index;

	TRY(pick(body, fields, COUNT_OF(fields), err));
	/* The protocol lets an empty list be left out. */
	if (items.len ? items.data[0] != '[' : problem.len)
		return error_damaged(err, "the reply is not a listing");
	items = jscan_elements(items);
	while (jscan_next_element(&items, &item)) {
		TRY(kind != CATALOG_NAMESPACE ?
			    get_table(&name, item, err) :
			    get_child(&name, item, parent, err));
		if (name.len)
			TRY(map_add(names, buffer_span(&name), &index, err));
	}
	jscan_put_text(token, next);
	return buffer_check(token, err);
}

int rest_merge_credential(struct properties *out, struct span credentials,
			  const char *location, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	SCOPED(buffer_release) struct buffer prefix = { 0 };
	struct span rest = jscan_elements(credentials), item, best = { 0 };
	size_t best_len = 0;

	while (jscan_next_element(&rest, &item)) {
		TRY(get_text(&text, jscan_get(item, "prefix"), err));
		prefix.len = 0;
		/* A prefix can be as little as a scheme's name. */
		if (location_is_remote(buffer_span(&text)))
			location_normalise(&prefix, buffer_span(&text));
		else
			buffer_put(&prefix, buffer_span(&text));
		TRY(buffer_check(&prefix, err));
		if (prefix.len >= best_len &&
		    span_starts(span_of(location), buffer_span(&prefix))) {
			best = jscan_get(item, "config");
			best_len = prefix.len;
		}
	}
	return vendor_merge_settings(out, best, err);
}

int64_t rest_keys_expire_ms(const struct rest_table *table)
{
	struct span rest = jscan_elements(table->credentials), item;
	int64_t first = vendor_expiry_ms(table->config);

	while (jscan_next_element(&rest, &item)) {
		int64_t time_ms = vendor_expiry_ms(jscan_get(item, "config"));

		first = MIN(first, time_ms);
	}
	return first == INT64_MAX ? 0 : first;
}
