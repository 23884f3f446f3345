#include "model/format/parquet/statistics.h"

#include "model/format/parquet/ids.h"
#include "model/format/parquet/widen.h"

/* No writer cuts a bound shorter than this. */
#define SHORTEST_CUT 16

static struct span optional_string(const struct thrift *raw, unsigned id)
{
	return thrift_has_string(raw, id) ? thrift_string(raw, id) :
					    (struct span){ 0 };
}

struct statistics statistics_parse(const struct thrift *raw, struct trust trust)
{
	struct statistics statistics = {
		.null_count = thrift_number(raw, NULL_COUNT, -1),
		.nan_count = thrift_number(raw, NAN_COUNT, -1),
	};

	if (trust.bounds && thrift_has(raw, MIN_VALUE)) {
		statistics.min = optional_string(raw, MIN_VALUE);
		statistics.max = optional_string(raw, MAX_VALUE);
		statistics.is_max_exact = thrift_number(raw, IS_MAX_EXACT, 0);
	} else if (trust.old_bounds) {
		statistics.min = optional_string(raw, OLD_MIN);
		statistics.max = optional_string(raw, OLD_MAX);
	}
	return statistics;
}

/* Gives 1 with the number, by the very steps that a page's values take. */
static int decode_number(const struct statistics_key *key, struct span plain,
			 struct value *out, struct error *err)
{
	const struct leaf_type *stored = &key->origin->stored;
	SCOPED(buffer_release) struct buffer padded = { 0 };
	SCOPED(column_release) struct column one = { .count = 1 };
	int rc;

	if (stored->physical == PHYSICAL_BOOLEAN) {
		out->integer = span_equal(plain, SPAN("\1"));
		return out->integer || span_equal(plain, SPAN("\0"));
	}
	if (!plain.len || plain.len != stored->width)
		return 0;
	buffer_put(&padded, plain);
	TRY(buffer_check(&padded, err));
	rc = widen_fixed(&one, stored, padded.data, 1, err);
	if (rc == 0)
		rc = column_convert(&one, stored->type, key->wanted, err);
	if (rc < 0)
		return rc == -EBADMSG ? 0 : rc;
	*out = column_value(&one, key->wanted, 0);
	return 1;
}

/*
 * Gives 1 with a bound. One that `may_be_cut` becomes the first string after
 * all that start with it: writers should see to that, and some have not.
 */
static int decode(const struct statistics_key *key, struct span plain,
		  bool may_be_cut, struct value *out, struct error *err)
{
	char *copy;

	if (!plain.data)
		return 0;
	if (type_held_as(key->wanted) != HELD_BYTES)
		return decode_number(key, plain, out, err);
	copy = arena_copy(key->arena, plain);
	if (!copy)
		return error_memory(err);
	out->bytes = (struct span){ copy, plain.len };
	if (!may_be_cut)
		return 1;
	while (out->bytes.len && !++((uint8_t *)copy)[out->bytes.len - 1])
		out->bytes.len--;
	return out->bytes.len > 0;
}

int statistics_bounds(const struct statistics_key *key,
		      const struct statistics *statistics, uint64_t rows,
		      struct bounds *out, struct error *err)
{
	int64_t nulls = key->trust.null_counts ? statistics->null_count : -1;
	size_t max_len = statistics->max.len;
	bool may_be_cut = !statistics->is_max_exact &&
			  max_len >= SHORTEST_CUT &&
			  max_len != key->origin->stored.width;
	int rc;

	out->no_nulls = !key->origin->definition || nulls == 0;
	out->no_nans = statistics->nan_count == 0;
	out->no_values = nulls > 0 && (uint64_t)nulls == rows;
	/* Some writers put empty bounds where they have none. */
	if (!max_len)
		return 0;
	TRY(rc = decode(key, statistics->min, false, &out->lower, err));
	out->has_lower = rc;
	TRY(rc = decode(key, statistics->max, may_be_cut, &out->upper, err));
	out->has_upper = rc;
	return 0;
}
