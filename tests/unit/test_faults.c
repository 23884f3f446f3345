/*
 * Fails the Nth allocation or read, for every N: once, and then from there on.
 * Each run must give the right answer or a clean error; a run that failed once
 * must give the right answer when tried again; and nothing may leak.
 */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/tree/content.h"
#include "model/base/stats.h"
#include "tests/unit/unit.h"

enum fault {
	FAULT_ALLOCATION,
	FAULT_READ
};

static struct {
	enum fault kind;
	bool persists;
	atomic_long
		countdown; /* below 0 once it has fired; 0 while it is off */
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

struct scenario {
	const char *name;
	const char *fixture;
	const char *options;
	const char *paths[10];
	bool measures; /* asks for the first path's size before reading it */
	const char *late_file; /* of the fixture: appears only for a refresh */
};

static const struct scenario scenarios[] = {
	{ "mounting",
	  "orders",
	  "",
	  { ".", "table.json", "README", "schema.txt", "refs.tsv", "metadata",
	    "tags", "schemas/1.json" } },
	{ "history",
	  "orders",
	  "",
	  { "history.tsv", "snapshots.tsv", "graph.txt", "timeline.svg",
	    "at/2026-12-22/summary.txt", "current/snapshot.json" } },
	{ "listing",
	  "mixed",
	  "",
	  { "snapshots", "current/data", "current/files.tsv",
	    "current/partitions", "current/partitions/region=b/files.tsv",
	    "current/partitions.tsv", "current/manifests.tsv",
	    "current/manifest-list.avro", "current/pinned.metadata.json" } },
	{ "entries",
	  "mixed",
	  "",
	  { "current/files/data-00000.parquet/info.json",
	    "current/files/data-00000.parquet/raw",
	    "current/files/vectors-00006.puffin/rows.csv" } },
	{ "rows", "mixed", "csv=spreadsheet", { "current/parent/rows.csv" } },
	{ "nested rows", "nested", "", { "rows.jsonl", "rows.csv" } },
	{ "dictionaries",
	  "orders",
	  "",
	  { "tags/close-w51/partitions/region=asia/rows.jsonl" } },
	{ "streamed rows",
	  "overstated",
	  "threads=2",
	  { "rows.csv" },
	  .measures = true },
	{ "a diff",
	  "mixed",
	  "",
	  { "diff/first..main/rows.csv", "diff/first..main/summary.txt",
	    "diff/first..main/schema.diff", "current/changes/files.tsv" } },
	{ "the changelog", "mixed", "", { "changelog.jsonl" } },
	{ "health",
	  "mixed",
	  "",
	  { "health/summary.txt", "health/storage.tsv", "health/missing.tsv",
	    "health/unreferenced.tsv", "expire/2030-01-01/files.tsv" } },
	{ "a refresh",
	  "mixed",
	  "",
	  { "history.tsv" },
	  .late_file = "metadata/v3.metadata.json" },
};

/* A private copy, for the scenario that changes it. */
static char source[PATH_MAX];

static void run_command(const char *format, const char *a, const char *b)
{
	char command[3 * PATH_MAX];

	snprintf(command, sizeof(command), format, a, b);
	ck_assert_int_eq(system(command), 0);
}

static void show_late_file(const struct scenario *s, bool show)
{
	char shown[2 * PATH_MAX], hidden[2 * PATH_MAX];

	snprintf(shown, sizeof(shown), "%s/%s", source, s->late_file);
	snprintf(hidden, sizeof(hidden), "%s/late", source);
	ck_assert_int_eq(rename(show ? hidden : shown, show ? shown : hidden),
			 0);
}

static int act(struct opened *o, const struct scenario *s, struct buffer *out,
	       struct error *err)
{
	SCOPED(node_release) struct node *node = NULL;

	if (s->late_file)
		TRY(table_refresh(o->tree.root->subject.table, err));
	if (s->measures) {
		TRY(tree_resolve(&o->tree, s->paths[0], &node, err));
		TRY(content_measure(node, EFFORT_ANY, err));
		buffer_put_number(out, node->size);
	}
	for (size_t i = 0; s->paths[i]; i++)
		TRY(opened_read(o, s->paths[i], out, err));
	return 0;
}

static void check_outcome(int rc, const struct error *err,
			  const struct buffer *got, const struct buffer *right,
			  long n)
{
	if (rc < 0)
		ck_assert_msg((rc == -ENOMEM || rc == -EIO) && *err->message,
			      "fault %ld gave %d: %s", n, rc, err->message);
	else
		ck_assert_msg(span_equal(buffer_span(got), buffer_span(right)),
			      "fault %ld changed the answer", n);
}

/* With `n` at 0, fills `right`. Gives whether the fault was reached. */
static bool run(const struct scenario *s, long n, struct buffer *right)
{
	SCOPED(buffer_release) struct buffer got = { 0 };
	struct opened o = { 0 };
	struct error err = { "" };
	bool fired, mounted;
	int rc;

	if (s->late_file)
		show_late_file(s, false);
	plan.countdown = s->late_file ? 0 : n;
	rc = opened_init(&o, source, s->options, &err);
	mounted = rc == 0;
	if (s->late_file) {
		show_late_file(s, true);
		plan.countdown = n;
	}
	if (mounted)
		rc = act(&o, s, n ? &got : right, &err);
	fired = atomic_exchange(&plan.countdown, 0) < 0;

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

START_TEST(every_fault_gives_the_answer_or_a_clean_error)
{
	SCOPED(buffer_release) struct buffer right = { 0 };
	const struct scenario *s = &scenarios[_i];
	int next_descriptor = dup(0);
	long runs[2] = { 0 };

	close(next_descriptor);
	snprintf(source, sizeof(source), "%s%s", unit_fixture(s->fixture),
		 s->late_file ? ".copy" : "");
	if (s->late_file)
		run_command("cp -rT '%s' '%s'", unit_fixture(s->fixture),
			    source);
	run(s, 0, &right);
	ck_assert_uint_gt(right.len, 0);
	for (int mode = 0; mode < 4; mode++) {
		plan.kind = mode / 2 ? FAULT_READ : FAULT_ALLOCATION;
		plan.persists = mode % 2;
		for (long n = 1; run(s, n, &right); n++)
			runs[plan.kind]++;
	}
	ck_assert(runs[FAULT_ALLOCATION] > 0 && runs[FAULT_READ] > 0);
	ck_assert_int_eq(dup(0), next_descriptor);
	printf("%s: %ld allocation faults, %ld read faults\n", s->name,
	       runs[FAULT_ALLOCATION], runs[FAULT_READ]);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("faults");
	TCase *sweeps = tcase_create("sweeps");

	tcase_add_loop_test(sweeps,
			    every_fault_gives_the_answer_or_a_clean_error, 0,
			    COUNT_OF(scenarios));
	suite_add_tcase(suite, sweeps);
	return suite;
}
