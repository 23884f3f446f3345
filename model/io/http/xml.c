#include "model/io/http/xml.h"

#include <expat.h>
#include <limits.h>

struct walk {
	XML_Parser parser;
	const struct xml_visitor *visitor;
	struct buffer path; /* each open element's name, and a '/' */
	size_t root_len;
	struct buffer text;
	struct buffer attributes;
	int rc;
	struct error *err;
};

static void stop(struct walk *w, int rc)
{
	if (rc < 0 && !w->rc) {
		w->rc = rc;
		XML_StopParser(w->parser, XML_FALSE);
	}
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct walk *w = context;

	if (!w->path.len)
		w->root_len = strlen(name);
	buffer_puts(&w->path, name);
	buffer_putc(&w->path, '/');
	w->text.len = w->attributes.len = 0;
	for (; *attributes; attributes += 2)
		buffer_printf(&w->attributes, " %s=%s", attributes[0],
			      attributes[1]);
	buffer_putc(&w->attributes, ' ');
	stop(w, buffer_check(&w->path, w->err));
	stop(w, buffer_check(&w->attributes, w->err));
}

static void on_text(void *context, const char *text, int len)
{
	struct walk *w = context;

	buffer_append(&w->text, text, (size_t)len);
	stop(w, buffer_check(&w->text, w->err));
}

static void on_end(void *context, const char *name)
{
	struct walk *w = context;
	struct xml_element element;

	if (w->rc)
		return;
	element = (struct xml_element){
		.root = { w->path.data, w->root_len },
		.path = span_after(buffer_span(&w->path), w->root_len + 1),
		.text = buffer_span(&w->text),
		.attributes = buffer_text(&w->attributes),
	};
	element.path.len -= element.path.len > 0;
	stop(w, w->visitor->visit(w->visitor->context, &element, w->err));
	w->path.len -= strlen(name) + 1;
}

/* No service sends one, and its entities could blow a reply up. */
static void on_doctype(void *context, const char *name, const char *system_id,
		       const char *public_id, int has_subset)
{
	struct walk *w = context;

	(void)name, (void)system_id, (void)public_id, (void)has_subset;
	stop(w, error_damaged(w->err, "the reply is a page, not %s's XML",
			      w->visitor->service));
}

static int run_parser(struct walk *w, struct span xml)
{
	enum XML_Error code;

	XML_SetUserData(w->parser, w);
	XML_SetElementHandler(w->parser, on_start, on_end);
	XML_SetCharacterDataHandler(w->parser, on_text);
	XML_SetStartDoctypeDeclHandler(w->parser, on_doctype);
	if (XML_Parse(w->parser, xml.data, (int)MIN(xml.len, INT_MAX),
		      XML_TRUE) == XML_STATUS_OK ||
	    w->rc)
		return w->rc;
	code = XML_GetErrorCode(w->parser);
	return code == XML_ERROR_NO_MEMORY ?
		       error_memory(w->err) :
		       error_damaged(w->err, "the reply is not %s's XML: %s",
				     w->visitor->service,
				     XML_ErrorString(code));
}

int xml_walk(struct span xml, const struct xml_visitor *visitor,
	     struct error *err)
{
	struct walk w = { XML_ParserCreate(NULL), visitor, .err = err };
	int rc = w.parser ? run_parser(&w, xml) : error_memory(err);

	XML_ParserFree(w.parser);
	buffer_release(&w.path);
	buffer_release(&w.text);
	buffer_release(&w.attributes);
	return rc;
}
