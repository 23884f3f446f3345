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

struct column_extremes {
	struct value of[EXTREME_KINDS];
};

static int check_size(size_t bytes, struct error *err)
{
	return bytes > LIMIT_TREND_BYTES ?
		       error_limit(err, "the size of a trend's figures",
				   LIMIT_TREND_BYTES) :
		       0;
}

int ledger_init(struct ledger *ledger, const struct field *columns,
		size_t commit_count, struct error *err)
{
	TRY(check_size(commit_count * columns->child_count *
			       sizeof(struct column_figures),
		       err));
	ledger->columns = columns;
	ledger->commit_count = commit_count;
	ledger->row_changes = arena_array(&ledger->arena, commit_count + 1,
					  sizeof(*ledger->row_changes));
	ledger->changes = arena_array(&ledger->arena, commit_count,
				      sizeof(*ledger->changes));
	ledger->nodes = arena_array(&ledger->arena, 2 * commit_count,
				    sizeof(*ledger->nodes));
	return ledger->row_changes && ledger->changes && ledger->nodes ?
		       0 :
		       error_memory(err);
}

static int add_change(struct ledger *ledger, size_t commit, size_t index,
		      const struct column_figures *figures, int sign,
		      struct error *err)
{
	struct column_change **all = &ledger->changes[commit], *change;

	if (!*all)
		*all = arena_array(&ledger->arena, ledger->columns->child_count,
				   sizeof(**all));
	if (!*all)
		return error_memory(err);
	change = &(*all)[index];
	for (size_t i = 0; i < ODD_KINDS; i++)
		change->oddities[i] += sign * (int64_t)figures->oddities[i];
	return short_sum_add(&change->sum, figures->sum, sign, &ledger->arena,
			     err);
}

static int add_node(struct ledger *ledger, size_t node, struct error *err)
{
	const size_t count = ledger->columns->child_count;
	struct column_extremes *all =
		arena_array(&ledger->arena, count, sizeof(*all));

	if (!all)
		return error_memory(err);
	for (size_t k = 0; k < count; k++)
		all[k] = (struct column_extremes){ { VALUE_NULL, VALUE_NULL } };
	ledger->nodes[node] = all;
	return 0;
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
		ledger->text_bytes += value.bytes.len - held->bytes.len;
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
	struct value *held;

	if (!ledger->nodes[node])
		TRY(add_node(ledger, node, err));
	held = ledger->nodes[node][index].of;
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
		TRY(add_change(ledger, cohort.death, index, figures, -1, err));
	return add_change(ledger, cohort.birth, index, figures, 1, err);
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
			TRY(check_size(ledger->arena.bytes + ledger->text_bytes,
				       err));
		}
	}
	return 0;
}

static struct value extreme_at(const struct ledger *ledger, size_t commit,
			       size_t index, enum extreme extreme)
{
	const struct type type = ledger->columns->children[index].type;
	struct value best = VALUE_NULL;

	for (size_t node = ledger->commit_count + commit; node; node /= 2) {
		const struct column_extremes *all = ledger->nodes[node];

		if (all && extreme_is_beaten(extreme, type, best,
					     all[index].of[extreme]))
			best = all[index].of[extreme];
	}
	return best;
}

void ledger_advance(const struct ledger *ledger, size_t commit, size_t index,
		    struct trend_column *column)
{
	const struct column_change *changes = ledger->changes[commit];

	column->field = &ledger->columns->children[index];
	for (enum extreme e = 0; e < EXTREME_KINDS; e++)
		column->extremes[e] = extreme_at(ledger, commit, index, e);
	if (!changes)
		return;
	for (size_t i = 0; i < ODD_KINDS; i++)
		column->oddities[i] += changes[index].oddities[i];
	exact_sum_add_short(&column->sum, changes[index].sum);
}

static void free_text(const struct field *columns, struct column_extremes *all)
{
	for (size_t k = 0; all && k < columns->child_count; k++)
		if (type_held_as(columns->children[k].type) == HELD_BYTES)
			for (size_t e = 0; e < EXTREME_KINDS; e++)
				free((char *)all[k].of[e].bytes.data);
}

void ledger_release(struct ledger *ledger)
{
	for (size_t i = 0; ledger->nodes && i < 2 * ledger->commit_count; i++)
		free_text(ledger->columns, ledger->nodes[i]);
	arena_release(&ledger->arena);
}
