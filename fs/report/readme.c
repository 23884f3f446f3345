/* The README of a table, and those of the folders that are made on lookup. */
#include "fs/report/humanize.h"
#include "fs/report/reports.h"

#define COMMENT_COLUMN 50

#define REV_FORMS                                                            \
	"REV is the first of these that matches, and may end in ~N for the " \
	"Nth ancestor:\n"                                                    \
	"  a branch or tag       main, main~2\n"                             \
	"  a snapshot's id       7830325174933976857\n"                      \
	"  a snapshot's name     "                                           \
	"2026-12-22T09-00-00.123Z_7830325174933976857\n"                     \
	"  current\n"                                                        \
	"  a TIME                2026-12-22, 2026-12-22T09:00+01:00, "       \
	"yesterday\n"                                                        \
	"  the start of an id    783032, of six digits or more\n\n"

#define TIME_FORM                                                             \
	"TIME is YYYY-MM-DD[(T| )HH:MM[:SS[.fff]][Z|+HH:MM|-HH:MM]], in UTC " \
	"unless\n"                                                            \
	"it says otherwise. What is left out is zero, and dashes may stand "  \
	"for the\n"                                                           \
	"colons. It can also be now, yesterday, 90m-ago, 6h-ago, 7d-ago or "  \
	"2w-ago.\n\n"                                                         \
	"If a name is not found, .icebergfs/errors at the mount's root says " \
	"why.\n"

static void put_example(struct buffer *out, const char *before,
			const char *middle, const char *after,
			const char *comment)
{
	size_t start = out->len;

	buffer_printf(out, "  %s%s%s ", before, middle, after);
	pad_from(out, start, COMMENT_COLUMN);
	buffer_printf(out, "# %s\n", comment);
}

static void put_examples(struct buffer *out, const struct metadata *metadata)
{
	const struct snapshot *parent =
		metadata->current ?
			metadata_parent(metadata, metadata->current) :
			NULL;

	put_example(out, "cat schema.txt", "", "", "the columns");
	put_example(out, "head rows.csv", "", "", "the rows");
	put_example(out, "cat where/README", "", "", "how to ask for a few");
	if (!metadata->current)
		return;
	put_example(out, "tail -3 history.tsv", "", "", "what happened last?");
	if (metadata->log.count &&
	    metadata->log.items[metadata->log.count - 1].snapshot_id ==
		    metadata->current->id)
		put_example(out, "head at/",
			    humanize_time(
				    metadata->log.items[metadata->log.count - 1]
					    .timestamp_ms)
				    .text,
			    "/rows.csv", "the table at a time");
	if (parent)
		put_example(out, "head diff/main~1..main/rows.csv", "", "",
			    "which rows changed?");
	put_example(out, "grep DELETE changelog.csv | sed 3q", "", "",
		    "which commit removed a row?");
	put_example(out, "cat health/summary.txt", "", "", "why is it slow?");
	if (!metadata->pinned && !metadata->ambiguous)
		put_example(out, "cat expire/",
			    humanize_time(metadata->current->timestamp_ms).text,
			    "/summary.txt", "what would expiring free?");
}

static int render_table(const struct subject *subject, struct buffer *out,
			struct error *err)
{
	(void)err;
	buffer_puts(
		out,
		"An Apache Iceberg table, mounted read-only by icebergfs.\n\n"
		"  rows.csv  .jsonl  .tsv  .parquet  head.txt    the table as "
		"it is now\n"
		"  count.txt  schema.txt  columns.tsv            its size and "
		"its columns\n"
		"  where/FILTER/  select/COLUMNS/  limit/N/      a question on "
		"any rows\n"
		"  history.tsv  snapshots.tsv  commits.log       its commits\n"
		"  refs.tsv  graph.txt  timeline.svg             its branches, "
		"tags and growth\n"
		"  changelog.csv  trend.tsv  log/REV/            the changes "
		"along one ancestry\n"
		"  key/COLUMNS/edits.tsv                         the same, "
		"cell by cell\n"
		"  current  branches/  tags/  at/REV             links into "
		"snapshots/\n"
		"  snapshots/NAME/                               summary.txt  "
		"rows.csv  changes/\n"
		"                                                data/  "
		"partitions/  manifests/\n"
		"  diff/REV..REV/                                what differs "
		"between any two\n"
		"  stored/                                       all that any "
		"data file holds\n"
		"  health/  expire/TIME/                         what it "
		"costs, and what could go\n"
		"  table.json  metadata/  schemas/               as "
		"recorded\n\n"
		"Recorded totals include rows that delete files remove; "
		"count.txt and trend.tsv\n"
		"do not. Avoid grep -r and cp -r, which meet each row in every "
		"snapshot.\n\n"
		"Try:\n");
	put_examples(out, subject->metadata);
	return 0;
}

const struct report table_readme = { DEPENDS_ON_VERSION, render_table };
const struct report at_readme = {
	.text = "at/REV is a link to a snapshot, made when you name it:\n\n  "
		"head at/2026-12-22T09:00/rows.csv\n\n" REV_FORMS
		"A TIME means the snapshot that was current "
		"then.\n" TIME_FORM
};
const struct report diff_readme = {
	.text = "diff/REV..REV/ shows what differs from one snapshot to "
		"another, in either\ndirection and across branches. It is made "
		"when you name it:\n\n  cat "
		"diff/main~1..main/rows.csv\n  cat "
		"diff/main~1..main/key/README\n\nWith three dots, A...B starts "
		"where the two forked.\n\n" REV_FORMS TIME_FORM
};
const struct report expire_readme = {
	.text = "expire/TIME/ shows what expiring the snapshots older than "
		"TIME would remove.\nIt is made when you name it, and changes "
		"nothing:\n\n  cat "
		"expire/2026-12-18/summary.txt\n\n" TIME_FORM
};
const struct report log_readme = {
	.text = "log/REV/ has the commits that lead to a snapshot, and "
		"log/A..B/ those of B\nthat A lacks. It is made when you name "
		"it:\n\n  cat log/main~1..main/changelog.csv\n  cat "
		"log/main/trend.tsv\n  cat log/main/key/README\n\n" REV_FORMS
			TIME_FORM
};
const struct report stored_readme = {
	.text = "stored/ has the rows of every data file that any retained "
		"snapshot names, with\n"
		"no deletes applied, and every column that any retained schema "
		"has. If a\n"
		"question here finds nothing, no such file holds the value:\n\n"
		"  cat stored/where/COLUMN=VALUE/count.txt\n\n"
		"_live says whether the current snapshot has the row, and "
		"_last_snapshot_id is\n"
		"the newest that names its file. kept_by in files.tsv has the "
		"refs whose history\n"
		"names the file. Columns that have had the same name end in _ "
		"and their ids.\n\n"
		"It works from the latest version, and fails if that is in "
		"doubt or a manifest\n"
		"cannot be read. It cannot see:\n\n"
		"  values in delete files, and in the bounds of manifests\n"
		"  files that no snapshot names: see health/unreferenced.tsv\n"
		"  a column that is in no retained schema\n"
		"  old versions of objects in a store, and backups\n"
};
