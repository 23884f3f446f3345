/*
 * Equality deletes are found from the side that is small. First come the keys
 * of the delete files that arrive or leave. Then the key columns of the data
 * files that those can touch: a row is a suspect if its key may be among them,
 * or if a position delete turns it. Last, the other delete files are searched
 * for just the suspects' keys, since a row that was dead already does not die.
 */
#include "model/scan/erasures.h"
#include "model/scan/key_filter.h"
#include "model/scan/key_join.h"
#include "model/scan/key_plan.h"
#include "model/scan/merged_pipeline.h"
#include "model/scan/noted_digests.h"

struct searcher {
	const struct erasure_search *search;
	struct key_plan plan;
	struct spool keys, rows;
	struct key_filter filter;  /* of the side that was read last */
	roaring_bitmap_t **turned; /* by file: the rows that positions turn */
};

/* One reading of some files' key columns. */
struct reading {
	const struct searcher *searcher;
	struct scan scan;
	VECTOR(size_t) places; /* of each task: in the index, or in `files` */
	VECTOR(struct field) columns;
	const struct key_kind *kind; /* of delete files */
};

static void searcher_release(struct searcher *s)
{
	for (size_t i = 0; s->turned && i < s->search->file_count; i++)
		bitmap_free(s->turned[i]);
	free(s->turned);
	key_plan_release(&s->plan);
	spool_release(&s->keys);
	spool_release(&s->rows);
	key_filter_release(&s->filter);
}

static struct reading reading_for(const struct searcher *s)
{
	return (struct reading){
		.searcher = s,
		.scan = { .context = (struct table_context *)s->search->context,
			  .schema = s->search->schema },
	};
}

static void reading_release(struct reading *r)
{
	vector_release(&r->scan.tasks);
	vector_release(&r->places);
	vector_release(&r->columns);
}

static int add_task(struct reading *r, size_t place, struct scan_task task,
		    struct error *err)
{
	TRY(vector_add(&r->places, err, place));
	return vector_add(&r->scan.tasks, err, task);
}

/* Appends a record for each row, with its key as that group of files has it. */
static int put_records(const struct reading *r, const struct scan_rows *rows,
		       const struct key_kind *kind, struct digest scope,
		       struct buffer *out, struct error *err)
{
	struct spool_record *records =
		buffer_extend(out, rows->rows.count * sizeof(*records));
	const struct digest *keys;

	if (!records)
		return error_memory(err);
	TRY(scan_rows_digest(rows, kind->key, err));
	keys = buffer_items(rows->scratch);
	digest_sum(&scope, kind->identity);
	for (size_t i = 0; i < rows->rows.count; i++) {
		records[i] = (struct spool_record){
			keys[i], (uint32_t)r->places.items[rows->start.task],
			(uint32_t)(rows->start.row + rows->rows.slots[i])
		};
		digest_sum(&records[i].digest, scope);
	}
	return 0;
}

static int put_keys(const void *context, const struct scan_rows *rows,
		    struct buffer *out, struct error *err)
{
	const struct reading *r = context;
	const struct searcher *s = r->searcher;
	size_t place = r->places.items[rows->start.task], kept = 0;
	struct spool_record *records;

	TRY(put_records(r, rows, r->kind,
			s->search->index->items.items[place].scope, out, err));
	records = buffer_items(out);
	for (size_t i = 0; i < rows->rows.count; i++) {
		records[kept] = records[i];
		kept += key_filter_may_have(&s->filter, records[i].digest);
	}
	out->len = kept * sizeof(*records);
	return 0;
}

/* A suspect is tried against every group, so that all its erasures are seen. */
static int put_suspects(const void *context, const struct scan_rows *rows,
			struct buffer *out, struct error *err)
{
	const struct reading *r = context;
	const struct searcher *s = r->searcher;
	size_t file = r->places.items[rows->start.task];
	size_t count = rows->rows.count, kept = 0;
	struct key_uses uses = s->plan.uses[file];
	struct spool_record *records;
	bool *is_suspect;

	for (size_t k = 0; k < uses.count; k++) {
		const struct key_group *group =
			&s->plan.groups.items[uses.items[k].group];

		TRY(put_records(r, rows, group->kind, group->files.items->scope,
				out, err));
	}
	records = buffer_items(out);
	is_suspect = buffer_resize(rows->scratch, count);
	if (!is_suspect)
		return error_memory(err);
	for (size_t i = 0; i < count; i++) {
		is_suspect[i] = s->turned[file] &&
				roaring_bitmap_contains(s->turned[file],
							records[i].row);
		for (size_t k = 0; k < uses.count; k++)
			is_suspect[i] |= key_filter_may_have(
				&s->filter, records[k * count + i].digest);
	}
	for (size_t k = 0; k < uses.count; k++) {
		for (size_t i = 0; i < count; i++) {
			records[kept] = records[k * count + i];
			kept += is_suspect[i];
		}
	}
	out->len = kept * sizeof(*records);
	return 0;
}

static int read_kind(struct searcher *s, const struct key_kind *kind,
		     struct error *err)
{
	SCOPED(reading_release) struct reading r = reading_for(s);

	r.kind = kind;
	r.scan.columns = r.scan.wanted = kind->columns;
	for (size_t i = 0; i < s->plan.taken.count; i++) {
		size_t place = s->plan.taken.items[i];
		const struct delete_item *item =
			&s->search->index->items.items[place];

		if (digest_equal(item->kind, kind->identity))
			TRY(add_task(&r, place,
				     (struct scan_task){ .entry = item->entry },
				     err));
	}
	return merged_pipeline_spool(
		&r.scan,
		(struct scan_sink){ .convert = put_keys,
				    .context = &r,
				    .taker = digest_taker(s->search->notebook,
							  &kind->key) },
		&s->keys, err);
}

static int read_taken(struct searcher *s, struct error *err)
{
	for (size_t i = 0; i < s->plan.kinds.count; i++)
		TRY(read_kind(s, s->plan.kinds.items[i], err));
	s->plan.taken.count = 0;
	return 0;
}

static int want_all_kinds(struct reading *r, struct error *err)
{
	const struct key_plan *plan = &r->searcher->plan;
	struct field *all = &r->scan.columns;

	*all = plan->kinds.items[0]->columns;
	all->child_count = 0;
	for (size_t i = 0; i < plan->kinds.count; i++) {
		const struct key_kind *kind = plan->kinds.items[i];

		for (size_t k = 0; k < kind->key.count; k++) {
			if (field_find(all, kind->key.ids[k]))
				continue;
			TRY(vector_add(&r->columns, err,
				       kind->columns.children[k]));
			all->children = r->columns.items;
			all->child_count = r->columns.count;
		}
	}
	r->scan.wanted = *all;
	return 0;
}

static int choose_file(struct searcher *s, size_t place, struct reading *r,
		       struct error *err)
{
	struct followed_file *file = &s->search->files[place];
	struct scan_task task = { .entry = file->entry };

	if (!key_plan_meets(&s->plan, place, false))
		return 0;
	for (size_t i = 0; i < file->turns.count; i++) {
		const struct row_turn *turn = &file->turns.items[i];

		TRY(bitmap_add(&s->turned[place], turn->deleted, err));
		TRY(bitmap_add(&s->turned[place], turn->restored, err));
	}
	if (key_plan_meets(&s->plan, place, true))
		TRY(key_plan_take(&s->plan, place, true, err));
	else if (!(task.only = s->turned[place]))
		return 0;
	file->was_read = true;
	return add_task(r, place, task, err);
}

static int note_files(void *context, const struct spool_record *records,
		      size_t count, struct error *err)
{
	bool *has_suspects = context;

	(void)err;
	for (size_t i = 0; i < count; i++)
		has_suspects[records[i].task] = true;
	return 0;
}

/* Takes every delete file that can hold a suspect's key. */
static int take_the_rest(struct searcher *s, struct error *err)
{
	bool *has_suspects = arena_array(&s->plan.arena, s->search->file_count,
					 sizeof(*has_suspects));

	if (!has_suspects)
		return error_memory(err);
	for (size_t i = 0; i < SPOOL_BUCKETS; i++)
		TRY(spool_read(&s->rows, i, note_files, has_suspects, err));
	for (size_t i = 0; i < s->search->file_count; i++)
		if (has_suspects[i])
			TRY(key_plan_take(&s->plan, i, false, err));
	return 0;
}

static int read_both_sides(struct searcher *s, struct error *err)
{
	SCOPED(reading_release) struct reading data = reading_for(s);
	struct scan_sink sink = { .convert = put_suspects, .context = &data };
	const struct selection selection = { .filter = s->search->filter };
	size_t filter_bytes = s->search->memory_bytes / 4;

	data.scan.selection = &selection;
	data.scan.requires_nothing = true;
	for (size_t i = 0; i < s->search->file_count; i++)
		TRY(choose_file(s, i, &data, err));
	if (!data.scan.tasks.count)
		return 0;
	TRY(read_taken(s, err));
	TRY(key_filter_build(&s->filter, &s->keys, filter_bytes, err));
	TRY(want_all_kinds(&data, err));
	if (s->plan.kinds.count == 1)
		sink.taker = digest_taker(s->search->notebook,
					  &s->plan.kinds.items[0]->key);
	TRY(merged_pipeline_spool(&data.scan, sink, &s->rows, err));
	TRY(take_the_rest(s, err));
	if (!s->plan.taken.count)
		return 0;
	TRY(key_filter_build(&s->filter, &s->rows, filter_bytes, err));
	return read_taken(s, err);
}

int erasures_find_by_key(const struct erasure_search *search, struct error *err)
{
	SCOPED(searcher_release)
	struct searcher s = {
		.search = search,
		.plan = { search->context, search->schema, search->index,
			  search->files, search->file_count },
		.keys.max_bytes = search->memory_bytes / 4,
		.rows.max_bytes = search->memory_bytes / 4,
		.turned = calloc(search->file_count + 1, sizeof(*s.turned)),
	};
	const struct key_join join = {
		.index = search->index,
		.files = search->files,
		.keys = &s.keys,
		.rows = &s.rows,
		.memory_bytes = search->memory_bytes / 4,
		.threads = search->context->io.env->threads,
	};

	if (!s.turned)
		return error_memory(err);
	TRY(key_plan_build(&s.plan, err));
	for (size_t i = 0; search->is_passing && i < s.plan.held.count; i++)
		memo_pass_by(s.plan.held.items[i]);
	TRY(read_both_sides(&s, err));
	TRY(key_join_run(&join, err));
	for (size_t i = 0; i < search->file_count; i++)
		if (search->files[i].was_read)
			TRY(followed_file_replay(&search->files[i], err));
	return 0;
}
