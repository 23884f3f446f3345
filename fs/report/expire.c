/* expire/TIME/: what an expiry would remove. */
#include "fs/report/cost.h"
#include "fs/report/history.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "model/maintenance/expiry.h"
#include "model/maintenance/latest_check.h"

struct dry_run {
	struct metadata *metadata;
	struct expiry expiry;
};

static void dry_run_release(struct dry_run *run)
{
	expiry_release(&run->expiry);
	metadata_unref(run->metadata);
}

/* On the latest version: a tag made a moment ago keeps files alive. */
static int dry_run(struct dry_run *run, const struct subject *subject,
		   struct error *err)
{
	TRY(table_surely_latest(subject->table, &run->metadata, err));
	return expiry_plan(&run->expiry, run->metadata,
			   subject->expire_before_ms, err);
}

static void put_files_by_kind(struct buffer *out, const struct expiry *expiry)
{
	static const char *const nouns[REACHABLE_KINDS] = {
		"data file", "position delete file", "equality delete file",
		"manifest",  "manifest list",	     "statistics file",
	};
	int64_t files[REACHABLE_KINDS] = { 0 }, bytes[REACHABLE_KINDS] = { 0 },
		total = 0;

	for (size_t i = 0; i < expiry->removed.count; i++) {
		const struct reachable_file *file = expiry->removed.items[i];

		files[file->kind]++;
		bytes[file->kind] =
			count_add(bytes[file->kind], (int64_t)file->size_bytes);
		total = count_add(total, (int64_t)file->size_bytes);
	}
	buffer_printf(
		out, "and %s, freeing %s",
		humanize_counted((int64_t)expiry->removed.count, "file").text,
		humanize_bytes(total).text);
	buffer_printf(out, total < 1024 ? ".\n" : " (%s).\n",
		      humanize_counted(total, "byte").text);
	buffer_puts(out, expiry->removed.count ? "\n" : "");
	for (size_t kind = 0; kind < REACHABLE_KINDS; kind++)
		if (files[kind])
			buffer_printf(
				out, "  %-32s %12s\n",
				humanize_counted(files[kind], nouns[kind]).text,
				humanize_bytes(bytes[kind]).text);
}

static bool has_own_ages(const struct metadata *metadata)
{
	for (size_t i = 0; i < metadata->named_refs.count; i++)
		if (metadata->named_refs.items[i].max_snapshot_age_ms !=
		    UNKNOWN)
			return true;
	return false;
}

static int render_summary(const struct subject *subject, struct buffer *out,
			  struct error *err)
{
	SCOPED(dry_run_release) struct dry_run run = { 0 };
	int64_t expired = 0, young = 0, held = 0;
	struct error ignored;

	TRY(dry_run(&run, subject, err));
	for (size_t i = 0; i < run.metadata->snapshots.count; i++) {
		bool is_old = run.metadata->snapshots.items[i]->timestamp_ms <
			      subject->expire_before_ms;

		expired += !run.expiry.retained[i];
		young += !run.expiry.retained[i] && !is_old;
		held += run.expiry.retained[i] && is_old;
	}
	buffer_printf(out,
		      "Expiring snapshots older than %s: a dry run\n\nIt would "
		      "remove %s of %s,\n",
		      humanize_time(subject->expire_before_ms).text,
		      humanize_count(expired).text,
		      humanize_counted((int64_t)run.metadata->snapshots.count,
				       "snapshot")
			      .text);
	put_files_by_kind(out, &run.expiry);
	if (held)
		buffer_printf(out,
			      "\nBranches and tags keep %s that would "
			      "otherwise go.\n",
			      humanize_counted(held, "snapshot").text);
	if (young)
		buffer_printf(out,
			      "\nCareful: this counts %s newer than that time, "
			      "but on no branch\n(rolled back or staged). The "
			      "specification expires those; Spark keeps "
			      "them\nuntil they are old enough, and would "
			      "leave their files in use.\n",
			      humanize_counted(young, "snapshot").text);
	if (has_own_ages(run.metadata))
		buffer_puts(out,
			    "\nCareful: a branch has a max-snapshot-age-ms of "
			    "its own, which this ignores.\nAn engine would "
			    "honour it, and might keep more.\n");
	if (latest_check_ownership(run.metadata, &ignored) < 0)
		buffer_puts(out, "\nCareful: gc.enabled is off, so other "
				 "tables may share these files.\n"
				 "For that reason, files.tsv is refused.\n");
	buffer_puts(out,
		    "\nsnapshots.tsv and files.tsv have the lists. Nothing has "
		    "been changed.\nThis was worked out from ");
	escape_line(out, span_of(run.metadata->file));
	buffer_putc(out, '\n');
	return 0;
}

static int render_snapshots(const struct subject *subject, struct buffer *out,
			    struct error *err)
{
	SCOPED(dry_run_release) struct dry_run run = { 0 };

	TRY(dry_run(&run, subject, err));
	return history_put_snapshots(out, run.metadata, run.expiry.retained,
				     err);
}

static int render_files(const struct subject *subject, struct buffer *out,
			struct error *err)
{
	SCOPED(dry_run_release) struct dry_run run = { 0 };

	TRY(dry_run(&run, subject, err));
	TRY(latest_check_ownership(run.metadata, err));
	tsv_header(out, "kind path size_in_bytes file_path");
	for (size_t i = 0; i < run.expiry.removed.count; i++) {
		const struct reachable_file *file = run.expiry.removed.items[i];

		tsv_text(out, span_of(reachable_kind_name(file->kind)));
		tsv_text(out, span_of(file->path));
		tsv_count(out, (int64_t)file->size_bytes);
		tsv_text(out, span_of(file->recorded));
		tsv_end(out);
	}
	return 0;
}

const struct report expire_summary_txt = { DEPENDS_ON_MOMENT, render_summary,
					   .is_cheap = cost_few_files_ever };
const struct report expire_snapshots_tsv = { DEPENDS_ON_MOMENT,
					     render_snapshots,
					     .is_cheap = cost_few_files_ever };
const struct report expire_files_tsv = { DEPENDS_ON_MOMENT, render_files,
					 .is_cheap = cost_few_files_ever };
