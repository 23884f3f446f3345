#include "model/table/partition.h"

#include "model/base/escape.h"
#include "model/table/file_names.h"
#include "model/types/value_text.h"

#define NULL_NAME "__HIVE_DEFAULT_PARTITION__"

struct type partition_field_type(enum transform transform,
				 const struct field *source)
{
	switch (transform) {
	case TRANSFORM_IDENTITY:
	case TRANSFORM_TRUNCATE:
		return source && type_held_as(source->type) != HELD_NOTHING ?
			       source->type :
			       (struct type){ TYPE_UNKNOWN };
	case TRANSFORM_DAY:
		return (struct type){ TYPE_DATE };
	case TRANSFORM_VOID:
	case TRANSFORM_UNKNOWN:
		return (struct type){ TYPE_UNKNOWN };
	default:
		return (struct type){ TYPE_INT };
	}
}

static int put_period(struct buffer *out, enum transform transform,
		      int128_t number, struct error *err)
{
	int64_t count = (int32_t)number;
	char text[DIGITS_MAX], *end;

	if (count != number)
		return error_damaged(err, "a partition value is out of range");
	if (transform == TRANSFORM_HOUR)
		end = calendar_write_date(text, floor_divide(count, 24));
	else
		end = calendar_write_year(
			text, 1970 + (transform == TRANSFORM_YEAR ?
					      count :
					      floor_divide(count, 12)));
	buffer_put(out, span_between(text, end));
	if (transform != TRANSFORM_YEAR)
		buffer_printf(out, "-%02d",
			      (int)(transform == TRANSFORM_HOUR ?
					    floor_modulo(count, 24) :
					    floor_modulo(count, 12) + 1));
	return 0;
}

/* People's form of a time leaves out a fraction of zero. */
static void drop_zero_fraction(struct buffer *out, size_t start,
			       unsigned digits)
{
	char *point = out->failed ?
			      NULL :
			      memchr(out->data + start, '.', out->len - start);

	if (!point ||
	    strspn(buffer_text(out) + (point - out->data) + 1, "0") != digits)
		return;
	out->len -= digits + 1;
	memmove(point, point + digits + 1,
		out->len - (size_t)(point - out->data));
}

int partition_put_human(struct buffer *out, enum transform transform,
			const struct partition_value *value, struct error *err)
{
	struct type type = value->type;
	size_t start = out->len;

	if (partition_counts_periods(transform))
		return put_period(out, transform, value->value.integer, err);
	if (type.kind == TYPE_BINARY || type.kind == TYPE_FIXED) {
		escape_base64(out, value->value.bytes);
		return 0;
	}
	TRY(value_text_plain(out, type, value->value, err));
	if (type.kind == TYPE_TIME || type_is_timestamp(type))
		drop_zero_fraction(out, start, type.scale);
	return 0;
}

static void put_key(struct buffer *out, const struct spec_field *field)
{
	name_escape(out, span_of(field->name), "=");
	buffer_putc(out, '=');
}

static int put_step(struct buffer *out, const struct spec_field *field,
		    const struct partition_value *value, struct error *err)
{
	SCOPED(buffer_release) struct buffer human = { 0 };
	size_t start = out->len;

	put_key(out, field);
	if (value->value.is_null) {
		buffer_puts(out, NULL_NAME);
	} else {
		TRY(partition_put_human(&human, field->transform, value, err));
		TRY(buffer_check(&human, err));
		/* Text that only reads like null must not share its folder. */
		name_escape(out, buffer_span(&human),
			    span_is(buffer_span(&human), NULL_NAME) ? "_" : "");
	}
	name_shorten(out, start);
	return 0;
}

int partition_finish(struct partition *partition, const struct spec *spec,
		     struct arena *arena, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	SCOPED(buffer_release) struct buffer key = { 0 };

	for (size_t i = 0; i < spec->field_count; i++) {
		const struct partition_value *value = &partition->values[i];

		if (spec->fields[i].transform == TRANSFORM_VOID)
			continue;
		if (path.len)
			buffer_putc(&path, '/');
		TRY(put_step(&path, &spec->fields[i], value, err));
		value_put_key(&key, value->type, value->value);
	}
	partition->spec_id = spec->id;
	partition->identity = digest_of(buffer_span(&key));
	digest_add_number(&partition->identity, spec->id);
	partition->path = (struct span){ arena_copy(arena, buffer_span(&path)),
					 path.len };
	return partition->path.data && !path.failed && !key.failed ?
		       0 :
		       error_memory(err);
}

/* The inverse of put_period(), for the years 0000 to 9999. */
static bool parse_period(enum transform transform, struct span text,
			 int128_t *out)
{
	int64_t first, second = 0;

	if (transform == TRANSFORM_HOUR ?
		    !calendar_take_date(&text, &first) ||
			    !span_skip(&text, SPAN("-")) :
		    text.len > 7 ||
			    !span_to_int64(span_split(&text, '-'), &first))
		return false;
	if (transform != TRANSFORM_YEAR &&
	    (text.len != 2 || !span_to_int64(text, &second)))
		return false;
	if (transform == TRANSFORM_HOUR)
		*out = first * 24 + second;
	else
		*out = transform == TRANSFORM_YEAR ?
			       first - 1970 :
			       (first - 1970) * 12 + second - 1;
	return true;
}

/* False whenever in doubt: the manifest is then read. */
static bool parse_step(const struct spec_field *field, struct span step,
		       struct arena *arena, struct partition_value *out)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	struct span value = step;
	struct error ignored;

	span_split(&value, '=');
	unescape_percent(&text, value);
	if (span_is(value, NULL_NAME))
		out->value = VALUE_NULL;
	else if (partition_counts_periods(field->transform) ?
			 !parse_period(field->transform, value,
				       &out->value.integer) :
			 value_parse(out->type, buffer_span(&text), arena,
				     &out->value, &ignored) < 0)
		return false;
	/* The step means this value only if this value gives the step. */
	text.len = 0;
	return step.len < NAME_SURELY_WHOLE &&
	       put_step(&text, field, out, &ignored) == 0 && !text.failed &&
	       span_equal(buffer_span(&text), step);
}

static bool may_hold(const struct spec_field *field, struct type type,
		     const struct partition_summary *summary, struct span step)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	struct partition_value wanted = { type };
	struct value lower, upper;

	/* Writers disagree on how uuids are ordered. */
	if (type.kind == TYPE_UNKNOWN || type.kind == TYPE_UUID ||
	    !parse_step(field, step, &arena, &wanted))
		return true;
	if (wanted.value.is_null)
		return summary->contains_null;
	if (!summary->lower.data || !summary->upper.data ||
	    !value_from_binary(type, summary->lower, &lower) ||
	    !value_from_binary(type, summary->upper, &upper))
		return true;
	return value_compare(type, wanted.value, lower) >= 0 &&
	       value_compare(type, wanted.value, upper) <= 0;
}

bool partition_may_match(const struct partition_type *type,
			 const struct partition_summary *summaries,
			 struct span path)
{
	SCOPED(buffer_release) struct buffer key = { 0 };

	for (size_t i = 0; path.len && i < type->spec->field_count; i++) {
		const struct spec_field *field = &type->spec->fields[i];
		struct span step;

		if (field->transform == TRANSFORM_VOID)
			continue;
		step = span_split(&path, '/');
		key.len = 0;
		put_key(&key, field);
		if (key.failed || key.len >= NAME_SURELY_WHOLE)
			return true;
		if (!span_starts(step, buffer_span(&key)) ||
		    (summaries &&
		     !may_hold(field, type->types[i], &summaries[i], step)))
			return false;
	}
	return !path.len;
}
