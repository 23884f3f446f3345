/* One part of a data file as a row group: borrowed, encoded, or a mixture. */
#pragma once

#include "model/format/parquet/encode/footer.h"
#include "model/io/spill.h"
#include "model/scan/task_reader.h"

/* How many of a part's rows count. */
enum share {
	SHARE_NONE,
	SHARE_SOME,
	SHARE_ALL
};

/* Whether only the values of a task's rows can tell which of them count. */
bool group_needs_values(const struct task_reader *task);

/* Gives an enum share. If it needs values, it reads all that `task` wants. */
MUST_CHECK int group_survey(const struct task_reader *task, size_t part,
			    struct error *err);

struct group_request {
	const struct target_schema *schema;
	bool has_change;     /* its first column is the change type */
	struct spill *pages; /* takes what is encoded */
	const struct task_reader *task;
	size_t part;
	enum share share;
};

/* Fills a zeroed group. Safe from several threads. */
MUST_CHECK int group_make(struct loose_group *out,
			  const struct group_request *request,
			  struct error *err);

/* Also after a failure. */
void group_release(struct loose_group *group,
		   const struct target_schema *schema);
