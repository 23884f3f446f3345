/* The XML in which some services reply. */
#pragma once

#include "model/base/buffer.h"

/* Lent for the call. */
struct xml_element {
	struct span root; /* the name of the outermost element */
	struct span path; /* from there, as in "Blobs/Blob/Name" */
	/* Of an element without children. */
	struct span text;
	const char *attributes; /* as in " Encoded=true Kind=a " */
};

struct xml_visitor {
	const char *service; /* for messages */
	/* Called as each element ends. */
	int (*visit)(void *context, const struct xml_element *element,
		     struct error *err);
	void *context;
};

MUST_CHECK int xml_walk(struct span xml, const struct xml_visitor *visitor,
			struct error *err);
