#include "model/scan/diff_match.h"

#include "model/base/digest_table.h"
#include "model/base/parallel.h"
#include "model/scan/merged_pipeline.h"
#include "model/scan/noted_digests.h"
#include "model/scan/spool.h"

/* A slot's value counts the copies of a row that the other side still has. */
#define NONE_LEFT 1

struct matcher {
	struct scan scan; /* borrows the tasks of commits with both changes */
	enum change
		wanted; /* the side whose survivors count, or none for both */
	struct row_key whole_row;
	struct notebook *notebook;
	struct spool spool;
	size_t table_rows; /* distinct ones, for each thread */

	pthread_mutex_t lock;	      /* guards the bitmaps */
	roaring_bitmap_t **survivors; /* by task; NULL while there are none */
};

/* One go over a bucket, for one side and one slice of the digests. */
struct pass {
	struct matcher *matcher;
	struct digest_table table;
	enum change side;
	uint64_t slice, slices;
};

static int digest_rows(const void *context, const struct scan_rows *rows,
		       struct buffer *out, struct error *err)
{
	const struct matcher *m = context;
	/* Rows of different commits must not cancel each other. */
	uint64_t commit = m->scan.tasks.items[rows->start.task].commit;
	const struct digest salt = { hash_number(commit), commit };
	struct spool_record *records =
		buffer_resize(out, rows->rows.count * sizeof(*records));
	const struct digest *digests;

	if (!records)
		return error_memory(err);
	TRY(scan_rows_digest(rows, m->whole_row, err));
	digests = buffer_items(rows->scratch);
	for (size_t i = 0; i < rows->rows.count; i++) {
		records[i] = (struct spool_record){
			digests[i], (uint32_t)rows->start.task,
			(uint32_t)(rows->start.row + rows->rows.slots[i])
		};
		digest_sum(&records[i].digest, salt);
	}
	return 0;
}

static bool in_slice(const struct pass *pass, const struct spool_record *record)
{
	return spool_slice(record, pass->slices) == pass->slice;
}

static bool on_side(const struct pass *pass, const struct spool_record *record)
{
	return pass->matcher->scan.tasks.items[record->task].change ==
	       pass->side;
}

static int count_others(void *context, const struct spool_record *records,
			size_t count, struct error *err)
{
	struct pass *pass = context;

	if (pass->table.count > pass->matcher->table_rows)
		return -E2BIG;
	TRY(digest_table_reserve(&pass->table, count, err));
	for (size_t i = 0; i < count; i++) {
		if (in_slice(pass, &records[i]) &&
		    !on_side(pass, &records[i])) {
			struct digest_slot *slot = digest_table_claim(
				&pass->table, records[i].digest);

			slot->value = MAX(slot->value, NONE_LEFT) + 1;
		}
	}
	return 0;
}

static int find_survivors(void *context, const struct spool_record *records,
			  size_t count, struct error *err)
{
	const struct spool_record *found[SPOOL_BLOCK_RECORDS];
	struct pass *pass = context;
	size_t found_count = 0;
	int rc = 0;

	for (size_t i = 0; i < count; i++) {
		struct digest_slot *slot;

		if (!in_slice(pass, &records[i]) || !on_side(pass, &records[i]))
			continue;
		slot = digest_table_probe(&pass->table, records[i].digest);
		if (slot->value > NONE_LEFT)
			slot->value--;
		else
			found[found_count++] = &records[i];
	}
	pthread_mutex_lock(&pass->matcher->lock);
	for (size_t i = 0; rc == 0 && i < found_count; i++)
		rc = bitmap_add_row(&pass->matcher->survivors[found[i]->task],
				    found[i]->row, err);
	pthread_mutex_unlock(&pass->matcher->lock);
	return rc;
}

static int match_slice(struct pass *pass, size_t bucket, struct error *err)
{
	const struct matcher *m = pass->matcher;

	TRY(digest_table_reserve(
		&pass->table,
		MIN(m->spool.buckets[bucket].count / pass->slices / 2,
		    m->table_rows),
		err));
	TRY(spool_read(&m->spool, bucket, count_others, pass, err));
	return spool_read(&m->spool, bucket, find_survivors, pass, err);
}

/* Each index is one side of one bucket. */
static int match_bucket(void *context, size_t index, struct error *err)
{
	struct pass pass = { .matcher = context,
			     .side = index % 2 ? CHANGE_INSERT : CHANGE_DELETE,
			     .slices = 1 };

	if (pass.matcher->wanted && pass.matcher->wanted != pass.side)
		return 0;
	while (pass.slice < pass.slices) {
		int rc = match_slice(&pass, index / 2, err);

		digest_table_release(&pass.table);
		pass.slice++;
		/* Start over, thinner; marking twice does no harm. */
		if (rc == -E2BIG) {
			pass.slices *= 2;
			pass.slice = 0;
		} else if (rc < 0) {
			return rc;
		}
	}
	return 0;
}

static int match(struct matcher *m, struct error *err)
{
	const struct environment *env = m->scan.context->io.env;
	const struct scan_sink sink = {
		.convert = digest_rows,
		.context = m,
		.taker = digest_taker(m->notebook, &m->whole_row),
	};
	const struct filter *filter = selection_filter(m->scan.selection);
	int rc;

	if (filter && expression_is_false(filter->expression))
		return 0;
	m->spool = (struct spool){ .max_bytes = env->memory_bytes / 4 };
	rc = merged_pipeline_spool(&m->scan, sink, &m->spool, err);
	if (rc == 0)
		rc = parallel_for(
			2 * SPOOL_BUCKETS,
			m->spool.buckets[0].count > 100 ? env->threads : 1,
			match_bucket, m, err);
	spool_release(&m->spool);
	return rc;
}

/* With `_change_type`, each side is that side of the diff under its filter. */
static int match_sides(struct matcher *m, struct error *err)
{
	const struct selection *selection = m->scan.selection;

	if (selection_for(selection, CHANGE_DELETE) == selection)
		return match(m, err);
	for (m->wanted = CHANGE_DELETE; m->wanted <= CHANGE_INSERT;
	     m->wanted++) {
		m->scan.selection = selection_for(selection, m->wanted);
		TRY(match(m, err));
	}
	return 0;
}

static void keep_survivors(struct scan *scan, roaring_bitmap_t **survivors)
{
	size_t kept = 0;

	for (size_t at = 0, end = 0; at < scan->tasks.count;) {
		bool was_matched = scan_pass_commit(scan, &end);

		for (; at < end; at++) {
			struct scan_task task = scan->tasks.items[at];

			if (was_matched) {
				scan_task_release(&task);
				task = (struct scan_task){
					.entry = task.entry,
					.only = *survivors++,
					.commit = task.commit,
					.change = task.change,
					.revisit = true,
				};
			}
			if (task.only || !was_matched)
				scan->tasks.items[kept++] = task;
		}
	}
	scan->tasks.count = kept;
}

static int find_survivors_of(struct matcher *m, const struct scan *scan,
			     struct error *err)
{
	for (size_t at = 0, end = 0; at < scan->tasks.count; at = end) {
		bool has_both = scan_pass_commit(scan, &end);

		for (; has_both && at < end; at++)
			TRY(vector_add(&m->scan.tasks, err,
				       scan->tasks.items[at]));
	}
	if (!m->scan.tasks.count)
		return 0;
	m->survivors = calloc(m->scan.tasks.count, sizeof(*m->survivors));
	return m->survivors ? match_sides(m, err) : error_memory(err);
}

int diff_match(struct scan *scan, struct notebook *notebook, struct error *err)
{
	const struct environment *env = scan->context->io.env;
	struct matcher m = {
		.scan = scan_without_tasks(scan),
		.whole_row = { NULL, scan->columns.child_count },
		.notebook = notebook,
		.table_rows =
			MAX(env->memory_bytes / 8 / env->threads, 256 * KIB) /
			(3 * sizeof(struct digest_slot)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	int rc = find_survivors_of(&m, scan, err);

	/* After a failure too, so that the scan frees them. */
	if (m.survivors)
		keep_survivors(scan, m.survivors);
	free(m.survivors);
	vector_release(&m.scan.tasks);
	return rc;
}
