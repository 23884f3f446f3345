#include "model/catalog/glue/reply.h"

#include "model/base/jscan.h"

/* The member of a whole body that is called `key`, and opens with `bracket`. */
static int get_member(struct span *out, struct span body, const char *key,
		      char bracket, struct error *err)
{
	struct span text = span_trim(body);
	const struct jscan_field field = { span_of(key), out };

	*out = (struct span){ 0 };
	if (!span_starts(text, SPAN("{")) ||
	    jscan_object(text.data, text.data + text.len, &field, 1) !=
		    text.data + text.len)
		return error_damaged(err, "the reply is not a JSON object");
	if (!out->len || out->data[0] != bracket)
		return error_damaged(err, "the reply has no %s", key);
	return 0;
}

static int get_name(struct buffer *out, struct span object, struct error *err)
{
	struct span name = jscan_get(object, "Name");

	if (!jscan_is_string(name))
		return error_damaged(err, "a database or a table has no Name");
	out->len = 0;
	jscan_put_text(out, name);
	return buffer_check(out, err);
}

static void put_parameter(struct buffer *out, struct span table,
			  const char *name)
{
	jscan_put_text(out, jscan_get(jscan_get(table, "Parameters"), name));
}

static int parse_page(struct catalog_names *out, struct buffer *token,
		      bool of_tables, struct span body, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	SCOPED(buffer_release) struct buffer type = { 0 };
	struct span items, item;

	TRY(get_member(&items, body, of_tables ? "TableList" : "DatabaseList",
		       '[', err));
	for (items = jscan_elements(items);
	     jscan_next_element(&items, &item);) {
		TRY(get_name(&name, item, err));
		type.len = 0;
		put_parameter(&type, item, "table_type");
		TRY(buffer_check(&type, err));
		TRY(of_tables ? metastore_add_name(out, buffer_span(&name),
						   buffer_span(&type), err) :
				catalog_names_add(out, CATALOG_NAMESPACE,
						  buffer_span(&name), err));
	}
	jscan_put_text(token, jscan_get(span_trim(body), "NextToken"));
	return buffer_check(token, err);
}

int glue_parse_databases(struct catalog_names *out, struct buffer *token,
			 struct span body, struct error *err)
{
	return parse_page(out, token, false, body, err);
}

int glue_parse_tables(struct catalog_names *out, struct buffer *token,
		      struct span body, struct error *err)
{
	return parse_page(out, token, true, body, err);
}

static int is_named(struct span object, const char *name, struct error *err)
{
	SCOPED(buffer_release) struct buffer found = { 0 };

	TRY(get_name(&found, object, err));
	return span_is(buffer_span(&found), name);
}

int glue_parse_database(const char *name, struct span body, struct error *err)
{
	struct span database;

	TRY(get_member(&database, body, "Database", '{', err));
	return is_named(database, name, err);
}

int glue_parse_table(struct metastore_entry *out, const char *name,
		     struct span body, struct error *err)
{
	struct span table;

	TRY(get_member(&table, body, "Table", '{', err));
	put_parameter(&out->type, table, "table_type");
	put_parameter(&out->location, table, "metadata_location");
	return is_named(table, name, err);
}

/* An exception's name may come as "NAMESPACE#NAME:ADDRESS". */
static struct span bare_name(struct span type)
{
	const char *mark;

	type = span_split(&type, ':');
	mark = memchr(type.data, '#', type.len);
	return mark ? span_between(mark + 1, type.data + type.len) : type;
}

void glue_put_problem(struct buffer *out, struct span type_header,
		      struct span body)
{
	SCOPED(buffer_release) struct buffer type = { 0 };
	struct span text = span_trim(body), stated = { 0 }, words = { 0 };
	const struct jscan_field fields[] = {
		{ SPAN("__type"), &stated },
		{ SPAN("Message"), &words },
		{ SPAN("message"), &words },
	};

	if (!span_starts(text, SPAN("{")) ||
	    !jscan_object(text.data, text.data + text.len, fields,
			  COUNT_OF(fields)))
		stated = words = (struct span){ 0 };
	buffer_put(&type, type_header);
	if (!type.len)
		jscan_put_text(&type, stated);
	out->failed |= type.failed;
	buffer_put(out, bare_name(buffer_span(&type)));
	buffer_puts(out, type.len && words.len ? ": " : "");
	jscan_put_text(out, words);
}
