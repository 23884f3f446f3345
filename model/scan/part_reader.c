#include "model/scan/part_reader.h"

#include "model/base/stats.h"
#include "model/scan/part_pruning.h"

/* A gap of fewer rows than this is not worth a range of its own. */
#define SHORTEST_GAP 16
/*
 * Remote storage is told beforehand which pages to fetch, so there the scout
 * finishes first, unless it finds this many matches.
 */
#define REMOTE_LEAD_ROWS 65536
/* In one call, so that a caller sees progress where nothing matches. */
#define SCOUTED_BATCHES 12

static const struct reader *file_of(const struct part_reader *r)
{
	return r->task->file.reader;
}

static int add_row(struct row_ranges *ranges, uint64_t row, struct error *err)
{
	struct row_range *last =
		ranges->count ? &ranges->items[ranges->count - 1] : NULL;

	if (!last || row - last->end >= SHORTEST_GAP)
		return row_ranges_add(ranges,
				      (struct row_range){ row, row + 1 }, err);
	last->end = row + 1;
	return 0;
}

static int add_listed(struct row_ranges *ranges, const roaring_bitmap_t *only,
		      struct row_range rows, struct error *err)
{
	for (roaring_uint32_iterator_t at = bitmap_seek(only, rows.begin);
	     at.has_value && at.current_value < rows.end;
	     roaring_advance_uint32_iterator(&at))
		TRY(add_row(ranges, at.current_value, err));
	return 0;
}

/* A cursor that is told of no rows in particular looks for no index. */
static int begin(const struct part_reader *r, struct part_cursor **out,
		 const struct projection *projection,
		 const struct row_ranges *rows, struct error *err)
{
	struct row_range all = reader_part_rows(file_of(r), r->part);
	bool is_all =
		!r->scout && row_ranges_total(rows) == all.end - all.begin;

	return part_begin_some(out, file_of(r), r->part, projection,
			       is_all ? NULL : rows, err);
}

static int send_scout(struct part_reader *r, struct error *err)
{
	const struct task_reader *task = r->task;
	const struct part_query query = {
		.reader = file_of(r),
		.part = r->part,
		.filter = task->filter,
		.columns = task->filter_columns.children
	};
	int all_match = part_prune(&query, &r->wanted, err);

	TRY(all_match);
	if (!r->wanted.count) {
		stats_add(COUNT_PARTS_PRUNED, 1);
		return 0;
	}
	/* Only a count takes that on trust: rows that are shown are tested. */
	r->all_match = all_match && !task->scan->wanted.child_count;
	if (r->all_match)
		return 0;
	r->candidates = r->wanted;
	r->wanted = (struct row_ranges){ 0 };
	return begin(r, &r->scout, &task->filter_columns, &r->candidates, err);
}

static int choose_rows(struct part_reader *r, struct error *err)
{
	const struct task_reader *task = r->task;
	struct row_range rows = reader_part_rows(file_of(r), r->part);

	r->has_begun = true;
	if (task->skips)
		rows.begin = MAX(rows.begin, r->from);
	if (task->skips && task->task->only)
		TRY(add_listed(&r->wanted, task->task->only, rows, err));
	else
		TRY(row_ranges_add(&r->wanted, rows, err));
	return task_reader_scouts(task) ? send_scout(r, err) : 0;
}

/* Notes the rows that `marks` picks from the batch that the scout just read. */
static int add_matches(struct part_reader *r, const uint8_t *marks,
		       uint64_t first_row, size_t count, struct error *err)
{
	const uint8_t *first = memchr(marks, 1, count);
	uint32_t *rows;
	size_t found = 0;

	if (!first)
		return 0;
	rows = (void *)buffer_reserve(&r->matches, count * sizeof(*rows));
	if (!rows)
		return error_memory(err);
	for (size_t i = (size_t)(first - marks); i < count; i++) {
		rows[found] = (uint32_t)(first_row + i);
		found += marks[i];
	}
	r->matches.len += found * sizeof(*rows);
	if (found > count / SHORTEST_GAP)
		return row_ranges_add(
			&r->wanted,
			(struct row_range){ rows[0], rows[found - 1] + 1ULL },
			err);
	for (size_t i = 0; i < found; i++)
		TRY(add_row(&r->wanted, rows[i], err));
	return 0;
}

static bool has_rows_left(const struct row_ranges *rows,
			  const struct part_cursor *cursor)
{
	return rows->count &&
	       (!cursor || part_row(cursor) < rows->items[rows->count - 1].end);
}

/* Whether the cursor must wait for more matches. */
static bool needs_scouting(const struct part_reader *r)
{
	size_t lead = r->task->scan->context->is_remote ? REMOTE_LEAD_ROWS : 1;

	if (!r->scout)
		return false;
	return r->cursor ? !has_rows_left(&r->wanted, r->cursor) :
			   r->matches.len < lead * sizeof(uint32_t);
}

static int scout_batch(struct part_reader *r, struct task_scratch *scratch,
		       struct error *err)
{
	struct column *batch = &scratch->scouted;
	uint64_t first_row;

	if (r->cursor)
		r->matches.len = r->matches_taken = r->wanted.count = 0;
	TRY(part_next_of(r->scout, &r->candidates, batch, err));
	first_row = part_row(r->scout) - batch->count;
	TRY(task_reader_filter(r->task, batch, first_row, scratch, err));
	TRY(add_matches(r, buffer_items(&scratch->matches), first_row,
			batch->count, err));
	if (!has_rows_left(&r->candidates, r->scout)) {
		part_end(r->scout);
		r->scout = NULL;
	}
	return 0;
}

/* It may be asked for any rows that the scout has yet to see. */
static int begin_cursor(struct part_reader *r, struct error *err)
{
	SCOPED(vector_release) struct row_ranges rows = { 0 };

	if (r->scout)
		TRY(row_ranges_copy(
			&rows, &r->candidates,
			(struct row_range){ part_row(r->scout), UINT64_MAX },
			err));
	TRY(row_ranges_unite(&rows, &r->wanted, err));
	return begin(r, &r->cursor, &r->task->columns, &rows, err);
}

static int mark_matches(struct part_reader *r, uint64_t first_row, size_t count,
			struct buffer *out, struct error *err)
{
	const uint32_t *rows = buffer_items(&r->matches);
	size_t found = r->matches.len / sizeof(*rows), i = r->matches_taken;
	uint8_t *marks = buffer_resize(out, count);

	if (!marks)
		return error_memory(err);
	memset(marks, r->all_match, count);
	for (; i < found && rows[i] - first_row < count; i++)
		marks[rows[i] - first_row] = 1;
	r->matches_taken = i;
	return 0;
}

/* The first row that may yet be given, if the cursor has none to read now. */
static uint64_t progress(const struct part_reader *r)
{
	if (!r->scout)
		return reader_part_rows(file_of(r), r->part).end;
	return r->wanted.count ? r->wanted.items->begin : part_row(r->scout);
}

int part_reader_next(struct part_reader *r, struct task_scratch *scratch,
		     struct column *batch, struct row_range *rows,
		     struct error *err)
{
	column_clear(batch);
	if (!r->has_begun)
		TRY(choose_rows(r, err));
	for (size_t i = 0; i < SCOUTED_BATCHES && needs_scouting(r); i++)
		TRY(scout_batch(r, scratch, err));
	if (needs_scouting(r) || !has_rows_left(&r->wanted, r->cursor)) {
		rows->begin = rows->end = progress(r);
		return 0;
	}
	if (!r->cursor)
		TRY(begin_cursor(r, err));
	TRY(part_next_of(r->cursor, &r->wanted, batch, err));
	rows->end = part_row(r->cursor);
	rows->begin = rows->end - batch->count;
	if (!task_reader_scouts(r->task))
		return 0;
	return mark_matches(r, rows->begin, batch->count, &scratch->matches,
			    err);
}

bool part_reader_has_more(const struct part_reader *r)
{
	if (!r->has_begun)
		return r->task;
	return r->scout || has_rows_left(&r->wanted, r->cursor);
}

void part_reader_release(struct part_reader *r)
{
	part_end(r->scout);
	part_end(r->cursor);
	vector_release(&r->candidates);
	vector_release(&r->wanted);
	buffer_release(&r->matches);
	*r = (struct part_reader){ 0 };
}
