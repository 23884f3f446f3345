/*
 * The figures of each commit of an ancestry. Rows are entered in any order,
 * with the commits during which they are live. The commits and the columns
 * bound its size, however much is entered.
 */
#pragma once

#include "model/scan/figures.h"

struct trend_column {
	const struct field *field;
	int64_t oddities[ODD_KINDS];
	struct value extremes[EXTREME_KINDS]; /* each may be null */
	struct exact_sum sum; /* of the values that are not odd */
};

/* Rows that are in each commit from `birth` up to, but without, `death`. */
struct cohort {
	uint32_t birth, death;
};

/* Starts zeroed. */
struct ledger {
	const struct field *columns;
	size_t commit_count;
	int64_t *row_changes; /* by commit */
	/* Each leads to an array by column, or is NULL until it is needed. */
	struct column_change **changes; /* by commit */
	struct column_extremes **nodes;
	struct arena arena;
	size_t text_bytes; /* of the extremes */
};

MUST_CHECK int ledger_init(struct ledger *ledger, const struct field *columns,
			   size_t commit_count, struct error *err);

/* Enters what the sink of figures.h made of some of the cohort's rows. */
MUST_CHECK int ledger_enter(struct ledger *ledger, struct cohort cohort,
			    struct span output, struct error *err);

/*
 * Brings a column from the commit before to that one. Its extremes are
 * borrowed from the ledger.
 */
void ledger_advance(const struct ledger *ledger, size_t commit, size_t index,
		    struct trend_column *column);

void ledger_release(struct ledger *ledger);
