/*
 * Counts and sums can be taken out again, so each commit has only what it adds
 * to those of the one before. Extremes cannot, so they are in a segment tree.
 * Node 1 is its root, node n has the children 2n and 2n + 1, and the leaves,
 * from `commit_count` on, are the commits. A cohort competes at the few nodes
 * that cover its life, and a commit's extreme is the best on its way to the
 * root.
 */
#include "model/scan/ledger.h"

#include "model/base/limits.h"

struct column_change {
	int64_t oddities[ODD_KINDS];
	struct short_sum sum;
};

static int check_size(const struct ledger *ledger, struct error *err)
{
	return ledger->bytes + ledger->arena.bytes > LIMIT_TREND_BYTES ?
		       error_limit(err, "the size of a trend's figures",
				   LIMIT_TREND_BYTES) :
		       0;
}

static size_t extreme_count(const struct ledger *ledger)
{
	return 2 * ledger->commit_count * ledger->columns->child_count *
	       EXTREME_KINDS;
}

static struct value *extremes_at(const struct ledger *ledger, size_t node,
				 size_t index)
{
	return ledger->extremes +
	       (node * ledger->columns->child_count + index) * EXTREME_KINDS;
}

static struct column_change *change_at(const struct ledger *ledger,
				       size_t commit, size_t index)
{
	return &ledger->changes[commit * ledger->columns->child_count + index];
}

int ledger_init(struct ledger *ledger, const struct field *columns,
		size_t commit_count, struct error *err)
{
	const size_t cells = commit_count * columns->child_count;

	ledger->columns = columns;
	ledger->commit_count = commit_count;
	ledger->bytes = cells * sizeof(*ledger->changes) +
			extreme_count(ledger) * sizeof(*ledger->extremes);
	TRY(check_size(ledger, err));
	ledger->row_changes =
		calloc(commit_count + 1, sizeof(*ledger->row_changes));
	ledger->changes = calloc(cells + 1, sizeof(*ledger->changes));
	ledger->extremes =
		calloc(extreme_count(ledger) + 1, sizeof(*ledger->extremes));
	for (size_t i = 0; ledger->extremes && i < extreme_count(ledger); i++)
		ledger->extremes[i] = VALUE_NULL;
	return ledger->row_changes && ledger->changes && ledger->extremes ?
		       0 :
		       error_memory(err);
}

static int add_change(struct ledger *ledger, struct column_change *change,
		      const struct column_figures *figures, int sign,
		      struct error *err)
{
	for (size_t i = 0; i < ODD_KINDS; i++)
		change->oddities[i] += sign * (int64_t)figures->oddities[i];
	return short_sum_add(&change->sum, figures->sum, sign, &ledger->arena,
			     err);
}

/* A node owns the bytes of its extremes. */
static int replace(struct ledger *ledger, struct type type, struct value *held,
		   struct value value, struct error *err)
{
	if (type_held_as(type) == HELD_BYTES) {
		char *bytes =
			realloc((char *)held->bytes.data, value.bytes.len + 1);

		if (!bytes)
			return error_memory(err);
		ledger->bytes += value.bytes.len - held->bytes.len;
		value.bytes.data =
			memcpy(bytes, value.bytes.data, value.bytes.len);
	}
	*held = value;
	return 0;
}

static int compete(struct ledger *ledger, size_t node, size_t index,
		   const struct value *entrants, struct error *err)
{
	const struct type type = ledger->columns->children[index].type;
	struct value *held = extremes_at(ledger, node, index);

	for (enum extreme e = 0; e < EXTREME_KINDS; e++)
		if (extreme_is_beaten(e, type, held[e], entrants[e]))
			TRY(replace(ledger, type, &held[e], entrants[e], err));
	return 0;
}

static int enter_column(struct ledger *ledger, struct cohort cohort,
			size_t index, const struct column_figures *figures,
			struct error *err)
{
	size_t low = ledger->commit_count + cohort.birth,
	       high = ledger->commit_count + cohort.death;

	for (; low < high; low /= 2, high /= 2) {
		if (low % 2)
			TRY(compete(ledger, low++, index, figures->extremes,
				    err));
		if (high % 2)
			TRY(compete(ledger, --high, index, figures->extremes,
				    err));
	}
	if (cohort.death < ledger->commit_count)
		TRY(add_change(ledger, change_at(ledger, cohort.death, index),
			       figures, -1, err));
	return add_change(ledger, change_at(ledger, cohort.birth, index),
			  figures, 1, err);
}

int ledger_enter(struct ledger *ledger, struct cohort cohort,
		 struct span output, struct error *err)
{
	const struct field *columns = ledger->columns;
	struct cursor in = cursor_over(output);
	struct exact_sum room;

	while (cursor_left(&in)) {
		int64_t rows = figures_take_rows(&in);

		ledger->row_changes[cohort.birth] += rows;
		ledger->row_changes[cohort.death] -= rows;
		for (size_t k = 0; k < columns->child_count; k++) {
			const struct column_figures figures = figures_take(
				&in, columns->children[k].type, &room);

			TRY(enter_column(ledger, cohort, k, &figures, err));
			TRY(check_size(ledger, err));
		}
	}
	return 0;
}

void ledger_advance(const struct ledger *ledger, size_t commit, size_t index,
		    struct trend_column *column)
{
	const struct column_change *change = change_at(ledger, commit, index);

	column->field = &ledger->columns->children[index];
	for (size_t i = 0; i < ODD_KINDS; i++)
		column->oddities[i] += change->oddities[i];
	exact_sum_add_short(&column->sum, change->sum);
	for (enum extreme e = 0; e < EXTREME_KINDS; e++) {
		struct value *best = &column->extremes[e];

		*best = VALUE_NULL;
		for (size_t node = ledger->commit_count + commit; node;
		     node /= 2) {
			struct value held = extremes_at(ledger, node, index)[e];

			if (extreme_is_beaten(e, column->field->type, *best,
					      held))
				*best = held;
		}
	}
}

void ledger_release(struct ledger *ledger)
{
	for (size_t i = 0; ledger->extremes && i < extreme_count(ledger); i++) {
		size_t index = i / EXTREME_KINDS % ledger->columns->child_count;

		if (type_held_as(ledger->columns->children[index].type) ==
		    HELD_BYTES)
			free((char *)ledger->extremes[i].bytes.data);
	}
	free(ledger->extremes);
	free(ledger->changes);
	free(ledger->row_changes);
	arena_release(&ledger->arena);
}
