#include "model/format/orc/statistics.h"

#include <math.h>

#include "model/base/calendar.h"
#include "model/format/orc/decoder.h"
#include "model/format/orc/proto.h"

/* The fields of ColumnStatistics, and of its part for each kind of column. */
enum {
	COLUMN_VALUES = 1,
	COLUMN_INTEGERS,
	COLUMN_REALS,
	COLUMN_STRINGS,
	COLUMN_BOOLEANS,
	COLUMN_DECIMALS,
	COLUMN_DATES,
	COLUMN_TIMESTAMPS = 9,
	COLUMN_HAS_NULL,
	COLUMN_TAGS
};
enum {
	PART_MIN = 1,
	PART_MAX,
	REALS_SUM = 3,
	TIMESTAMPS_MIN_UTC = 3,
	TIMESTAMPS_MAX_UTC,
	BOOLEANS_TRUE_COUNT = 1,
	PART_TAGS = 5
};

/* Which part each kind of column has; 0 for none that we use. */
static const uint8_t parts_by_kind[ORC_UNKNOWN_KIND] = {
	[ORC_BOOLEAN] = COLUMN_BOOLEANS,
	[ORC_BYTE] = COLUMN_INTEGERS,
	[ORC_SHORT] = COLUMN_INTEGERS,
	[ORC_INT] = COLUMN_INTEGERS,
	[ORC_LONG] = COLUMN_INTEGERS,
	[ORC_FLOAT] = COLUMN_REALS,
	[ORC_DOUBLE] = COLUMN_REALS,
	[ORC_STRING] = COLUMN_STRINGS,
	[ORC_VARCHAR] = COLUMN_STRINGS,
	[ORC_CHAR] = COLUMN_STRINGS,
	[ORC_DECIMAL] = COLUMN_DECIMALS,
	[ORC_DATE] = COLUMN_DATES,
	[ORC_TIMESTAMP] = COLUMN_TIMESTAMPS,
	[ORC_TIMESTAMP_INSTANT] = COLUMN_TIMESTAMPS,
};

static enum orc_kind kind_of(const struct orc_statistics_key *key)
{
	return ((const struct orc_origin *)key->column->source->origin)->kind;
}

static bool is_number(struct proto_field field)
{
	return field.tag && !field.bytes.data;
}

/* `range` is the lower bound and then the upper, each widened by `margin`. */
static void set_integers(const struct orc_statistics_key *key, struct type from,
			 const struct proto_field range[2], int64_t margin,
			 struct bounds *out)
{
	struct type to = key->column->field->type;

	if (!is_number(range[0]) || !is_number(range[1]))
		return;
	out->lower.integer = (int128_t)zigzag_decode(range[0].number) - margin;
	out->upper.integer = (int128_t)zigzag_decode(range[1].number) + margin;
	out->has_lower = value_convert(from, to, &out->lower.integer);
	out->has_upper = value_convert(from, to, &out->upper.integer);
}

static void set_booleans(struct span part, uint64_t values, struct bounds *out)
{
	struct proto_numbers counts = { cursor_over(part),
					BOOLEANS_TRUE_COUNT };
	uint64_t trues;

	if (!proto_next_number(&counts, &trues) || trues > values)
		return;
	out->has_lower = out->has_upper = true;
	out->lower.integer = trues == values;
	out->upper.integer = trues > 0;
}

/* A NaN can hide other values from the bounds, but shows in the sum. */
static void set_reals(const struct orc_statistics_key *key,
		      const struct proto_field *part, struct bounds *out)
{
	if (!is_number(part[PART_MIN]) || !is_number(part[PART_MAX]) ||
	    !is_number(part[REALS_SUM]) ||
	    isnan(real_from_bits(part[REALS_SUM].number)))
		return;
	out->has_lower = out->has_upper = out->no_nans = true;
	out->lower.real = real_from_bits(part[PART_MIN].number);
	out->upper.real = real_from_bits(part[PART_MAX].number);
	/* Some writers take the bounds before they round the values. */
	if (kind_of(key) == ORC_FLOAT) {
		out->lower.real = (float)out->lower.real;
		out->upper.real = (float)out->upper.real;
	}
}

/*
 * Gives 1 with a bound. C++ stops comparing at a NUL, and Java replaces what is
 * not UTF-8 after it has compared.
 */
static int take_string(const struct orc_statistics_key *key, struct span text,
		       struct value *out, struct error *err)
{
	const struct span replacement = SPAN("\uFFFD");

	if (!text.data || memchr(text.data, 0, text.len) ||
	    memmem(text.data, text.len, replacement.data, replacement.len))
		return 0;
	out->bytes = (struct span){ arena_copy(key->arena, text), text.len };
	return out->bytes.data ? 1 : error_memory(err);
}

static int set_strings(const struct orc_statistics_key *key,
		       const struct proto_field *part, struct bounds *out,
		       struct error *err)
{
	int rc;

	TRY(rc = take_string(key, part[PART_MIN].bytes, &out->lower, err));
	/* We take CHAR's padding off, which can put a value lower. */
	out->has_lower = rc && kind_of(key) != ORC_CHAR;
	TRY(rc = take_string(key, part[PART_MAX].bytes, &out->upper, err));
	out->has_upper = rc;
	return 0;
}

static int set_decimals(const struct orc_statistics_key *key,
			const struct proto_field *part, struct bounds *out,
			struct error *err)
{
	struct type type = key->column->field->type;

	/* Java's first fast path for short decimals got their bounds wrong. */
	if (!part[PART_MIN].tag || !part[PART_MAX].tag ||
	    (key->writer->kind == ORC_BY_JAVA &&
	     key->writer->version == ORC_VERSION_UTC_STATISTICS))
		return 0;
	TRY(value_parse(type, part[PART_MIN].bytes, key->arena, &out->lower,
			err));
	TRY(value_parse(type, part[PART_MAX].bytes, key->arena, &out->upper,
			err));
	out->has_lower = out->has_upper = true;
	return 0;
}

/*
 * Writers count milliseconds, round them either way, and before 1970 can be a
 * second out. They also differ on which way to apply their zone.
 */
static void set_timestamps(const struct orc_statistics_key *key,
			   const struct proto_field *part, struct bounds *out)
{
	bool in_utc = key->in_utc || kind_of(key) == ORC_TIMESTAMP_INSTANT;
	int64_t margin = in_utc ? 2000 : 2 * MILLIS_PER_DAY;

	if (key->writer->version >= ORC_VERSION_UTC_STATISTICS &&
	    zigzag_decode(part[TIMESTAMPS_MIN_UTC].number) >=
		    ORC_FIRST_GREGORIAN_DAY * MILLIS_PER_DAY + margin)
		set_integers(key, (struct type){ TYPE_TIMESTAMP, 3 },
			     &part[TIMESTAMPS_MIN_UTC], margin, out);
}

static int set_range(const struct orc_statistics_key *key,
		     const struct proto_field *column, struct bounds *out,
		     struct error *err)
{
	unsigned tag = parts_by_kind[kind_of(key)];
	struct type type = key->column->source->type;
	struct proto_field part[PART_TAGS];

	if (!proto_parse(column[tag].bytes, part, PART_TAGS))
		return 0;
	switch (tag) {
	case COLUMN_BOOLEANS:
		set_booleans(column[tag].bytes, column[COLUMN_VALUES].number,
			     out);
		break;
	case COLUMN_DATES:
		/* Earlier days depend on the calendar. */
		if (zigzag_decode(part[PART_MIN].number) >=
		    ORC_FIRST_GREGORIAN_DAY)
			set_integers(key, type, &part[PART_MIN], 0, out);
		break;
	case COLUMN_INTEGERS:
		set_integers(key, type, &part[PART_MIN], 0, out);
		break;
	case COLUMN_REALS:
		set_reals(key, part, out);
		break;
	case COLUMN_TIMESTAMPS:
		set_timestamps(key, part, out);
		break;
	case COLUMN_STRINGS:
		return set_strings(key, part, out, err);
	case COLUMN_DECIMALS:
		return set_decimals(key, part, out, err);
	default:
		break;
	}
	return 0;
}

/* Hive's first writer got maxima wrong, and of some writers we know nothing. */
static bool is_trusted(const struct orc_writer *writer)
{
	return writer->version &&
	       (writer->kind == ORC_BY_JAVA || writer->kind == ORC_BY_CXX ||
		writer->kind == ORC_BY_PRESTO || writer->kind == ORC_BY_TRINO);
}

int orc_statistics_bounds(const struct orc_statistics_key *key,
			  struct span message, uint64_t rows,
			  struct bounds *out, struct error *err)
{
	struct proto_field column[COLUMN_TAGS];
	uint64_t values;
	bool has_null;

	if (!is_trusted(key->writer) ||
	    !proto_parse(message, column, COLUMN_TAGS) ||
	    !is_number(column[COLUMN_VALUES]))
		return 0;
	values = column[COLUMN_VALUES].number;
	has_null = column[COLUMN_HAS_NULL].number;
	/* The flag omits a parent's nulls, and a count may be left at 0. */
	out->no_nulls = values == rows && !has_null;
	out->no_values = !values && has_null;
	return values && values <= rows ? set_range(key, column, out, err) : 0;
}
