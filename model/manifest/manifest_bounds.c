#include "model/manifest/manifest_bounds.h"

#include <math.h>
#include <strings.h>

#include "model/filter/expression.h"

/* Writers cut bounds to this many characters or bytes unless told otherwise. */
#define USUAL_CUT 16
/* Seconds from 1970 to the year 2286, and to 1979. */
#define LATEST_LIKELY INT64_C(10000000000)
#define EARLIEST_LIKELY INT64_C(300000000)

struct input {
	const struct table_context *context;
	const struct manifest_file *file;
	const struct field *field;
};

struct collector {
	struct manifest_bounds *out;
	const struct field *field;
	bool is_top_level;
};

static bool decode(struct type type, struct span bytes, struct value *out)
{
	/* A date that has since become a timestamp has that in later files. */
	if (!bytes.data || (type.kind == TYPE_DATE && bytes.len != 4))
		return false;
	return value_from_binary(type, bytes, out);
}

static int keep_bytes(struct bounds *bounds, struct arena *arena,
		      struct error *err)
{
	struct span upper = bounds->upper.bytes;
	char *room = arena_copy(arena, upper);
	struct edge edge;

	bounds->lower.bytes.data = arena_copy(arena, bounds->lower.bytes);
	bounds->upper.bytes.data = room;
	if (!room || !bounds->lower.bytes.data)
		return error_memory(err);
	if (upper.len < USUAL_CUT)
		return 0;
	/* Not every writer that cuts an upper bound rounds it up. */
	edge = edge_above_prefix(upper, room);
	bounds->has_upper = edge.place != ABOVE_ALL;
	bounds->upper = edge.value;
	return 0;
}

/*
 * The bounds of an imported file can be in that file's own unit, which makes
 * likely times look a thousand times too near to 1970, or too far from it.
 */
static bool may_be_in_other_unit(struct type type, const struct bounds *bounds)
{
	int128_t seconds = MAX(-bounds->lower.integer, bounds->upper.integer) /
			   digits_power(type.scale);

	return seconds <= LATEST_LIKELY / 1000 ||
	       seconds >= EARLIEST_LIKELY * 1000;
}

/* False if the two bounds, which are both there, may mislead. */
static bool mend_range(struct type type, const struct manifest_entry *entry,
		       struct bounds *bounds)
{
	/* Old writers let a NaN spoil both. */
	if (type_held_as(type) == HELD_REAL &&
	    (isnan(bounds->lower.real) || isnan(bounds->upper.real)))
		return false;
	if (value_compare(type, bounds->lower, bounds->upper) > 0)
		return false;
	if (!type_is_timestamp(type))
		return true;
	/* ORC's statistics count whole milliseconds. */
	if (!strcasecmp(entry->format, "orc")) {
		bounds->lower.integer -= digits_power(type.scale - 3);
		bounds->upper.integer += digits_power(type.scale - 3);
	}
	return !may_be_in_other_unit(type, bounds);
}

static void note_counts(const struct collector *c,
			const struct manifest_entry *entry,
			const int64_t counts[METRIC_KINDS],
			struct bounds *bounds)
{
	int64_t absent =
		count_add(counts[METRIC_NULLS], MAX(counts[METRIC_NANS], 0));

	bounds->no_nans = counts[METRIC_NANS] == 0;
	/* Java leaves out the nulls that a null struct stands for. */
	bounds->no_nulls = counts[METRIC_NULLS] == 0 && c->is_top_level;
	/* A file that lacks the column may count its default as null. */
	bounds->no_values = absent > 0 && absent == counts[METRIC_VALUES] &&
			    absent == entry->record_count &&
			    !bounds->has_lower &&
			    !c->field->initial_default.len;
}

static int collect(void *context, const struct manifest_entry *entry,
		   const struct entry_extras *extras, struct error *err)
{
	const struct collector *c = context;
	const struct type type = c->field->type;
	int64_t counts[METRIC_KINDS] = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	struct span recorded[METRIC_KINDS] = { 0 };
	struct bounds bounds = { 0 };

	if (entry->status == STATUS_DELETED)
		return 0;
	for (size_t i = 0; i < extras->metrics.count; i++) {
		const struct metric *metric = &extras->metrics.items[i];

		if (metric->field_id != c->field->id)
			continue;
		counts[metric->kind] = metric->count;
		recorded[metric->kind] = metric->bound;
	}
	/*
	 * Java merges the bounds of uuids in another order than it takes them.
	 */
	bounds.has_lower = bounds.has_upper =
		type.kind != TYPE_UUID && type.kind != TYPE_GEOMETRY &&
		decode(type, recorded[METRIC_LOWER], &bounds.lower) &&
		decode(type, recorded[METRIC_UPPER], &bounds.upper) &&
		mend_range(type, entry, &bounds);
	if (bounds.has_lower && type_held_as(type) == HELD_BYTES)
		TRY(keep_bytes(&bounds, &c->out->arena, err));
	if (type_held_as(type) != HELD_NOTHING)
		note_counts(c, entry, counts, &bounds);
	return vector_add(&c->out->files, err, bounds);
}

static int build(void *value, const void *input, struct error *err)
{
	const struct input *in = input;
	const struct schema_column *column =
		table_context_column(in->context, in->field->id);
	struct collector c = {
		.out = value,
		.field = in->field,
		.is_top_level = column && column->parent->id == FIELD_NO_ID,
	};
	const struct manifest_visitor visitor = { .metrics_of = in->field,
						  .visit = collect,
						  .context = &c };

	TRY(manifest_visit(in->context, in->file, &visitor, err));
	vector_trim(&c.out->files);
	c.out->memo.bytes = vector_bytes(&c.out->files) + c.out->arena.bytes;
	return 0;
}

static void clear(void *value)
{
	struct manifest_bounds *bounds = value;

	vector_release(&bounds->files);
	arena_release(&bounds->arena);
}

int manifest_bounds_get(const struct table_context *context,
			const struct manifest_file *file,
			const struct field *field,
			const struct manifest_bounds **out, struct error *err)
{
	static const struct memo_kind kind = { "manifest bounds",
					       sizeof(struct manifest_bounds),
					       build, clear };
	const struct input input = { context, file, field };
	struct digest key;

	TRY(manifest_identity(context, file, &key, err));
	digest_add_number(&key, field->id);
	digest_add_number(&key, field->type.kind * 64 + field->type.scale);
	return memo_get(table_context_cache(context), &kind, key, &input, out,
			err);
}
