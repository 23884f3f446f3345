#include "fs/report/cost.h"

#define FEW_FILES 20000
#define FEW_SNAPSHOTS 100
/* Rows are few if all three of these hold. */
#define FEW_DATA_FILES 64
#define FEW_ROWS 50000
#define FEW_DATA_BYTES (4 * MIB)

/* Each may become UNKNOWN. */
struct load {
	int64_t files, rows, bytes;
};

static bool within(int64_t count, int64_t most)
{
	return count >= 0 && count <= most;
}

bool cost_local(const struct subject *subject)
{
	return !subject->context->is_remote;
}

static int64_t count_entries(const struct subject *subject,
			     const struct snapshot *snapshot)
{
	SCOPED(memo_release) const struct manifest_list *list = NULL;
	struct error ignored; /* reading the file will report it */
	int64_t total = 0;

	if (!snapshot)
		return 0;
	if (!cost_local(subject) ||
	    manifest_list_get(subject->context, snapshot, &list, &ignored) < 0)
		return UNKNOWN;
	for (size_t i = 0; i < list->files.count; i++) {
		const struct manifest_file *file = &list->files.items[i];
		int64_t live = manifest_file_live(file->files);

		/* Without counts, a manifest is taken to be a middling one. */
		if (!subject->manifest ||
		    span_is(file->path, subject->manifest))
			total = count_add(total, live == UNKNOWN ?
							 FEW_FILES / 100 :
							 live);
	}
	return total;
}

bool cost_few_files(const struct subject *subject)
{
	if (subject->is_stored)
		return cost_few_files_ever(subject);
	return within(
		count_add(count_entries(subject, subject_snapshot(subject)),
			  count_entries(subject, subject->base)),
		FEW_FILES);
}

static bool add_rows(struct load *load, const struct subject *subject,
		     const struct snapshot *snapshot)
{
	SCOPED(memo_release) const struct fileset *set = NULL;
	struct fileset_query query = subject_files(subject, FILES_ALL);
	struct error ignored;

	query.snapshot = snapshot;
	if (!within(count_entries(subject, snapshot),
		    subject->file || subject->partition ?
			    FEW_FILES / 10 :
			    FEW_DATA_FILES * 100) ||
	    fileset_get(&query, &set, &ignored) < 0)
		return false;
	for (size_t i = 0; i < set->entries.count; i++) {
		const struct manifest_entry *entry = set->entries.items[i];

		if (subject->file && entry->content == CONTENT_DATA &&
		    strcmp(entry->path, subject->file) != 0)
			continue;
		load->files++;
		load->rows = count_add(load->rows, entry->record_count);
		load->bytes = count_add(load->bytes, entry->size_bytes);
	}
	return true;
}

static bool is_light(struct load load, int64_t allowance)
{
	return within(load.files, FEW_DATA_FILES * allowance) &&
	       within(load.rows, FEW_ROWS) &&
	       within(load.bytes, (int64_t)FEW_DATA_BYTES);
}

bool cost_few_rows(const struct subject *subject)
{
	struct load load = { 0 };

	return !subject->question && !subject->is_stored &&
	       add_rows(&load, subject, subject_snapshot(subject)) &&
	       add_rows(&load, subject, subject->base) &&
	       is_light(load, subject->base ? 2 : 1);
}

bool cost_reads_data(const struct subject *subject)
{
	(void)subject;
	return false;
}

bool cost_few_files_ever(const struct subject *subject)
{
	const struct metadata *metadata = subject->metadata;
	int64_t total = metadata->snapshots.count > FEW_SNAPSHOTS ? UNKNOWN : 0;

	for (size_t i = 0;
	     within(total, FEW_FILES) && i < metadata->snapshots.count; i++)
		total = count_add(
			total,
			count_entries(subject, metadata->snapshots.items[i]));
	return cost_local(subject) && within(total, FEW_FILES);
}

bool cost_few_rows_ever(const struct subject *subject)
{
	const struct metadata *metadata = subject->metadata;
	struct load load = { 0 };
	bool light = !subject->question && !subject->is_log &&
		     cost_few_files_ever(subject);

	for (size_t i = 0; light && i < metadata->snapshots.count; i++)
		light = add_rows(&load, subject,
				 metadata->snapshots.items[i]) &&
			is_light(load, 16);
	return light;
}

bool cost_never(const struct subject *subject)
{
	(void)subject;
	return false;
}
