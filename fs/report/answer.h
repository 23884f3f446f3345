/* From a subject and its question to the rows and files that answer it. */
#pragma once

#include "fs/report/lines.h"
#include "fs/report/subject.h"
#include "model/scan/changelog.h"
#include "model/table/union_schema.h"

/* Starts zeroed. */
struct answer {
	const struct subject *subject;
	/* Whose rows they are; NULL before the table's first commit. */
	const struct snapshot *snapshot;
	const struct schema *schema;
	const struct selection *selection; /* NULL if it changes nothing */
	uint64_t limit;
	const struct field *columns; /* of the rows */

	/* For a delete file, the plan that knows its columns. */
	const struct scan *file_scan;
	const struct union_schema *every_column; /* in stored/ */
};

/* Reads no data. -EINVAL if the question is wrong. `subject` is borrowed. */
MUST_CHECK int answer_open(struct answer *answer, const struct subject *subject,
			   struct error *err);

/* The same, for a report that has no use for a key, or cannot do without. */
MUST_CHECK int answer_open_for(struct answer *answer,
			       const struct subject *subject,
			       enum keying keying, struct error *err);

/* The same, but only for answer_files(), which may need no schema. */
MUST_CHECK int answer_open_files(struct answer *answer,
				 const struct subject *subject,
				 struct error *err);

/* Holds the plan for the rows, a diff's too, until memo_drop(). */
MUST_CHECK int answer_scan(const struct answer *answer, const struct scan **out,
			   struct error *err);

/* The files that pruning leaves: of the snapshot, or of one side of a diff. */
struct fileset_query answer_files(const struct answer *answer,
				  enum change change,
				  enum fileset_content content);

/* How its rows are written, in that style or else its twin for spreadsheets. */
struct line_layout answer_layout(const struct answer *answer,
				 enum text_style style);

/* Holds answer_files(), or in stored/ its like, until memo_drop(). */
MUST_CHECK int answer_fileset(const struct answer *answer, enum change change,
			      enum fileset_content content,
			      const struct fileset **out, struct error *err);

/* The commits of a log, or of the table. The subject holds a version. */
struct changelog_query answer_changelog(const struct answer *answer);

void answer_release(struct answer *answer);
