#include "model/format/part_index.h"

#include <math.h>

static const struct part_index_ops *ops_of(const struct part_index *index)
{
	return index->reader->ops->index;
}

/* The rows may be sound where an index is not, and reading them will tell. */
static bool is_flaw(int rc)
{
	return rc == -EBADMSG || rc == -ENOTSUP || rc == -EFBIG;
}

int part_index_prepare(struct reader *reader, struct error *err)
{
	const struct part_index_ops *ops = reader->ops->index;
	int rc = ops && ops->prepare ? ops->prepare(reader, err) : 0;

	return is_flaw(rc) ? 0 : rc;
}

int part_index_new(struct part_index **out, const struct reader *reader,
		   size_t part, struct error *err)
{
	struct part_index *index = calloc(1, reader->ops->index->index_bytes);

	if (!index)
		return error_memory(err);
	*index = (struct part_index){ .reader = reader,
				      .part = part,
				      .rows = reader_part_rows(reader, part) };
	*out = index;
	return 0;
}

static bool contradicts_itself(const struct bounds *bounds, struct type type)
{
	if (bounds->no_values)
		return bounds->no_nulls || bounds->has_lower ||
		       bounds->has_upper;
	return bounds->has_lower && bounds->has_upper &&
	       value_compare(type, bounds->lower, bounds->upper) > 0;
}

bool part_index_vet(struct bounds *bounds, struct type type)
{
	bool is_real = type_held_as(type) == HELD_REAL, makes_sense;

	/* A NaN that got into one bound may have upset the other. */
	if (is_real && (!bounds->has_lower || !bounds->has_upper ||
			isnan(bounds->lower.real) || isnan(bounds->upper.real)))
		bounds->has_lower = bounds->has_upper = bounds->no_nans = false;
	makes_sense = !contradicts_itself(bounds, type);
	if (!makes_sense)
		*bounds = (struct bounds){ 0 };
	bounds->no_nans |= !is_real;
	return makes_sense;
}

int part_index_bounds(struct part_index *index, const struct projection *column,
		      struct bounds *out, struct error *err)
{
	int rc;

	*out = (struct bounds){ 0 };
	rc = ops_of(index)->bounds(index, column, out, err);
	if (rc < 0)
		*out = (struct bounds){ 0 };
	part_index_vet(out, column->field->type);
	return is_flaw(rc) ? 0 : rc;
}

int part_index_pages(struct part_index *index, const struct projection *column,
		     struct page_list *out, struct error *err)
{
	int rc = ops_of(index)->pages(index, column, out, err);
	uint64_t row = index->rows.begin;
	bool fits = rc >= 0;

	for (size_t i = 0; i < out->count; i++) {
		fits &= out->items[i].rows.begin == row;
		row = out->items[i].rows.end;
		part_index_vet(&out->items[i].bounds, column->field->type);
	}
	if (!fits || row != index->rows.end)
		out->count = 0;
	return is_flaw(rc) ? 0 : rc;
}

int part_index_dictionary(struct part_index *index,
			  const struct projection *column,
			  struct dictionary **out, struct error *err)
{
	int rc;

	*out = NULL;
	rc = ops_of(index)->dictionary(index, column, out, err);
	return is_flaw(rc) ? 0 : rc;
}

int part_index_find(struct part_index *index, const struct projection *column,
		    const struct value *values, size_t count,
		    struct row_ranges *rows, struct error *err)
{
	SCOPED(vector_release) struct row_ranges left = { 0 };
	int rc = ops_of(index)->find(index, column, values, count, &left, err);

	if (rc > 0)
		return row_ranges_intersect(rows, &left, err);
	return is_flaw(rc) ? 0 : rc;
}

void part_index_free(struct part_index *index)
{
	if (!index)
		return;
	if (ops_of(index)->release)
		ops_of(index)->release(index);
	arena_release(&index->arena);
	free(index);
}
