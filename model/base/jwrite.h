/*
 * Writes JSON, minding the commas and the indentation. Every `key` names a
 * member of the enclosing object, and is NULL anywhere else.
 */
#pragma once

#include "model/base/buffer.h"

struct jwrite {
	struct buffer *out;
	bool compact; /* on one line */
	unsigned depth;
	bool has_items;
	bool keyed; /* jwrite_key() has begun the next item */
};

/* Begins an item whose value the caller then appends to `out`. */
void jwrite_item(struct jwrite *w, const char *key);

/* Names the next item, for a key that is not a C string. */
void jwrite_key(struct jwrite *w, struct span key);

/* `bracket` is one of {, [, } and ]. The outermost close ends the line. */
void jwrite_open(struct jwrite *w, const char *key, char bracket);
void jwrite_close(struct jwrite *w, char bracket);

void jwrite_literal(struct jwrite *w, const char *key, const char *json);
void jwrite_number(struct jwrite *w, const char *key, int128_t number);
void jwrite_instant(struct jwrite *w, const char *key, int64_t time_ms);
/* Null if `text.data` is. */
void jwrite_text(struct jwrite *w, const char *key, struct span text);

/* Lays validated JSON out anew. An empty span is null. */
void jwrite_copy(struct jwrite *w, const char *key, struct span json);
