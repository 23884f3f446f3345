/* Sweeps of faults over local tables. */
#include <limits.h>
#include <stdio.h>

#include "tests/unit/sweep.h"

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
	    "current/manifests/manifest-00009.avro/entries.jsonl",
	    "current/manifests/manifest-00009.avro/info.json",
	    "current/files/vectors-00006.puffin/rows.csv" } },
	{ "rows", "mixed", "csv=spreadsheet", { "current/parent/rows.csv" } },
	{ "nested rows", "nested", "", { "rows.jsonl", "rows.csv" } },
	{ "nested ORC", "nested_orc", "", { "rows.jsonl" } },
	{ "nested Parquet", "nested_parquet", "", { "rows.jsonl" } },
	{ "Parquet's encodings", "encodings", "", { "rows.csv" } },
	{ "imported rows",
	  "imported",
	  "",
	  { "rows.jsonl", "current/changes/rows.jsonl" } },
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
	{ "a changelog from notes",
	  "erosion",
	  "memory=128K",
	  { "log/main~3..main/changelog.csv" } },
	{ "a question",
	  "mixed",
	  "",
	  { "where/region=b/where/id=4..7 or score is nan/rows.csv",
	    "where/id=4..7/select/id,_file,_pos/rows.csv",
	    "current/where/region like 'a%'/count.txt", "where/id>5/files.tsv",
	    "where/id=1,2/plan.txt", "where/region!='x'/select/id/query.sql",
	    "where/README" } },
	{ "pruning inside files",
	  "indexed",
	  "",
	  { "where/i=7 or s='s3'/rows.csv", "where/i>50/count.txt" } },
	{ "rows as Parquet",
	  "mixed",
	  "",
	  { "rows.parquet", "current/changes/rows.parquet" } },
	{ "nested rows as Parquet",
	  "nested_parquet",
	  "",
	  { "rows.parquet", "limit/1/rows.parquet" } },
	{ "the first rows", "nested", "", { "limit/1/rows.tsv", "head.txt" } },
	{ "a question on changes",
	  "mixed",
	  "",
	  { "where/_change_type=DELETE/limit/2/changelog.tsv",
	    "diff/first..main/where/id<7/select/region/rows.csv" } },
	{ "edits",
	  "mixed",
	  "",
	  { "log/main~1..main/key/id/select/_file/edits.tsv",
	    "current/changes/key/id/select/_file/edits.txt" } },
	{ "updates",
	  "mixed",
	  "",
	  { "current/changes/key/id/select/_file/rows.csv" } },
	{ "trends",
	  "mixed",
	  "",
	  { "select/*/trend.tsv",
	    "log/first..main/where/id>1/select/score/trend.svg" } },
	{ "logs and columns",
	  "mixed",
	  "",
	  { "log/main/snapshots.tsv", "diff/first...main/summary.txt",
	    "columns.tsv", "commits.log" } },
	{ "stored rows",
	  "mixed",
	  "",
	  { "stored/rows.csv", "stored/where/id=5/files.tsv" } },
	{ "health",
	  "mixed",
	  "",
	  { "health/summary.txt", "health/storage.tsv", "health/missing.tsv",
	    "health/unreferenced.tsv", "expire/2030-01-01/files.tsv",
	    "expire/2030-01-01/summary.txt" } },
	{ "a refresh",
	  "mixed",
	  "",
	  { "history.tsv" },
	  .after = "README",
	  .refreshes = true },
};

/* A private copy, for the scenario that changes it. */
static char source[PATH_MAX];

static void commit(bool made)
{
	char shown[2 * PATH_MAX], hidden[2 * PATH_MAX];

	snprintf(shown, sizeof(shown), "%s/metadata/v3.metadata.json", source);
	snprintf(hidden, sizeof(hidden), "%s/late", source);
	ck_assert_int_eq(rename(made ? hidden : shown, made ? shown : hidden),
			 0);
}

START_TEST(every_fault_gives_the_answer_or_a_clean_error)
{
	const struct scenario *s = &scenarios[_i];
	const char *fixture = unit_fixture(s->fixture);
	char command[3 * PATH_MAX];

	snprintf(source, sizeof(source), "%s%s", fixture,
		 s->refreshes ? ".copy" : "");
	snprintf(command, sizeof(command), "cp -rT '%s' '%s'", fixture, source);
	if (s->refreshes)
		ck_assert_int_eq(system(command), 0);
	sweep(s, &(struct stage){ source, s->options, commit });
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
