/* health/summary.txt: what is wrong with the table, and what to run. */
#include "fs/report/cost.h"
#include "fs/report/humanize.h"
#include "fs/report/literal_text.h"
#include "fs/report/partitions.h"
#include "fs/report/reports.h"
#include "model/manifest/shortfall.h"

/* The thresholds, which docs/tree.md repeats. */
#define DEFAULT_TARGET_BYTES (512 * (int64_t)MIB)
#define SMALL_IS_ONE_IN 4	 /* of the target size */
#define FILES_WORTH_COMPACTING 5 /* in one partition, as Spark has it */
#define HEAVY_DELETES_PERCENT 10
#define MANY_DELETE_FILES 100
#define SKEWED_TIMES_MEDIAN 10
#define MANY_MANIFESTS 50
#define GOOD_MANIFEST_BYTES (1 * (int64_t)MIB)
#define MANY_SNAPSHOTS 500

struct exam {
	struct buffer *out;
	const struct metadata *metadata;
	struct partition_totals totals;
	struct partition_total whole;
	int64_t target_bytes;
	int findings;
	/* The table, in each engine's SQL and in a string for Spark's CALL. */
	struct buffer trino_name, spark_name, spark_string;
};

static void exam_release(struct exam *exam)
{
	partition_totals_release(&exam->totals);
	buffer_release(&exam->trino_name);
	buffer_release(&exam->spark_name);
	buffer_release(&exam->spark_string);
}

static int put_name(struct buffer *out, enum dialect dialect,
		    struct identifier name, struct error *err)
{
	struct query_writer w = { .out = out, .dialect = dialect };

	if (name.count)
		literal_put_table(&w, name);
	if (!name.count || w.obstacle) {
		out->len = 0;
		buffer_puts(out, "DB.NAME");
	}
	return buffer_check(out, err);
}

static int name_table(struct exam *exam, struct identifier name,
		      struct error *err)
{
	struct query_writer w = { .out = &exam->spark_string,
				  .dialect = DIALECT_SPARK };

	TRY(put_name(&exam->trino_name, DIALECT_TRINO, name, err));
	TRY(put_name(&exam->spark_name, DIALECT_SPARK, name, err));
	literal_put_string(&w, buffer_span(&exam->spark_name));
	return buffer_check(w.out, err);
}

static void report(struct exam *exam, const char *title)
{
	buffer_printf(exam->out, "\n%d. %s\n   ", ++exam->findings, title);
}

static void put_command(struct exam *exam, const char *before,
			const struct buffer *name, const char *after)
{
	buffer_puts(exam->out, before);
	buffer_put(exam->out, buffer_span(name));
	buffer_printf(exam->out, "%s\n", after);
}

static void advise_spark(struct exam *exam, const char *procedure,
			 const char *arguments)
{
	buffer_printf(exam->out, "\n   In Spark: CALL system.%s", procedure);
	put_command(exam, "", &exam->spark_string, arguments);
}

static void advise_trino(struct exam *exam, const char *change)
{
	put_command(exam, "   In Trino: ALTER TABLE ", &exam->trino_name,
		    change);
}

static void check_shortfall(struct exam *exam)
{
	const struct fileset *set = exam->totals.set;
	struct file_tally tally = file_tally_of(&set->group);
	struct shortfall shortfall;

	if (!set->list || !shortfall_find(&shortfall, exam->metadata->current,
					  set->list, &tally))
		return;
	report(exam,
	       "Warning: the current snapshot has fewer files than it records");
	buffer_printf(
		exam->out,
		"Here %s.\n   Writers' counts do slip, and engines read the "
		"table as it is read here.\n   But if a manifest or its "
		"list was cut short, rows are missing.\n",
		shortfall.text);
}

static void check_small_files(struct exam *exam)
{
	int64_t files = 0, partitions = 0;

	for (size_t i = 0; i < exam->totals.all.count; i++) {
		if (exam->totals.all.items[i].small_files >=
		    FILES_WORTH_COMPACTING) {
			files += exam->totals.all.items[i].small_files;
			partitions++;
		}
	}
	if (!files)
		return;
	report(exam, "Many small files");
	buffer_printf(exam->out,
		      "%s in %s are under %s each, where the\n   target is %s. "
		      "Every query pays for opening each one.",
		      humanize_counted(files, "data file").text,
		      humanize_counted(partitions, "partition").text,
		      humanize_bytes(exam->target_bytes / SMALL_IS_ONE_IN).text,
		      humanize_bytes(exam->target_bytes).text);
	advise_spark(exam, "rewrite_data_files(", ")");
	advise_trino(exam, " EXECUTE optimize");
}

static void check_deletes(struct exam *exam)
{
	const struct partition_total *whole = &exam->whole;
	int64_t files = whole->files[CONTENT_POSITION_DELETES] +
			whole->files[CONTENT_EQUALITY_DELETES];
	int64_t records = count_add(whole->records[CONTENT_POSITION_DELETES],
				    whole->records[CONTENT_EQUALITY_DELETES]);

	if (!files ||
	    (files < MANY_DELETE_FILES &&
	     files < MAX(whole->files[CONTENT_DATA], FILES_WORTH_COMPACTING) &&
	     (double)records * 100 < (double)whole->records[CONTENT_DATA] *
					     HEAVY_DELETES_PERCENT))
		return;
	report(exam, "A heavy delete burden");
	buffer_printf(
		exam->out,
		"It has %s, with %s against %s.\n   Every query reads them "
		"all, and the rows that they remove too.",
		humanize_counted(files, "delete file").text,
		humanize_counted(records, "delete").text,
		humanize_counted(whole->records[CONTENT_DATA], "row").text);
	advise_spark(exam, "rewrite_data_files(table => ",
		     ",\n                  options => "
		     "map('delete-file-threshold', '1'))");
	advise_trino(exam, " EXECUTE optimize");
}

static int compare_sizes(const void *a, const void *b)
{
	return COMPARE(
		((const struct partition_total *)a)->records[CONTENT_DATA],
		((const struct partition_total *)b)->records[CONTENT_DATA]);
}

static void check_skew(struct exam *exam)
{
	const struct partition_total *largest;
	size_t count = exam->totals.all.count;
	int64_t median;

	if (count < 3)
		return;
	vector_sort(&exam->totals.all, compare_sizes);
	largest = &exam->totals.all.items[count - 1];
	median = exam->totals.all.items[(count - 1) / 2].records[CONTENT_DATA];
	if (median <= 0 ||
	    largest->records[CONTENT_DATA] / SKEWED_TIMES_MEDIAN < median)
		return;
	report(exam, "Skewed partitions");
	escape_line(exam->out, largest->partition->path.len ?
				       largest->partition->path :
				       SPAN("The unpartitioned data"));
	buffer_printf(
		exam->out,
		" holds %s; the median is %s.\n   Work on it cannot be "
		"spread. current/partitions.tsv has them all.",
		humanize_counted(largest->records[CONTENT_DATA], "row").text,
		humanize_count(median).text);
	put_command(exam, "\n   In Spark: ALTER TABLE ", &exam->spark_name,
		    " ADD PARTITION FIELD bucket(16, COLUMN)");
	advise_trino(exam, " SET PROPERTIES\n                  partitioning = "
			   "ARRAY[..., 'bucket(COLUMN, 16)']");
}

static void check_manifests(struct exam *exam)
{
	const struct manifest_list *list = exam->totals.set->list;
	int64_t small = 0;

	for (size_t i = 0; list && i < list->files.count; i++)
		small += list->files.items[i].length < GOOD_MANIFEST_BYTES;
	if (small < MANY_MANIFESTS)
		return;
	report(exam, "Too many manifests");
	buffer_printf(exam->out,
		      "%s of the current snapshot are under %s each.\n   "
		      "Planning a query opens every one.",
		      humanize_counted(small, "manifest").text,
		      humanize_bytes(GOOD_MANIFEST_BYTES).text);
	advise_spark(exam, "rewrite_manifests(", ")");
	advise_trino(exam, " EXECUTE optimize_manifests");
}

static void check_snapshots(struct exam *exam)
{
	if (exam->metadata->snapshots.count < MANY_SNAPSHOTS)
		return;
	report(exam, "Too many snapshots");
	buffer_printf(exam->out,
		      "Every commit rewrites, and every reader parses, a list "
		      "of %s.\n   expire/TIME/summary.txt shows what expiring "
		      "would free.",
		      humanize_counted((int64_t)exam->metadata->snapshots.count,
				       "snapshot")
			      .text);
	advise_spark(exam, "expire_snapshots(", ", TIMESTAMP 'TIME')");
	advise_trino(exam, "\n                  EXECUTE "
			   "expire_snapshots(retention_threshold => '7d')");
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	const struct metadata *metadata = subject->metadata;
	SCOPED(exam_release) struct exam exam = { out, metadata };
	struct partition_total *whole = &exam.whole;

	if (!span_to_int64(
		    span_of(properties_get(&metadata->properties,
					   "write.target-file-size-bytes")),
		    &exam.target_bytes) ||
	    exam.target_bytes <= 0)
		exam.target_bytes = DEFAULT_TARGET_BYTES;
	TRY(name_table(&exam, table_identifier(subject->table), err));
	TRY(partition_totals_load(&exam.totals, metadata->context,
				  metadata->current,
				  exam.target_bytes / SMALL_IS_ONE_IN, err));
	for (size_t i = 0; i < exam.totals.all.count; i++) {
		const struct partition_total *total = &exam.totals.all.items[i];

		whole->data_bytes =
			count_add(whole->data_bytes, total->data_bytes);
		for (size_t k = 0; k < CONTENT_KINDS; k++) {
			whole->files[k] += total->files[k];
			whole->records[k] =
				count_add(whole->records[k], total->records[k]);
		}
	}
	buffer_printf(
		out,
		"Health\n\nBefore deletes, the table has %s in %s (%s),\nover "
		"%s. It keeps %s.\n",
		humanize_counted(whole->records[CONTENT_DATA], "row").text,
		humanize_counted(whole->files[CONTENT_DATA], "data file").text,
		humanize_bytes(whole->data_bytes).text,
		humanize_counted((int64_t)exam.totals.all.count, "partition")
			.text,
		humanize_counted((int64_t)metadata->snapshots.count, "snapshot")
			.text);
	check_shortfall(&exam);
	check_small_files(&exam);
	check_deletes(&exam);
	check_skew(&exam);
	check_manifests(&exam);
	check_snapshots(&exam);
	if (!exam.findings)
		buffer_puts(out,
			    "\nIts metadata shows no excess of small files, "
			    "deletes, manifests or snapshots,\nand no skew.\n");
	buffer_puts(out, "\nThis page reads only metadata, and has not checked "
			 "that the files exist or can\n"
			 "be read. missing.tsv and unreferenced.tsv compare "
			 "the metadata with storage,\nand "
			 "storage.tsv shows what each snapshot costs.\n");
	return 0;
}

const struct report health_summary_txt = { DEPENDS_ON_VERSION, render,
					   .is_cheap = cost_few_files };
