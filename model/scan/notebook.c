#include "model/scan/notebook.h"

#include "model/base/cancel.h"
#include "model/base/digest_table.h"
#include "model/io/spill.h"
#include "model/scan/part_reader.h"

/* Of a larger file, the few pages that are wanted cost less than all notes. */
#define MOST_ROWS 32768
#define MOST_FILE_BYTES (4 * MIB)
#define MOST_NOTE_BYTES MIB
/* The disk is first for what a diff cannot do without. */
#define NOTEBOOKS_IN_FREE_SPACE 8

/* Where one file's notes are. It has no bytes if it could not be noted. */
struct place {
	uint64_t offset;
	uint32_t len, row_count;
};

struct notebook {
	uint64_t max_file_bytes;
	struct spill file; /* holds nothing in memory */
	atomic_bool is_full, has_missed;

	pthread_mutex_t lock;	     /* guards the rest */
	struct digest_table numbers; /* in `places`, plus one */
	VECTOR(struct place) places;
};

/* Goes through one file. Set the first two members, and zero the rest. */
struct writer {
	const struct note_taker *taker;
	struct buffer *out;
	struct task_reader reader;
	struct task_scratch selecting;
	struct column batch;
	struct buffer scratch, batch_ends;
	VECTOR(uint32_t) ends; /* by row */
};

int notebook_new(struct notebook **out, uint64_t max_file_bytes,
		 struct error *err)
{
	struct notebook *notebook = malloc(sizeof(*notebook));

	if (!notebook)
		return error_memory(err);
	*notebook = (struct notebook){
		.max_file_bytes = max_file_bytes,
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
	};
	*out = notebook;
	return 0;
}

void notebook_free(struct notebook *notebook)
{
	if (!notebook)
		return;
	spill_release(&notebook->file);
	digest_table_release(&notebook->numbers);
	vector_release(&notebook->places);
	free(notebook);
}

/* Taking notes. */

static void writer_release(struct writer *w)
{
	task_reader_release(&w->reader);
	task_scratch_release(&w->selecting);
	column_release(&w->batch);
	buffer_release(&w->scratch);
	buffer_release(&w->batch_ends);
	vector_release(&w->ends);
}

/* Gives the rows before that one, if they have no note yet, an empty one. */
static int pass_rows(struct writer *w, uint64_t row, struct error *err)
{
	uint32_t end = w->ends.count ? w->ends.items[w->ends.count - 1] : 0;

	while (w->ends.count < row)
		TRY(vector_add(&w->ends, err, end));
	return 0;
}

static int write_batch(struct writer *w, uint64_t first_row, struct error *err)
{
	struct scan_rows rows = { .start.row = first_row,
				  .entry = w->reader.task->entry,
				  .scratch = &w->scratch };
	const size_t *ends;

	TRY(task_reader_select(&w->reader, &w->batch, first_row, 0,
			       &w->selecting, &rows.rows, err));
	if (!rows.rows.count)
		return 0;
	w->batch_ends.len = 0;
	TRY(w->taker->take(w->taker->context, &rows, w->out, &w->batch_ends,
			   err));
	TRY(buffer_check(&w->batch_ends, err));
	if (w->out->len > MOST_NOTE_BYTES)
		return error_limit(err, "a file's notes", MOST_NOTE_BYTES);
	ends = buffer_items(&w->batch_ends);
	for (size_t i = 0; i < rows.rows.count; i++) {
		TRY(pass_rows(w, first_row + rows.rows.slots[i], err));
		TRY(vector_add(&w->ends, err, (uint32_t)ends[i]));
	}
	return 0;
}

static int write_part(struct writer *w, size_t part, struct error *err)
{
	SCOPED(part_reader_release)
	struct part_reader reader = { .task = &w->reader, .part = part };

	while (part_reader_has_more(&reader)) {
		struct row_range rows;

		TRY(part_reader_next(&reader, &w->selecting, &w->batch, &rows,
				     err));
		if (rows.begin < rows.end)
			TRY(write_batch(w, rows.begin, err));
	}
	return 0;
}

static int write_file(const struct note_taker *taker, const struct scan *scan,
		      struct scan_task task, struct notes *notes,
		      struct error *err)
{
	SCOPED(writer_release) struct writer w = { taker, &notes->bytes };
	const struct reader *file;

	task.only = task.except = NULL;
	TRY(task_reader_open(&w.reader, scan, &task, err));
	file = w.reader.file.reader;
	if (reader_rows(file) > MOST_ROWS)
		return error_limit(err, "a noted file's rows", MOST_ROWS);
	for (size_t part = 0; part < file->part_count; part++)
		TRY(write_part(&w, part, err));
	TRY(pass_rows(&w, reader_rows(file), err));
	notes->row_count = w.ends.count;
	buffer_repeat(w.out, 0, -w.out->len % sizeof(*w.ends.items));
	buffer_append(w.out, w.ends.items,
		      w.ends.count * sizeof(*w.ends.items));
	return buffer_check(w.out, err);
}

/* Keeping them. */

static struct digest key_of(const struct note_taker *taker,
			    const struct scan *scan,
			    const struct scan_task *task)
{
	const struct filter *filter = scan_task_filter(scan, task);
	struct digest key = manifest_entry_identity(task->entry);

	digest_add(&key, taker->identity);
	/* A note may hold `_row_id`, or a null that another scan refuses. */
	digest_add_number(&key, (int128_t)task->entry->first_row_id * 2 +
					scan->requires_nothing);
	if (filter)
		digest_add(&key, filter->identity);
	return key;
}

static bool find_place(struct notebook *notebook, struct digest key,
		       struct place *out)
{
	uint64_t number = 0;

	pthread_mutex_lock(&notebook->lock);
	if (notebook->numbers.count)
		number = digest_table_probe(&notebook->numbers, key)->value;
	if (number)
		*out = notebook->places.items[number - 1];
	pthread_mutex_unlock(&notebook->lock);
	return number;
}

static int add_place(struct notebook *notebook, struct digest key,
		     struct place place, struct error *err)
{
	int rc;

	pthread_mutex_lock(&notebook->lock);
	rc = digest_table_reserve(&notebook->numbers, 1, err);
	if (rc == 0)
		rc = vector_add(&notebook->places, err, place);
	if (rc == 0)
		digest_table_claim(&notebook->numbers, key)->value =
			notebook->places.count;
	pthread_mutex_unlock(&notebook->lock);
	return rc;
}

/* Notes only save work, so a lack of room merely ends the taking of them. */
static struct place keep_notes(struct notebook *notebook,
			       const struct notes *notes)
{
	struct place place = { .len = (uint32_t)notes->bytes.len,
			       .row_count = (uint32_t)notes->row_count };
	struct error ignored;

	if (spill_add(&notebook->file, buffer_span(&notes->bytes),
		      &place.offset, &ignored) < 0)
		place.len = 0;
	if (place.len < notes->bytes.len ||
	    place.offset + place.len > MIN(notebook->max_file_bytes,
					   spill_free_bytes(&notebook->file) /
						   NOTEBOOKS_IN_FREE_SPACE))
		notebook->is_full = true;
	return place;
}

static int read_notes(const struct notebook *notebook, struct place place,
		      struct notes *notes, struct error *err)
{
	if (!buffer_resize(&notes->bytes, place.len))
		return error_memory(err);
	notes->row_count = place.row_count;
	return spill_read(&notebook->file, place.offset, place.len,
			  notes->bytes.data, err);
}

static bool is_worth_noting(const struct scan_task *task)
{
	return !task->live_under &&
	       (uint64_t)task->entry->record_count <= MOST_ROWS &&
	       (uint64_t)task->entry->size_bytes <= MOST_FILE_BYTES;
}

/* Leaves *place without bytes if the file has no notes, and can get none. */
static int read_or_take(const struct note_taker *taker, const struct scan *scan,
			const struct scan_task *task, struct notes *notes,
			struct place *place, struct error *err)
{
	struct notebook *notebook = taker->notebook;
	const struct digest key = key_of(taker, scan, task);
	int rc;

	notes->bytes.len = 0;
	if (find_place(notebook, key, place))
		return place->len ? read_notes(notebook, *place, notes, err) :
				    0;
	if (notebook->is_full)
		return 0;
	/* What is wrong may be in a row that nobody will ask for. */
	rc = write_file(taker, scan, *task, notes, err);
	if (rc == -ENOMEM || cancel_is_cause(rc))
		return rc;
	if (rc == 0)
		*place = keep_notes(notebook, notes);
	return add_place(notebook, key, *place, err);
}

int notebook_look_up(const struct note_taker *taker, const struct scan *scan,
		     const struct scan_task *task, struct notes *notes,
		     struct error *err)
{
	struct place place = { 0 };

	if (!taker->notebook)
		return 0;
	if (is_worth_noting(task))
		TRY(read_or_take(taker, scan, task, notes, &place, err));
	if (!place.len) {
		taker->notebook->has_missed = true;
		return 0;
	}
	notes->ends = (const uint32_t *)buffer_items(&notes->bytes) +
		      place.len / sizeof(*notes->ends) - place.row_count;
	return 1;
}

bool notebook_sufficed(struct notebook *notebook)
{
	return !atomic_exchange(&notebook->has_missed, false);
}
