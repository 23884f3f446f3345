/*
 * Each transform but bucket keeps order, so a range of its results is turned
 * back into the range of source values that can give them. For bucket, the
 * predicate's own values are hashed.
 */
#include "model/filter/partition_filter.h"

#include <math.h>
#include <murmurhash.h>

#include "model/base/calendar.h"

/* A longer truncated value is taken to be a prefix of this length. */
#define PREFIX_BYTES 256
/* A range of whole numbers up to this long is hashed value by value. */
#define HASHED_RANGE 64

/* Results of one transform, neither null nor NaN, with both ends included. */
struct results {
	const struct spec_field *field;
	struct type type;
	struct value lower, upper;
};

/* Big-endian two's complement in the fewest bytes, at the end of `room`. */
static struct span decimal_bytes(int128_t number, char room[16])
{
	char *at = room + 16;
	bool sign_is_shown;

	do {
		sign_is_shown = number >= INT8_MIN && number <= INT8_MAX;
		*--at = (char)(uint8_t)((uint128_t)number & UINT8_MAX);
		number >>= 8;
	} while (!sign_is_shown);
	return span_between(at, room + 16);
}

static bool may_be_in_buckets(const struct results *buckets, struct type type,
			      struct value value)
{
	int64_t word = (int64_t)value.integer;
	struct span bytes = { (const char *)&word, sizeof(word) };
	char room[16];
	uint32_t hash;

	if (type_held_as(type) == HELD_BYTES)
		bytes = value.bytes;
	else if (type.kind == TYPE_DECIMAL)
		bytes = decimal_bytes(value.integer, room);
	else if (type_is_timestamp(type) && type.scale == 9)
		word = floor_divide(word, 1000);
	/* Old Java writers hashed characters past U+FFFF in another way. */
	for (size_t i = 0; type.kind == TYPE_STRING && i < bytes.len; i++)
		if ((uint8_t)bytes.data[i] >= 0xf0)
			return true;
	lmmh_x86_32(bytes.data, (unsigned)bytes.len, 0, &hash);
	hash = (hash & INT32_MAX) % (uint32_t)buckets->field->width;
	return hash >= buckets->lower.integer && hash <= buckets->upper.integer;
}

static bool may_reach_buckets(const struct results *buckets, struct type type,
			      const struct interval *interval)
{
	int128_t first, last;

	if (interval_is_point(type, interval))
		return may_be_in_buckets(buckets, type, interval->from.value);
	if (type_held_as(type) != HELD_INTEGER ||
	    interval->from.place == BELOW_ALL ||
	    interval->to.place == ABOVE_ALL)
		return true;
	first = interval->from.value.integer +
		(interval->from.place == JUST_ABOVE);
	last = interval->to.value.integer - (interval->to.place == JUST_BELOW);
	for (int128_t number = first; number <= last; number++)
		if (number - first == HASHED_RANGE ||
		    may_be_in_buckets(buckets, type,
				      (struct value){ .integer = number }))
			return true;
	return false;
}

static bool may_match_buckets(const struct predicate *predicate,
			      const struct results *buckets)
{
	struct type type = predicate->field->type;

	if (predicate->negated || !buckets->field->width ||
	    buckets->lower.integer < 0 ||
	    buckets->upper.integer >= buckets->field->width ||
	    type.kind == TYPE_BOOLEAN || type_held_as(type) == HELD_REAL)
		return true;
	for (size_t i = 0; i < predicate->interval_count; i++)
		if (may_reach_buckets(buckets, type, &predicate->intervals[i]))
			return true;
	return false;
}

/* The first hour of a period, counted from 1970. */
static int64_t first_hour(enum transform transform, int64_t period)
{
	struct civil_date date = { 1970 + period, 1, 1 };

	if (transform == TRANSFORM_HOUR)
		return period;
	if (transform == TRANSFORM_DAY)
		return period * 24;
	if (transform == TRANSFORM_MONTH)
		date = (struct civil_date){ 1970 + floor_divide(period, 12),
					    (unsigned)floor_modulo(period, 12) +
						    1,
					    1 };
	return calendar_days(date) * 24;
}

static struct edge start_of(const struct results *periods, struct type type,
			    int128_t period)
{
	int64_t hour = first_hour(periods->field->transform, (int64_t)period);

	return (struct edge){ JUST_BELOW,
			      { .integer = type.kind == TYPE_DATE ?
						   floor_divide(hour, 24) :
						   digits_power(type.scale) *
							   3600 * hour } };
}

static bool may_match_periods(const struct predicate *predicate,
			      const struct results *periods)
{
	struct type type = predicate->field->type;
	int128_t first = periods->lower.integer, last = periods->upper.integer;

	if (first < INT32_MIN || last > INT32_MAX ||
	    !(type_is_timestamp(type) ||
	      (type.kind == TYPE_DATE &&
	       periods->field->transform != TRANSFORM_HOUR)))
		return true;
	/* Old Java writers put times before 1970 one period too late. */
	return predicate_may_match_within(
		predicate,
		(struct interval){
			start_of(periods, type, first - (first <= 0)),
			start_of(periods, type, last + 1) });
}

/* Truncating the lowest ints or longs wraps round to the highest. */
static bool may_have_wrapped(int128_t truncated, int32_t width)
{
	return truncated > INT64_MAX - width ||
	       (truncated > INT32_MAX - width && truncated <= INT32_MAX);
}

static bool may_match_truncated(const struct predicate *predicate,
				const struct results *truncated)
{
	struct interval range = interval_of(truncated->lower, truncated->upper);
	int32_t width = truncated->field->width;
	char room[PREFIX_BYTES];

	if (!width || type_held_as(truncated->type) == HELD_REAL)
		return true;
	if (type_held_as(truncated->type) != HELD_BYTES) {
		if (truncated->type.kind != TYPE_DECIMAL &&
		    may_have_wrapped(truncated->upper.integer, width))
			return true;
		if (__builtin_add_overflow(truncated->upper.integer, width - 1,
					   &range.to.value.integer))
			return true;
	} else if (truncated->upper.bytes.len >= (size_t)width) {
		range.to = edge_above_prefix(
			(struct span){
				truncated->upper.bytes.data,
				MIN(truncated->upper.bytes.len, sizeof(room)) },
			room);
	}
	return predicate_may_match_within(predicate, range);
}

/* Partitions have the newest schema's types, and a filter may have older. */
static bool is_comparable(struct type a, struct type b)
{
	return a.scale == b.scale &&
	       (type_held_as(a) == type_held_as(b) ||
		(a.kind == TYPE_DECIMAL && a.kind == b.kind));
}

static bool may_match(const struct predicate *predicate,
		      const struct results *results)
{
	enum transform transform = results->field->transform;

	if (value_compare(results->type, results->lower, results->upper) > 0)
		return true;
	if (transform == TRANSFORM_BUCKET)
		return may_match_buckets(predicate, results);
	if (transform != TRANSFORM_IDENTITY && transform != TRANSFORM_TRUNCATE)
		return may_match_periods(predicate, results);
	if (!is_comparable(results->type, predicate->field->type))
		return true;
	if (transform == TRANSFORM_TRUNCATE)
		return may_match_truncated(predicate, results);
	return predicate_may_match_within(
		predicate, interval_of(results->lower, results->upper));
}

static bool bears_on(const struct spec_field *field,
		     const struct predicate *predicate)
{
	return field->source_id == predicate->field->id &&
	       field->transform < TRANSFORM_VOID &&
	       type_held_as(predicate->field->type) != HELD_NOTHING;
}

static bool is_nan(struct type type, struct value value)
{
	return type_held_as(type) == HELD_REAL && isnan(value.real);
}

bool predicate_may_match_partition(const struct predicate *predicate,
				   const struct spec *spec,
				   const struct partition *partition)
{
	for (size_t i = 0; i < spec->field_count; i++) {
		const struct partition_value *own = &partition->values[i];
		const struct results results = { &spec->fields[i], own->type,
						 own->value, own->value };

		if (!bears_on(results.field, predicate))
			continue;
		if (own->value.is_null ? !predicate->matches_null :
		    is_nan(own->type, own->value) ?
					 !predicate->matches_nan :
					 !may_match(predicate, &results))
			return false;
	}
	return true;
}

static bool may_match_summary(const struct predicate *predicate,
			      struct results results,
			      const struct partition_summary *summary)
{
	if (predicate->matches_null && summary->contains_null)
		return true;
	if (predicate->matches_nan && !summary->has_no_nan &&
	    type_held_as(results.type) == HELD_REAL)
		return true;
	/* Writers disagree on how uuids are ordered. */
	if (results.type.kind == TYPE_UUID || !summary->lower.data ||
	    !summary->upper.data ||
	    !value_from_binary(results.type, summary->lower, &results.lower) ||
	    !value_from_binary(results.type, summary->upper, &results.upper) ||
	    is_nan(results.type, results.lower) ||
	    is_nan(results.type, results.upper))
		return true;
	return may_match(predicate, &results);
}

bool predicate_may_match_summaries(const struct predicate *predicate,
				   const struct partition_type *type,
				   const struct partition_summary *summaries)
{
	for (size_t i = 0; i < type->spec->field_count; i++) {
		const struct results results = { &type->spec->fields[i],
						 type->types[i] };

		if (bears_on(results.field, predicate) &&
		    !may_match_summary(predicate, results, &summaries[i]))
			return false;
	}
	return true;
}
