/* edits.tsv and edits.txt: what became of each key, cell by cell. */
#include "fs/report/cost.h"
#include "fs/report/edit_walk.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"

#define CHUNK_BYTES (256 * KIB)
#define NULL_CELL "\\N"
#define LABEL "%-16s"

/* The names of the cells that rows.tsv has for some columns. Starts zeroed. */
struct cell_names {
	struct buffer header;
	VECTOR(struct span) of;
};

/* Section 0 is the header, and each further one a commit. */
struct edits_feed {
	struct feed feed;
	bool owes_header;
	struct edit_walk walk;
	struct cell_names key, names;
	/* What each line of the edit in hand starts with; the commit's part
	 * first. */
	struct buffer start;
	size_t commit, commit_len;
};

static int name_cells(struct cell_names *names, const struct answer *answer,
		      const struct field *columns, struct error *err)
{
	struct line_layout layout = answer_layout(answer, STYLE_TSV);
	struct span rest;

	layout.lead = LEAD_NONE;
	layout.columns = columns;
	lines_put_header(&names->header, &layout);
	TRY(buffer_check(&names->header, err));
	names->header.data[names->header.len - 1] = '\t';
	for (rest = buffer_span(&names->header); rest.len;)
		TRY(vector_add(&names->of, err, span_split(&rest, '\t')));
	return 0;
}

static void cell_names_release(struct cell_names *names)
{
	buffer_release(&names->header);
	vector_release(&names->of);
}

/* Of a cell of TSV, in which a backslash may stand for the end of a line. */
static bool needs_quotes(struct span cell)
{
	bool is_special = !cell.len;

	for (size_t i = 0; i < cell.len; i++)
		is_special |= strchr(",\"\\", cell.data[i]) != NULL;
	return is_special && !span_is(cell, NULL_CELL);
}

/* The cell stays escaped for TSV. */
static void put_csv_cell(struct buffer *out, struct span cell)
{
	const bool is_quoted = needs_quotes(cell);

	if (span_is(cell, NULL_CELL))
		return;
	buffer_repeat(out, '"', is_quoted);
	for (size_t i = 0; i < cell.len; i++)
		buffer_repeat(out, cell.data[i], cell.data[i] == '"' ? 2 : 1);
	buffer_repeat(out, '"', is_quoted);
}

static void put_key(struct buffer *out, struct span cells, size_t count,
		    bool spreadsheet)
{
	if (count == 1) {
		buffer_put(out, cells);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		const struct span cell = span_split(&cells, '\t');

		/* Joined to others, even a negative number starts a formula. */
		if (!i && spreadsheet &&
		    (needs_quotes(cell) || cell.data[0] == '-'))
			buffer_putc(out, '\'');
		buffer_repeat(out, ',', i > 0);
		put_csv_cell(out, cell);
	}
}

static void set_start(struct edits_feed *f, const struct edit *edit)
{
	const struct subject *subject = f->walk.answer.subject;

	if (!subject->is_diff && f->commit != edit->task->commit) {
		const struct snapshot *commit =
			f->walk.log.commits.items[edit->task->commit];

		f->start.len = 0;
		tsv_time(&f->start, commit->timestamp_ms);
		tsv_id(&f->start, commit->id);
		f->commit = edit->task->commit;
		f->commit_len = f->start.len;
	}
	f->start.len = f->commit_len;
	buffer_puts(&f->start, edit->change == CHANGE_UPDATE_AFTER ?
				       "UPDATE" :
				       change_name(edit->change));
	buffer_putc(&f->start, '\t');
	put_key(&f->start, edit->key, f->key.of.count, subject->spreadsheet);
}

static void put_line(struct buffer *out, struct span start, struct span name,
		     struct span old_cell, struct span new_cell)
{
	const struct span cells[] = { name, old_cell, new_cell };

	buffer_put(out, start);
	for (size_t i = 0; i < COUNT_OF(cells); i++) {
		buffer_putc(out, '\t');
		buffer_put(out, cells[i]);
	}
	buffer_putc(out, '\n');
}

static void put_edit(struct buffer *out, struct edits_feed *f, struct edit edit)
{
	const size_t before = out->len;

	set_start(f, &edit);
	for (size_t i = 0;
	     edit.change == CHANGE_UPDATE_AFTER && i < f->names.of.count; i++) {
		const struct span old_cell = span_split(&edit.old_cells, '\t'),
				  new_cell = span_split(&edit.new_cells, '\t');

		if (!span_equal(old_cell, new_cell))
			put_line(out, buffer_span(&f->start),
				 f->names.of.items[i], old_cell, new_cell);
	}
	/* An update too, if TSV hides it: a null struct becomes one of nulls.
	 */
	if (out->len == before)
		put_line(out, buffer_span(&f->start), SPAN(""), SPAN(""),
			 SPAN(""));
	out->failed |= f->start.failed;
}

static int give_edits(struct edits_feed *f, struct feed_chunk *chunk,
		      struct error *err)
{
	struct edit edit;
	int rc;

	while ((rc = edit_walk_next(&f->walk, &edit, err)) > 0) {
		if (edit.change != CHANGE_NONE && !chunk->text.len) {
			const struct edit_position at =
				edit_walk_position(&f->walk, &edit);

			chunk->start =
				(struct feed_position){ .section =
								at.commit + 1,
							.item = at.task,
							.row = at.row };
		}
		if (edit.change != CHANGE_NONE)
			put_edit(&chunk->text, f, edit);
		TRY(buffer_check(&chunk->text, err));
		/* What follows may be slow to come, or fail. */
		if (chunk->text.len > (edit.is_last ? 0 : CHUNK_BYTES))
			return 1;
	}
	return rc < 0 ? rc : chunk->text.len > 0;
}

static int next(struct feed *feed, struct feed_chunk *chunk, struct error *err)
{
	struct edits_feed *f = (struct edits_feed *)feed;

	chunk->start = (struct feed_position){ 0 };
	chunk->text.len = chunk->skipped = 0;
	if (!f->owes_header)
		return give_edits(f, chunk, err);
	f->owes_header = false;
	if (!f->walk.answer.subject->is_diff)
		buffer_puts(&chunk->text, "committed_at\tsnapshot_id\t");
	tsv_header(&chunk->text, "change key column old new");
	TRY(buffer_check(&chunk->text, err));
	return 1;
}

static void destroy(struct feed *feed)
{
	struct edits_feed *f = (struct edits_feed *)feed;

	edit_walk_release(&f->walk);
	cell_names_release(&f->key);
	cell_names_release(&f->names);
	buffer_release(&f->start);
	free(f);
}

static int open_edits(struct feed **out, const struct feed_request *request,
		      struct error *err)
{
	const struct feed_position *from = &request->from;
	struct edits_feed *f = malloc(sizeof(*f));
	SCOPED(feed_release) struct feed *feed = (struct feed *)f;

	if (!f)
		return error_memory(err);
	*f = (struct edits_feed){
		.feed = { next, destroy, .is_heavy = true },
		.owes_header = !from->section,
		.walk.from = { .commit = MAX(from->section, 1) - 1,
			       .task = from->item,
			       .row = from->row },
		.commit = SIZE_MAX,
	};
	TRY(edit_walk_open(&f->walk, request->subject, err));
	TRY(name_cells(&f->key, &f->walk.answer,
		       &f->walk.answer.selection->key.flat, err));
	TRY(name_cells(&f->names, &f->walk.answer, f->walk.answer.columns,
		       err));
	*out = feed;
	feed = NULL;
	return 0;
}

struct tally {
	struct cell_names key, names;
	int64_t by_change[CHANGE_KINDS];
	int64_t *by_cell;
};

static void tally_release(struct tally *tally)
{
	cell_names_release(&tally->key);
	cell_names_release(&tally->names);
	free(tally->by_cell);
}

static int count_edits(struct tally *tally, struct edit_walk *walk,
		       struct error *err)
{
	struct edit edit;
	int rc;

	tally->by_cell = calloc(tally->names.of.count, sizeof(*tally->by_cell));
	if (!tally->by_cell)
		return error_memory(err);
	while ((rc = edit_walk_next(walk, &edit, err)) > 0) {
		tally->by_change[edit.change]++;
		for (size_t i = 0; edit.change == CHANGE_UPDATE_AFTER &&
				   i < tally->names.of.count;
		     i++)
			tally->by_cell[i] +=
				!span_equal(span_split(&edit.old_cells, '\t'),
					    span_split(&edit.new_cells, '\t'));
	}
	return rc;
}

static void put_count(struct buffer *out, const char *label, int64_t count)
{
	buffer_printf(out, LABEL "%s\n", label, humanize_count(count).text);
}

static void put_tally(struct buffer *out, const struct tally *tally)
{
	buffer_printf(out, LABEL, "Key");
	for (size_t i = 0; i < tally->key.of.count; i++) {
		buffer_puts(out, i ? ", " : "");
		buffer_put(out, tally->key.of.items[i]);
	}
	buffer_putc(out, '\n');
	put_count(out, "Inserts", tally->by_change[CHANGE_INSERT]);
	put_count(out, "Deletes", tally->by_change[CHANGE_DELETE]);
	put_count(out, "Updates", tally->by_change[CHANGE_UPDATE_AFTER]);
	for (size_t i = 0; i < tally->names.of.count; i++) {
		const size_t start = out->len;

		if (!tally->by_cell[i])
			continue;
		buffer_puts(out, "  ");
		buffer_put(out, tally->names.of.items[i]);
		pad_from(out, start, 15);
		buffer_printf(out, " %s\n",
			      humanize_count(tally->by_cell[i]).text);
	}
}

static int render_counts(const struct subject *subject, struct buffer *out,
			 struct error *err)
{
	SCOPED(edit_walk_release)
	struct edit_walk walk = { .counts_repeats = true };
	SCOPED(tally_release) struct tally tally = { 0 };
	const struct answer *answer = &walk.answer;

	TRY(edit_walk_open(&walk, subject, err));
	TRY(name_cells(&tally.key, answer, &answer->selection->key.flat, err));
	TRY(name_cells(&tally.names, answer, answer->columns, err));
	TRY(count_edits(&tally, &walk, err));
	put_tally(out, &tally);
	put_count(out, "Repeated keys", (int64_t)walk.repeated_keys);
	if (walk.repeated_keys)
		buffer_puts(out, "\nThe rows of a key that repeats cannot be "
				 "paired, so they count as\ndeletes and "
				 "inserts. A key of more columns may tell them "
				 "apart.\n");
	return 0;
}

const struct report diff_edits_tsv = { .depends = DEPENDS_ON_ROWS,
				       .open = open_edits,
				       .is_cheap = cost_reads_data };
const struct report diff_edits_txt = { .depends = DEPENDS_ON_ROWS,
				       .render = render_counts,
				       .is_cheap = cost_reads_data };
const struct report log_edits_tsv = { .depends = DEPENDS_ON_VERSION,
				      .open = open_edits,
				      .is_cheap = cost_reads_data };
const struct report log_edits_txt = { .depends = DEPENDS_ON_VERSION,
				      .render = render_counts,
				      .is_cheap = cost_reads_data };
