#include "model/format/parquet/writer.h"

#include "model/types/value.h"

#define VERSION(major, minor) ((major)*1000 + (minor))

enum family {
	OTHER,
	JAVA,
	ARROW /* in C++, and so pyarrow too */
};

struct writer {
	enum family family;
	int64_t version;
};

/* As in "parquet-mr version 1.12.3 (build f8dced1)". */
static struct writer identify(struct span created_by)
{
	struct span name = span_split(&created_by, ' ');
	struct writer writer = { OTHER };
	int64_t major, minor;

	/* parquet-cpp counted up to 1.5, and then took Arrow's 4.0. */
	if (span_is(name, "parquet-cpp") || span_is(name, "parquet-cpp-arrow"))
		writer.family = ARROW;
	else if (span_is(name, "parquet-mr"))
		writer.family = JAVA;
	if (span_skip(&created_by, SPAN("version ")) &&
	    span_to_int64(span_split(&created_by, '.'), &major) &&
	    span_to_int64(span_split(&created_by, '.'), &minor) &&
	    (uint64_t)(major | minor) < 1000)
		writer.version = VERSION(major, minor);
	return writer;
}

static bool is_before(struct writer writer, enum family family, int64_t version)
{
	return writer.family == family && writer.version < version;
}

static bool is_since(struct writer writer, enum family family, int64_t version)
{
	return writer.family == family && writer.version >= version;
}

/* Whether the type's order is the signed one that every writer has used. */
static bool is_signed(const struct leaf_type *stored)
{
	return stored->physical <= PHYSICAL_INT64 && !stored->is_unsigned;
}

static bool is_in_order(struct writer writer, const struct leaf_type *stored,
			enum column_order order)
{
	if (stored->physical == PHYSICAL_INT96 ||
	    stored->type.kind == TYPE_GEOMETRY)
		return false;
	if (order == ORDER_UNSTATED)
		return is_signed(stored);
	/* A NaN used to hide other values. */
	if (type_held_as(stored->type) == HELD_REAL)
		return order != ORDER_STRANGE &&
		       !is_before(writer, ARROW, VERSION(1, 4));
	if (order != ORDER_BY_TYPE)
		return false;
	if (stored->physical <= PHYSICAL_INT64)
		return true;
	/* Arrow compared decimals as bytes, and others do if lengths vary. */
	if (stored->type.kind == TYPE_DECIMAL)
		return stored->physical == PHYSICAL_FIXED &&
		       !is_before(writer, ARROW, VERSION(4, 0));
	/* Of an array with a dictionary, Arrow saw only the first batch. */
	return !is_before(writer, ARROW, VERSION(11, 0)) &&
	       !is_before(writer, JAVA, VERSION(1, 10));
}

struct trust trust_statistics(const struct footer *footer, size_t leaf)
{
	const struct origin *origin = footer->schema.leaves[leaf];
	struct writer writer = identify(footer->created_by);
	enum column_order order = footer_column_order(footer, leaf);
	bool is_nested = origin->parent->parent || origin->repetition;

	return (struct trust){
		.bounds = is_in_order(writer, &origin->stored, order),
		.old_bounds =
			order <= ORDER_BY_TYPE && is_signed(&origin->stored),
		/* Writers have differed on whether a parent's nulls count. */
		.null_counts = is_since(writer, ARROW, VERSION(6, 0)) ||
			       writer.family == JAVA ||
			       (writer.family == OTHER && !is_nested),
		/* Few readers look at these, so faults would go unnoticed. */
		.page_headers = is_since(writer, ARROW, VERSION(13, 0)) ||
				is_since(writer, JAVA, VERSION(1, 10)),
	};
}

bool trust_pages_apart(const struct footer *footer)
{
	return footer->created_by.len &&
	       !is_before(identify(footer->created_by), JAVA, VERSION(1, 8));
}
