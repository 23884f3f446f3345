#include "model/scan/diff_match.h"

#include "model/base/parallel.h"
#include "model/scan/digest_table.h"
#include "model/scan/pipeline.h"
#include "model/scan/spool.h"

/* A slot's value counts the copies of a row that the other side still has. */
#define NONE_LEFT 1

struct matcher {
	const struct scan *scan;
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

static int digest_rows(const void *scan, const struct scan_rows *rows,
		       struct buffer *out, struct error *err)
{
	struct spool_record *records =
		buffer_resize(out, rows->rows.count * sizeof(*records));
	const struct digest *digests;

	if (!records)
		return error_memory(err);
	TRY(row_digest(&rows->rows,
		       (struct row_key){ NULL, ((const struct scan *)scan)
						       ->columns.child_count },
		       rows->scratch, err));
	digests = buffer_items(rows->scratch);
	for (size_t i = 0; i < rows->rows.count; i++)
		records[i] = (struct spool_record){
			digests[i], (uint32_t)rows->start.task,
			(uint32_t)(rows->start.row + rows->rows.slots[i])
		};
	return 0;
}

static int read_rows(struct matcher *m, struct error *err)
{
	SCOPED(pipeline_release) struct pipeline *pipeline = NULL;
	struct scan_chunk chunk = { 0 };
	int rc = pipeline_new(&pipeline, m->scan, (struct scan_position){ 0 },
			      (struct scan_sink){ .convert = digest_rows,
						  .context = m->scan },
			      err);

	while (rc >= 0 && (rc = pipeline_next(pipeline, &chunk, err)) > 0)
		rc = spool_add(&m->spool, buffer_items(&chunk.bytes),
			       chunk.bytes.len / sizeof(struct spool_record),
			       err);
	buffer_release(&chunk.bytes);
	return rc;
}

static bool in_slice(const struct pass *pass, const struct spool_record *record)
{
	return (record->digest.high / SPOOL_BUCKETS & (pass->slices - 1)) ==
	       pass->slice;
}

static bool on_side(const struct pass *pass, const struct spool_record *record)
{
	return pass->matcher->scan->tasks.items[record->task].change ==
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

static int keep_survivor(struct matcher *m, const struct spool_record *record,
			 struct error *err)
{
	roaring_bitmap_t *rows;

	pthread_mutex_lock(&m->lock);
	if (!m->survivors[record->task])
		m->survivors[record->task] = roaring_bitmap_create();
	rows = m->survivors[record->task];
	if (rows)
		roaring_bitmap_add(rows, record->row);
	pthread_mutex_unlock(&m->lock);
	return rows ? 0 : error_memory(err);
}

static int find_survivors(void *context, const struct spool_record *records,
			  size_t count, struct error *err)
{
	struct pass *pass = context;

	for (size_t i = 0; i < count; i++) {
		struct digest_slot *slot;

		if (!in_slice(pass, &records[i]) || !on_side(pass, &records[i]))
			continue;
		slot = digest_table_probe(&pass->table, records[i].digest);
		if (slot->value > NONE_LEFT)
			slot->value--;
		else
			TRY(keep_survivor(pass->matcher, &records[i], err));
	}
	return 0;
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

static int match(struct matcher *m, size_t threads, struct error *err)
{
	TRY(read_rows(m, err));
	return parallel_for(2 * SPOOL_BUCKETS,
			    m->spool.buckets[0].count > 100 ? threads : 1,
			    match_bucket, m, err);
}

int diff_match(struct scan *scan, struct error *err)
{
	const struct environment *env = scan->context->io.env;
	struct matcher m = {
		.scan = scan,
		.spool.max_bytes = env->memory_bytes / 4,
		.table_rows =
			MAX(env->memory_bytes / 8 / env->threads, 256 * KIB) /
			(3 * sizeof(struct digest_slot)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.survivors = calloc(scan->tasks.count, sizeof(*m.survivors)),
	};
	size_t kept = 0;
	int rc;

	if (!m.survivors)
		return error_memory(err);
	rc = match(&m, env->threads, err);
	spool_release(&m.spool);
	for (size_t i = 0; i < scan->tasks.count; i++) {
		struct scan_task task = scan->tasks.items[i];

		bitmap_free(task.only);
		if (m.survivors[i])
			scan->tasks.items[kept++] =
				(struct scan_task){ .entry = task.entry,
						    .only = m.survivors[i],
						    .change = task.change,
						    .revisit = true };
	}
	scan->tasks.count = kept;
	free(m.survivors);
	return rc;
}
