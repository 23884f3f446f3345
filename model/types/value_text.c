#include "model/types/value_text.h"

#include "model/base/escape.h"
#include "model/types/wkb.h"

char *value_text_real(char *out, double value, bool single)
{
	/* Under an older schema, a float column can meet a true double. */
	if (single && fabs(value) <= 0x1.fffffep127 && (float)value == value)
		return digits_float(out, (float)value);
	return digits_real(out, value);
}

bool value_text_is_quoted(struct type type, struct value value)
{
	if (type_held_as(type) == HELD_REAL)
		return !isfinite(value.real);
	return type.kind != TYPE_BOOLEAN && type.kind != TYPE_INT &&
	       type.kind != TYPE_LONG;
}

static int value_text_uuid(struct buffer *out, struct span bytes,
			   struct error *err)
{
	static const size_t ends[] = { 0, 4, 6, 8, 10, 16 };

	if (bytes.len != 16)
		return error_damaged(err, "a uuid has %zu bytes", bytes.len);
	for (size_t i = 1; i < COUNT_OF(ends); i++) {
		if (i > 1)
			buffer_putc(out, '-');
		escape_hex(out, span_between(bytes.data + ends[i - 1],
					     bytes.data + ends[i]));
	}
	return 0;
}

/* NULL if the value is out of its type's range. */
static char *spell_number(char *out, struct type type, struct value value)
{
	struct value_text_day day = { 0 };
	int64_t number = (int64_t)value.integer;

	switch (type.kind) {
	case TYPE_BOOLEAN:
		return stpcpy(out, number ? "true" : "false");
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		return value_text_real(out, value.real,
				       type.kind == TYPE_FLOAT);
	case TYPE_DATE:
		return number == (int32_t)number ?
			       calendar_write_date(out, number) :
			       NULL;
	case TYPE_TIME:
		return number >= 0 && number <= SECONDS_PER_DAY *
							digits_power(
								type.scale) ?
			       value_text_time(out, (uint64_t)number,
					       type.scale == 9) :
			       NULL;
	case TYPE_TIMESTAMP:
	case TYPE_TIMESTAMPTZ:
		return value_text_timestamp(out, number, type.scale == 9,
					    type.kind == TYPE_TIMESTAMPTZ,
					    &day);
	default:
		return digits_decimal(out, value.integer, type.scale);
	}
}

int value_text_plain(struct buffer *out, struct type type, struct value value,
		     struct error *err)
{
	char *room, *end;

	switch (type.kind) {
	case TYPE_STRING:
		buffer_put(out, value.bytes);
		return 0;
	case TYPE_UUID:
		return value_text_uuid(out, value.bytes, err);
	case TYPE_FIXED:
	case TYPE_BINARY:
		escape_hex(out, value.bytes);
		return 0;
	case TYPE_GEOMETRY:
		return wkb_put_text(out, value.bytes, err);
	default:
		room = buffer_reserve(out, DIGITS_MAX);
		if (!room)
			return error_memory(err);
		end = spell_number(room, type, value);
		if (!end)
			return error_damaged(err, "a %s is out of range",
					     type_kind_name(type.kind));
		out->len += (size_t)(end - room);
		return 0;
	}
}

int value_text_json(struct buffer *out, struct type type, struct value value,
		    struct error *err)
{
	if (value.is_null) {
		buffer_puts(out, "null");
	} else if (type.kind == TYPE_STRING) {
		escape_json(out, value.bytes);
	} else {
		const char *quote =
			value_text_is_quoted(type, value) ? "\"" : "";

		buffer_puts(out, quote);
		TRY(value_text_plain(out, type, value, err));
		buffer_puts(out, quote);
	}
	return 0;
}
