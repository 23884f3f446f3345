/* Writing a filter and its columns back out, as we read them or as SQL. */
#pragma once

#include "fs/report/literal_text.h"
#include "model/filter/selection.h"

void filter_put_column(struct query_writer *w, const struct column_list *list,
		       size_t index);

/* For one of which column_is_metadata() is true. */
void filter_put_metadata_column(struct query_writer *w, int32_t id);

/* The conditions that must all hold, with `between` between them. */
MUST_CHECK int filter_put(struct query_writer *w, const struct filter *filter,
			  const char *between, struct error *err);
