#include "fs/report/values.h"

#include "model/base/cursor.h"
#include "model/types/value_text.h"

int values_put(struct jwrite *w, const char *key, enum transform transform,
	       const struct partition_value *value, struct error *err)
{
	jwrite_item(w, key);
	if (value->value.is_null || !partition_counts_periods(transform))
		return value_text_json(w->out, value->type, value->value, err);
	buffer_putc(w->out, '"');
	TRY(partition_put_human(w->out, transform, value, err));
	buffer_putc(w->out, '"');
	return 0;
}

/* A geometry's bound is a corner of a box: x, y, and perhaps z and m. */
static int put_corner(struct jwrite *w, const char *key, struct span bound,
		      struct error *err)
{
	struct cursor in = cursor_over(bound);

	jwrite_open(w, key, '{');
	for (const char *axis = "xyzm"; cursor_left(&in); axis++) {
		jwrite_key(w, (struct span){ axis, 1 });
		jwrite_item(w, NULL);
		TRY(value_text_json(
			w->out, (struct type){ TYPE_DOUBLE },
			(struct value){ .real = cursor_double(&in) }, err));
	}
	jwrite_close(w, '}');
	return 0;
}

int values_put_bound(struct jwrite *w, const char *key,
		     enum transform transform, struct type type,
		     struct span bound, struct error *err)
{
	SCOPED(buffer_release) struct buffer trial = { 0 };
	struct partition_value value = { type, VALUE_NULL };
	int rc = 0;

	if (type.kind == TYPE_GEOMETRY && bound.len >= 16 && bound.len <= 32 &&
	    bound.len % 8 == 0)
		return put_corner(w, key, bound, err);
	if (bound.data && (type.kind == TYPE_GEOMETRY ||
			   !value_from_binary(type, bound, &value.value)))
		rc = -EBADMSG;
	if (rc == 0)
		rc = values_put(&(struct jwrite){ &trial }, NULL, transform,
				&value, err);
	TRY(buffer_check(&trial, err));
	if (rc == 0) {
		jwrite_literal(w, key, buffer_text(&trial));
		return 0;
	}
	jwrite_open(w, key, '{');
	jwrite_item(w, "hex");
	rc = value_text_json(w->out, (struct type){ TYPE_BINARY },
			     (struct value){ .bytes = bound }, err);
	jwrite_close(w, '}');
	return rc;
}
