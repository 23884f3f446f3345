/*
 * Each changed row is read once. Its text goes to a spill, and the digest of
 * its key to a spool. Pairing those gives links between places in the spill,
 * which a second spool sorts, so that the rows can be gone through in order.
 */
#include "fs/report/edit_rows.h"

#include "model/base/cancel.h"
#include "model/io/spill.h"
#include "model/scan/merged_pipeline.h"
#include "model/scan/pairing.h"

/* Reading this much of a partner at once mostly spares a second read. */
#define USUAL_ROW_BYTES 512
#define MOST_WINDOW_BYTES (64 * KIB)

/* Precedes the text of a row's key, and then that of its cells. */
struct row_head {
	struct digest key, cells;
	uint32_t row, key_len, cells_len;
};

/* The rows of one chunk. In a spool, `task` is a block and `row` an offset. */
struct block {
	const struct scan_task *task;
	uint64_t offset;
	size_t len;
};

/* Reads and spells one range. Starts zeroed. */
struct speller {
	struct scan scan;
	const struct edit_commit *commits;
	bool may_pair; /* for any of its commits; else `cells` is not set up */
	struct line_format key, cells;
	struct merged_pipeline *pipeline;
};

struct edit_rows {
	struct edit_query query;
	struct speller speller; /* stays open if nothing is kept */

	struct spill text;
	VECTOR(struct block) blocks;
	VECTOR(struct pairing_source) sources; /* for each block */
	struct spool keys;
	uint64_t repeated_keys;

	/* A link's digest is its own place, and the rest is its partner's. */
	struct spool links;
	VECTOR(struct spool_record) near_links; /* one bucket, sorted */
	size_t near_bucket, next_link;

	size_t next_block, end_block; /* of the own range */
	struct scan_chunk chunk;      /* the rows in hand */
	const struct scan_task *task;
	size_t chunk_offset;
	struct buffer window; /* of `text`, around the latest partner */
	uint64_t window_offset;
};

static size_t row_bytes(const struct row_head *head)
{
	return sizeof(*head) + head->key_len + head->cells_len;
}

/* Spelling. */

/* `ends` is optional, and so are the cells with their digests. */
static void put_rows(struct buffer *out, struct buffer *ends,
		     const struct scan_rows *keys, struct span key_lines,
		     struct span cell_lines, const struct digest *cell_digests)
{
	const struct digest *key_digests = buffer_items(keys->scratch);

	for (size_t i = 0; i < keys->rows.count; i++) {
		const struct span key = span_split(&key_lines, '\n'),
				  cells = span_split(&cell_lines, '\n');
		struct row_head head = {
			.key = key_digests[i],
			.row = (uint32_t)(keys->start.row +
					  keys->rows.slots[i]),
			.key_len = (uint32_t)key.len,
			.cells_len = (uint32_t)cells.len,
		};

		if (cell_digests)
			head.cells = cell_digests[i];
		buffer_append(out, &head, sizeof(head));
		buffer_put(out, key);
		buffer_put(out, cells);
		if (ends)
			buffer_append(ends, &out->len, sizeof(out->len));
	}
}

static int spell(const struct speller *s, const struct scan_rows *rows,
		 bool with_cells, struct buffer *out, struct buffer *ends,
		 struct error *err)
{
	SCOPED(row_view_release) struct row_view view = { 0 };
	SCOPED(buffer_release) struct buffer key_lines = { 0 };
	SCOPED(buffer_release) struct buffer cell_lines = { 0 };
	SCOPED(buffer_release) struct buffer key_digests = { 0 };
	SCOPED(buffer_release) struct buffer cell_digests = { 0 };
	struct scan_rows keys = *rows;

	if (with_cells) {
		TRY(lines_put(&s->cells, rows, &cell_lines, err));
		TRY(row_digest(&rows->rows,
			       (struct row_key){ NULL, s->cells.column_count },
			       &cell_digests, err));
	}
	keys.scratch = &key_digests;
	TRY(pairing_take_keys(&s->scan, &keys, &view, err));
	keys.scratch = rows->scratch;
	TRY(lines_put(&s->key, &keys, &key_lines, err));
	keys.scratch = &key_digests;
	put_rows(out, ends, &keys, buffer_span(&key_lines),
		 buffer_span(&cell_lines), buffer_items(&cell_digests));
	return buffer_check(out, err);
}

static int take_notes(const void *context, const struct scan_rows *rows,
		      struct buffer *out, struct buffer *ends,
		      struct error *err)
{
	const struct speller *s = context;

	return spell(s, rows, s->may_pair, out, ends, err);
}

static int convert(const void *context, const struct scan_rows *rows,
		   struct buffer *out, struct error *err)
{
	const struct speller *s = context;
	const size_t commit = s->scan.tasks.items[rows->start.task].commit;

	if (!rows->notes)
		return spell(s, rows, s->commits[commit].may_pair, out, NULL,
			     err);
	for (size_t i = 0; i < rows->rows.count; i++)
		buffer_put(out, notes_of_row(rows->notes, rows->rows.slots[i]));
	return buffer_check(out, err);
}

static bool may_pair(const struct edit_query *query, struct edit_range range)
{
	for (size_t i = range.first; i < range.end; i++)
		if (query->commits[range.scan->tasks.items[i].commit].may_pair)
			return true;
	return false;
}

static int speller_open(struct speller *s, const struct edit_query *query,
			struct edit_range range, struct scan_position from,
			struct error *err)
{
	struct line_layout layout = { .style = query->style,
				      .columns = &range.scan->columns };
	struct scan_sink sink = { .convert = convert, .context = s };

	s->scan = scan_without_tasks(range.scan);
	s->scan.tasks.items = range.scan->tasks.items + range.first;
	s->scan.tasks.count = range.end - range.first;
	s->commits = query->commits;
	s->may_pair = may_pair(query, range);
	sink.taker = (struct note_taker){
		query->notebook,
		digest_of(s->may_pair ? SPAN("edits") : SPAN("edited keys")),
		take_notes, s
	};
	TRY(s->may_pair ? line_format_init(&s->cells, &layout, err) :
			  pairing_narrow(&s->scan, err));
	layout.columns = &s->scan.selection->key.flat;
	TRY(line_format_init(&s->key, &layout, err));
	return merged_pipeline_new(&s->pipeline, &s->scan, from, sink, err);
}

static void speller_release(struct speller *s)
{
	merged_pipeline_free(s->pipeline);
	line_format_release(&s->key);
	line_format_release(&s->cells);
	arena_release(&s->scan.arena);
}

/* Makes the speller's next rows those in hand. */
static int read_chunk(struct edit_rows *r, const struct speller *s,
		      struct error *err)
{
	int rc = merged_pipeline_next(s->pipeline, &r->chunk, err);

	if (rc > 0)
		r->task = &s->scan.tasks.items[r->chunk.start.task];
	return rc;
}

/* Keeping and linking. */

static int keep_chunk(struct edit_rows *r, bool is_own, struct error *err)
{
	const struct span rows = buffer_span(&r->chunk.bytes);
	struct block block = { .task = r->task, .len = rows.len };
	struct row_head head;

	for (size_t at = 0; at < rows.len; at += row_bytes(&head)) {
		memcpy(&head, rows.data + at, sizeof(head));
		TRY(spool_add(&r->keys,
			      &(struct spool_record){ head.key,
						      (uint32_t)r->blocks.count,
						      (uint32_t)at },
			      1, err));
	}
	TRY(spill_add(&r->text, rows, &block.offset, err));
	TRY(vector_add(&r->blocks, err, block));
	return vector_add(
		&r->sources, err,
		(struct pairing_source){
			.commit = r->task->commit,
			.change = r->task->change,
			.continues =
				r->query.commits[r->task->commit].continues,
			.counts_repeats = is_own });
}

static int keep_range(struct edit_rows *r, const struct edit_range *range,
		      struct error *err)
{
	SCOPED(speller_release) struct speller s = { 0 };
	int rc;

	if (range->first == range->end)
		return 0;
	TRY(speller_open(&s, &r->query, *range, (struct scan_position){ 0 },
			 err));
	while ((rc = read_chunk(r, &s, err)) > 0)
		if (r->chunk.bytes.len)
			TRY(keep_chunk(r, range == &r->query.own, err));
	return rc;
}

/* Its high half is the bucket, so that each has a stretch of the blocks. */
static struct digest place_of(const struct edit_rows *r, uint64_t block,
			      size_t offset)
{
	return (struct digest){ .low = block << 32 | offset,
				.high = block * SPOOL_BUCKETS /
					r->blocks.count };
}

static int link_pair(void *context, const struct spool_record *deleted,
		     const struct spool_record *inserted, struct error *err)
{
	struct edit_rows *r = context;
	struct spool_record links[] = { *deleted, *inserted };

	links[0].digest = place_of(r, inserted->task, inserted->row);
	links[1].digest = place_of(r, deleted->task, deleted->row);
	return spool_add(&r->links, links, COUNT_OF(links), err);
}

static int keep_all(struct edit_rows *r, struct error *err)
{
	const size_t share =
		r->query.own.scan->context->io.env->memory_bytes / 16;
	struct pairing pairing = { .keys = &r->keys,
				   .max_bytes = share,
				   .take = link_pair,
				   .context = r };

	r->text.max_held_bytes = r->keys.max_bytes = r->links.max_bytes = share;
	TRY(keep_range(r, &r->query.before, err));
	r->next_block = r->blocks.count;
	TRY(keep_range(r, &r->query.own, err));
	r->end_block = r->blocks.count;
	TRY(keep_range(r, &r->query.after, err));
	r->chunk.bytes.len = 0;

	pairing.sources = r->sources.items;
	TRY(pairing_run(&pairing, err));
	r->repeated_keys = pairing.repeated_keys;
	spool_release(&r->keys);
	r->keys = (struct spool){ 0 };
	return 0;
}

int edit_rows_new(struct edit_rows **out, const struct edit_query *query,
		  struct error *err)
{
	SCOPED(edit_rows_release) struct edit_rows *r = calloc(1, sizeof(*r));

	if (!r)
		return error_memory(err);
	r->query = *query;
	r->near_bucket = SPOOL_BUCKETS;
	if (query->counts_repeats || may_pair(query, query->own))
		TRY(keep_all(r, err));
	else if (query->own.first < query->own.end)
		TRY(speller_open(&r->speller, query, query->own, query->from,
				 err));
	*out = r;
	r = NULL;
	return 0;
}

/* Going through the rows. */

static int add_links(void *context, const struct spool_record *links,
		     size_t count, struct error *err)
{
	struct edit_rows *r = context;

	for (size_t i = 0; i < count; i++)
		TRY(vector_add(&r->near_links, err, links[i]));
	return 0;
}

static int compare_links(const void *a, const void *b)
{
	const struct spool_record *x = a, *y = b;

	return COMPARE(x->digest.low, y->digest.low);
}

static int load_block(struct edit_rows *r, struct error *err)
{
	const struct block *block = &r->blocks.items[r->next_block];
	const size_t bucket = place_of(r, r->next_block++, 0).high;

	TRY(cancel_check(err));
	if (bucket != r->near_bucket) {
		r->near_bucket = bucket;
		r->near_links.count = r->next_link = 0;
		TRY(spool_read(&r->links, bucket, add_links, r, err));
		vector_sort(&r->near_links, compare_links);
	}
	r->task = block->task;
	if (!buffer_resize(&r->chunk.bytes, block->len))
		return error_memory(err);
	TRY(spill_read(&r->text, block->offset, block->len, r->chunk.bytes.data,
		       err));
	return 1;
}

static int next_chunk(struct edit_rows *r, struct error *err)
{
	r->chunk_offset = r->chunk.bytes.len = 0;
	if (r->speller.pipeline)
		return read_chunk(r, &r->speller, err);
	return r->next_block < r->end_block ? load_block(r, err) : 0;
}

/* Of the row at that offset of the block in hand; NULL if it has none. */
static const struct spool_record *find_link(struct edit_rows *r, size_t offset)
{
	for (; r->next_link < r->near_links.count; r->next_link++) {
		const struct spool_record *link =
			&r->near_links.items[r->next_link];
		const uint64_t place =
			place_of(r, r->next_block - 1, offset).low;

		if (link->digest.low >= place)
			return link->digest.low == place ? link : NULL;
	}
	return NULL;
}

/* Gives the spill's bytes from `offset` on, `len` of them at least. */
static int read_window(struct edit_rows *r, uint64_t offset, size_t len,
		       const char **out, struct error *err)
{
	const uint64_t end = r->window_offset + r->window.len;

	if (offset < r->window_offset || offset + len > end) {
		/* Writers mostly keep rows in order, so partners come in order.
		 */
		const bool goes_on =
			offset >= r->window_offset && offset <= end;
		const size_t wanted =
			goes_on ? MIN(2 * r->window.len, MOST_WINDOW_BYTES) : 0;

		len = MIN(MAX(MAX(len, wanted), USUAL_ROW_BYTES),
			  spill_len(&r->text) - offset);
		if (!buffer_resize(&r->window, len))
			return error_memory(err);
		r->window_offset = offset;
		TRY(spill_read(&r->text, offset, len, r->window.data, err));
	}
	*out = r->window.data + (offset - r->window_offset);
	return 0;
}

static int read_partner(struct edit_rows *r, const struct spool_record *link,
			struct row_head *head, const char **row,
			struct error *err)
{
	const uint64_t offset = r->blocks.items[link->task].offset + link->row;

	TRY(read_window(r, offset, sizeof(*head), row, err));
	memcpy(head, *row, sizeof(*head));
	return read_window(r, offset, row_bytes(head), row, err);
}

static struct span cells_of(const char *row, const struct row_head *head)
{
	return (struct span){ row + sizeof(*head) + head->key_len,
			      head->cells_len };
}

static bool is_skipped(const struct edit_rows *r, uint64_t row)
{
	const struct edit_query *query = &r->query;
	const struct scan_task *first = query->own.scan->tasks.items +
					query->own.first + query->from.task;

	return r->task < first || (r->task == first && row < query->from.row);
}

int edit_rows_next(struct edit_rows *r, struct edit *out, struct error *err)
{
	const struct spool_record *link;
	struct row_head head, old;
	const char *row, *old_row;

	do {
		while (r->chunk_offset == r->chunk.bytes.len) {
			int rc = next_chunk(r, err);

			if (rc <= 0)
				return rc;
		}
		row = r->chunk.bytes.data + r->chunk_offset;
		link = find_link(r, r->chunk_offset);
		memcpy(&head, row, sizeof(head));
		r->chunk_offset += row_bytes(&head);
	} while (is_skipped(r, head.row));

	*out = (struct edit){ .task = r->task,
			      .row = head.row,
			      .change = link ? CHANGE_NONE : r->task->change,
			      .key = { row + sizeof(head), head.key_len } };
	out->is_last = r->chunk_offset == r->chunk.bytes.len &&
		       r->next_block == r->end_block;
	if (!link || r->task->change == CHANGE_DELETE)
		return 1;
	TRY(read_partner(r, link, &old, &old_row, err));
	if (!digest_equal(old.cells, head.cells))
		out->change = CHANGE_UPDATE_AFTER;
	out->old_cells = cells_of(old_row, &old);
	out->new_cells = cells_of(row, &head);
	return 1;
}

uint64_t edit_rows_repeated_keys(const struct edit_rows *rows)
{
	return rows->repeated_keys;
}

void edit_rows_free(struct edit_rows *r)
{
	if (!r)
		return;
	speller_release(&r->speller);
	spill_release(&r->text);
	vector_release(&r->blocks);
	vector_release(&r->sources);
	spool_release(&r->keys);
	spool_release(&r->links);
	vector_release(&r->near_links);
	buffer_release(&r->chunk.bytes);
	buffer_release(&r->window);
	free(r);
}
