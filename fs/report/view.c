/* The two files of a view. Each look asks the catalog again. */
#include "model/catalog/view.h"

#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "model/base/escape.h"
#include "model/base/jscan.h"
#include "model/base/jwrite.h"

static int load(const struct subject *subject, struct buffer *text,
		struct view *out, struct error *err)
{
	struct catalog *catalog = subject->catalog;

	TRY(catalog->ops->read_view(catalog, subject->name, text, err));
	return view_parse(out, buffer_span(text), err);
}

static int render_json(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	struct view view;

	TRY(load(subject, &text, &view, err));
	jwrite_copy(&(struct jwrite){ out }, NULL, view.json);
	return 0;
}

/* On one line, so that it stays inside its comment. */
static void put_in_comment(struct buffer *out, const char *before,
			   struct span json)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	jscan_put_text(&text, json);
	buffer_puts(out, before);
	escape_line(out, buffer_span(&text));
	out->failed |= text.failed;
}

/* What the query's names are relative to. */
static void put_defaults(struct buffer *out, const struct view *view)
{
	struct span rest = jscan_elements(view->default_namespace), level;

	if (view->default_catalog.len)
		put_in_comment(out,
			       "; default catalog: ", view->default_catalog);
	for (size_t i = 0; jscan_next_element(&rest, &level); i++)
		put_in_comment(out, i ? "." : "; default namespace: ", level);
}

/* As it was written, but for characters that would command a terminal. */
static void put_query(struct buffer *out, struct span json)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	struct span rest;

	jscan_put_text(&text, json);
	for (rest = span_trim(buffer_span(&text)); rest.len;) {
		struct span one = { rest.data, MAX(utf8_length(rest), 1) };

		if (one.data[0] && strchr("\t\n\\", one.data[0]))
			buffer_put(out, one);
		else if (!span_starts(rest, SPAN("\r\n")))
			escape_line(out, one);
		rest = span_after(rest, one.len);
	}
	buffer_putc(out, '\n');
	out->failed |= text.failed;
}

static int render_sql(const struct subject *subject, struct buffer *out,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	struct span rest, item;
	struct view view;
	size_t count = 0;

	TRY(load(subject, &text, &view, err));
	for (rest = jscan_elements(view.representations);
	     jscan_next_element(&rest, &item);) {
		if (!jscan_is_string(jscan_get(item, "sql")))
			continue;
		put_in_comment(out, count++ ? "\n-- dialect: " : "-- dialect: ",
			       jscan_get(item, "dialect"));
		put_defaults(out, &view);
		buffer_putc(out, '\n');
		put_query(out, jscan_get(item, "sql"));
	}
	return count ? 0 :
		       error_set(err, -ENOTSUP,
				 "the view has no SQL; view.json has what it "
				 "does have");
}

const struct report view_sql = { DEPENDS_ON_MOMENT, render_sql,
				 .is_cheap = cost_never };
const struct report view_json = { DEPENDS_ON_MOMENT, render_json,
				  .is_cheap = cost_never };
