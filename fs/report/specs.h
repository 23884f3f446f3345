/* Partition specs as text. */
#pragma once

#include "fs/report/humanize.h"

/* Each spec as an item of an open array, in v2's form whatever the table's. */
void specs_put_json(struct jwrite *w, const struct table_context *context);

/* Such as "day(ordered_at), region". */
void specs_put_words(struct buffer *out, const struct table_context *context,
		     const struct spec *spec);
