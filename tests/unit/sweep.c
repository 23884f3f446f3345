#include "tests/unit/sweep.h"

#include <stdio.h>
#include <unistd.h>

#include "fs/tree/content.h"
#include "model/base/stats.h"

enum fault {
	FAULT_ALLOCATION,
	FAULT_READ,
	FAULT_REQUEST,
	FAULT_KINDS
};

static struct {
	enum fault kind;
	size_t way; /* of failing a request */
	bool persists;
	/* Below 0 once it has fired; 0 while it is off. */
	atomic_long countdown;
} plan;

static bool strikes(enum fault kind)
{
	long left = plan.countdown;

	if (kind != plan.kind)
		return false;
	while (left > 0 &&
	       !atomic_compare_exchange_weak(&plan.countdown, &left,
					     left == 1 ? -1 : left - 1))
		continue;
	if (left != 1 && (left >= 0 || !plan.persists))
		return false;
	errno = kind == FAULT_READ ? EIO : ENOMEM;
	return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
#define WRAP(type, name, kind, failure, parameters, arguments)            \
	type __real_##name parameters;                                    \
	type __wrap_##name parameters;                                    \
	type __wrap_##name parameters                                     \
	{                                                                 \
		return strikes(kind) ? failure : __real_##name arguments; \
	}

WRAP(void *, malloc, FAULT_ALLOCATION, NULL, (size_t n), (n))
WRAP(void *, calloc, FAULT_ALLOCATION, NULL, (size_t n, size_t m), (n, m))
WRAP(void *, realloc, FAULT_ALLOCATION, NULL, (void *p, size_t n), (p, n))
WRAP(void *, reallocarray, FAULT_ALLOCATION, NULL,
     (void *p, size_t n, size_t m), (p, n, m))
WRAP(char *, strdup, FAULT_ALLOCATION, NULL, (const char *s), (s))
WRAP(char *, strndup, FAULT_ALLOCATION, NULL, (const char *s, size_t n), (s, n))
WRAP(ssize_t, pread64, FAULT_READ, -1, (int fd, void *p, size_t n, off_t at),
     (fd, p, n, at))
/* NOLINTEND(bugprone-reserved-identifier) */

/* Sets fault `n`, or none if it is 0. Gives whether the last one fired. */
static bool arm(const struct stage *stage, long n)
{
	if (plan.kind == FAULT_REQUEST)
		return stage->fail_request(plan.way, n, plan.persists);
	return atomic_exchange(&plan.countdown, n) < 0;
}

static int refresh(struct opened *o, const char *path, struct error *err)
{
	SCOPED(node_release) struct node *node = NULL;

	o->tree.round++;
	TRY(tree_resolve(&o->tree, path, &node, err));
	return table_refresh(node->subject.table, err);
}

static int act(struct opened *o, const struct scenario *s, struct buffer *out,
	       struct error *err)
{
	SCOPED(node_release) struct node *node = NULL;

	if (s->refreshes)
		TRY(refresh(o, s->after, err));
	if (s->measures) {
		TRY(tree_resolve(&o->tree, s->paths[0], &node, err));
		TRY(content_measure(node, EFFORT_ANY, err));
		buffer_put_number(out, node->size);
	}
	for (size_t i = 0; s->paths[i]; i++)
		TRY(opened_read(o, s->paths[i], out, err));
	return 0;
}

/* Connects, and sets fault `n` at the point where the scenario wants it. */
static int begin(struct opened *o, const struct scenario *s,
		 const struct stage *stage, long n, struct error *err)
{
	SCOPED(buffer_release) struct buffer ignored = { 0 };

	if (!s->after) {
		arm(stage, n);
		return opened_init(o, stage->source, stage->options, err);
	}
	if (s->refreshes)
		stage->commit(false);
	ASSERT_OK(opened_init(o, stage->source, stage->options, err), *err);
	ASSERT_OK(opened_read(o, s->after, &ignored, err), *err);
	if (s->refreshes)
		stage->commit(true);
	arm(stage, n);
	return 0;
}

static void check_outcome(int rc, const struct error *err,
			  const struct buffer *got, const struct buffer *right,
			  long n)
{
	bool clean = rc == -EIO || rc == -ESTALE ||
		     rc == (plan.kind == FAULT_REQUEST ? -EACCES : -ENOMEM);

	ck_assert_msg(rc < 0 ? clean && *err->message :
			       span_equal(buffer_span(got), buffer_span(right)),
		      "fault %ld of kind %d, way %zu, gave %d: %s", n,
		      plan.kind, plan.way, rc,
		      rc < 0 ? err->message : "another answer");
}

/* With `n` at 0, fills `right`. Gives whether the fault was reached. */
static bool run(const struct scenario *s, const struct stage *stage, long n,
		struct buffer *right)
{
	SCOPED(buffer_release) struct buffer got = { 0 };
	struct opened o = { 0 };
	struct error err = { "" };
	int rc = begin(&o, s, stage, n, &err);
	bool fired, mounted = rc == 0;

	if (mounted)
		rc = act(&o, s, n ? &got : right, &err);
	fired = arm(stage, 0);

	if (!fired)
		ASSERT_OK(rc, err);
	if (n)
		check_outcome(rc, &err, &got, right, n);
	if (mounted && rc < 0 && !plan.persists) {
		buffer_release(&got);
		ASSERT_OK(act(&o, s, &got, &err), err);
		check_outcome(0, &err, &got, right, n);
	}
	opened_release(&o);
	ck_assert_int_eq(stats_get(COUNT_TABLE_VERSIONS) +
				 stats_get(COUNT_OPEN_SCANS),
			 0);
	return fired;
}

/* Gives how many faults fired. */
static long run_all(const struct scenario *s, const struct stage *stage,
		    enum fault kind, size_t way, struct buffer *right)
{
	long count = 0;

	plan.kind = kind;
	plan.way = way;
	for (int persists = 0; persists < 2; persists++) {
		plan.persists = persists;
		for (long n = 1; run(s, stage, n, right); n++)
			count++;
	}
	return count;
}

static int next_descriptor(void)
{
	int fd = dup(0);

	close(fd);
	return fd;
}

void sweep(const struct scenario *scenario, const struct stage *stage)
{
	SCOPED(buffer_release) struct buffer right = { 0 };
	int descriptor = next_descriptor();
	long allocations, reads, requests = 0;

	run(scenario, stage, 0, &right);
	ck_assert_uint_gt(right.len, 0);
	allocations = run_all(scenario, stage, FAULT_ALLOCATION, 0, &right);
	reads = run_all(scenario, stage, FAULT_READ, 0, &right);
	for (size_t way = 0; way < stage->ways; way++)
		requests +=
			run_all(scenario, stage, FAULT_REQUEST, way, &right);
	ck_assert(allocations > 0 && (stage->ways ? requests : reads) > 0);
	ck_assert_int_eq(next_descriptor(), descriptor);
	printf("%s: %ld allocation faults, %ld read faults, %ld request "
	       "faults\n",
	       scenario->name, allocations, reads, requests);
}
