#include "model/scan/trend.h"

#include "model/base/cancel.h"

/* Starts zeroed. */
struct sweep {
	struct changelog walk;
	struct cohorts cohorts; /* by birth, once the extremes are known */
	struct cohort *by_death;
	const struct field *columns;
	/* For each column, each extreme and each commit; NULL for none. */
	const struct value **extremes;
	struct trend_line line;
};

/* Which extreme of which column. */
struct contest {
	struct type type;
	size_t column;
	enum extreme extreme;
};

static void sweep_release(struct sweep *s)
{
	free(s->line.columns);
	free(s->extremes);
	free(s->by_death);
	cohorts_release(&s->cohorts);
	changelog_release(&s->walk);
}

const struct field *trend_columns(const struct selection *selection)
{
	static const struct field none = { .type = { TYPE_STRUCT } };

	return selection && selection->has_select ? &selection->columns.flat :
						    &none;
}

static const struct value *entrant(const struct contest *contest,
				   const struct cohort *cohort)
{
	return &cohort->figures->columns[contest->column]
			.extremes[contest->extreme];
}

static int compare_entrants(const void *a, const void *b, void *context)
{
	const struct contest *contest = context;
	const struct value *x = entrant(contest, a), *y = entrant(contest, b);

	if (x->is_null || y->is_null)
		return COMPARE(x->is_null, y->is_null);
	return contest->extreme == EXTREME_LEAST ?
		       figures_compare(contest->type, *x, *y) :
		       figures_compare(contest->type, *y, *x);
}

/* The first commit from `commit` on that has no winner. Shortens the way. */
static uint32_t next_open(uint32_t *skips, uint32_t commit)
{
	while (skips[commit] != commit)
		commit = skips[commit] = skips[skips[commit]];
	return commit;
}

/* The best cohort wins each commit of its life that a better one has not. */
static int find_extremes(struct sweep *s, struct contest contest,
			 const struct value **winners, struct error *err)
{
	const size_t commits = s->walk.commits.count;
	SCOPED(pointer_release)
	uint32_t *skips = calloc(commits + 1, sizeof(*skips));

	if (!skips)
		return error_memory(err);
	for (size_t i = 0; i <= commits; i++)
		skips[i] = (uint32_t)i;
	qsort_r(s->cohorts.all.items, s->cohorts.all.count,
		sizeof(struct cohort), compare_entrants, &contest);
	for (size_t i = 0; i < s->cohorts.all.count; i++) {
		const struct cohort *cohort = &s->cohorts.all.items[i];

		for (uint32_t at = next_open(skips, cohort->birth);
		     at < cohort->death; at = next_open(skips, at)) {
			winners[at] = entrant(&contest, cohort);
			skips[at] = at + 1;
		}
	}
	return cancel_check(err);
}

static int compare_births(const void *a, const void *b)
{
	return COMPARE(((const struct cohort *)a)->birth,
		       ((const struct cohort *)b)->birth);
}

static int compare_deaths(const void *a, const void *b)
{
	return COMPARE(((const struct cohort *)a)->death,
		       ((const struct cohort *)b)->death);
}

static const struct value **winners_of(const struct sweep *s, size_t column,
				       size_t extreme)
{
	return s->extremes +
	       (column * EXTREME_KINDS + extreme) * s->walk.commits.count;
}

static int prepare(struct sweep *s, struct error *err)
{
	const size_t width = s->columns->child_count,
		     count = s->cohorts.all.count;

	s->extremes = calloc(width * EXTREME_KINDS * s->walk.commits.count + 1,
			     sizeof(*s->extremes));
	s->line.columns = calloc(width + 1, sizeof(*s->line.columns));
	s->by_death = calloc(count + 1, sizeof(*s->by_death));
	if (!s->extremes || !s->line.columns || !s->by_death)
		return error_memory(err);
	for (size_t k = 0; k < width; k++) {
		const struct field *field = &s->columns->children[k];

		s->line.columns[k].field = field;
		for (enum extreme e = 0; count && e < EXTREME_KINDS; e++)
			TRY(find_extremes(s,
					  (struct contest){ field->type, k, e },
					  winners_of(s, k, e), err));
	}
	for (size_t i = 0; i < count; i++)
		s->by_death[i] = s->cohorts.all.items[i];
	qsort(s->by_death, count, sizeof(*s->by_death), compare_deaths);
	vector_sort(&s->cohorts.all, compare_births);
	return 0;
}

static void count_in(struct sweep *s, const struct figures *figures, int sign)
{
	s->line.rows += sign * (int64_t)figures->rows;
	for (size_t k = 0; k < s->columns->child_count; k++) {
		const struct column_figures *some = &figures->columns[k];
		struct trend_column *all = &s->line.columns[k];

		for (size_t i = 0; i < ODD_KINDS; i++)
			all->oddities[i] += sign * (int64_t)some->oddities[i];
		for (size_t i = 0; i < some->limb_count; i++)
			all->sum.limbs[some->first_limb + i] +=
				sign * some->limbs[i];
		exact_sum_carry(&all->sum);
	}
}

static void note_extremes(struct sweep *s, size_t commit)
{
	for (size_t k = 0; k < s->columns->child_count; k++) {
		for (size_t e = 0; e < EXTREME_KINDS; e++) {
			const struct value *winner =
				winners_of(s, k, e)[commit];

			s->line.columns[k].extremes[e] =
				winner ? *winner : VALUE_NULL;
		}
	}
}

int trend_visit(const struct changelog_query *query,
		int (*visit)(void *context, const struct trend_line *line,
			     struct error *err),
		void *context, struct error *err)
{
	SCOPED(sweep_release)
	struct sweep s = { .columns = trend_columns(query->selection) };
	struct changelog_query gross = *query;
	size_t born = 0, dead = 0;

	gross.is_gross = true;
	TRY(changelog_open(&s.walk, &gross, err));
	if (s.walk.commits.count * s.columns->child_count >
	    LIMIT_TREND_BYTES / sizeof(struct column_figures))
		return error_limit(err, "the size of a trend's figures",
				   LIMIT_TREND_BYTES);
	TRY(cohorts_measure(&s.cohorts, &s.walk, s.columns, err));
	TRY(prepare(&s, err));
	for (size_t commit = 0; commit < s.walk.commits.count; commit++) {
		const struct cohort *by_birth = s.cohorts.all.items;

		for (; born < s.cohorts.all.count &&
		       by_birth[born].birth == commit;
		     born++)
			count_in(&s, by_birth[born].figures, 1);
		for (; dead < born && s.by_death[dead].death == commit; dead++)
			count_in(&s, s.by_death[dead].figures, -1);
		note_extremes(&s, commit);
		s.line.commit = s.walk.commits.items[commit];
		TRY(visit(context, &s.line, err));
	}
	return 0;
}
