#include "fs/report/partitions.h"

#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"

static int compare_totals(const void *a, const void *b)
{
	const struct partition *x =
		((const struct partition_total *)a)->partition;
	const struct partition *y =
		((const struct partition_total *)b)->partition;
	int order = span_compare(x->path, y->path);

	return order ? order : COMPARE(x->spec_id, y->spec_id);
}

int partition_totals_load(struct partition_totals *totals,
			  const struct table_context *context,
			  const struct snapshot *snapshot, int64_t small_bytes,
			  struct error *err)
{
	SCOPED(map_release) struct map seen = { 0 };

	TRY(fileset_get(&(struct fileset_query){ .context = context,
						 .snapshot = snapshot,
						 .content = FILES_ALL },
			&totals->set, err));
	for (size_t i = 0; i < totals->set->entries.count; i++) {
		const struct manifest_entry *entry =
			totals->set->entries.items[i];
		struct partition_total *total;
		size_t index;

		TRY(map_add(&seen, digest_span(&entry->partition->identity),
			    &index, err));
		if (index == totals->all.count)
			TRY(vector_add(
				&totals->all, err,
				(struct partition_total){ entry->partition }));
		total = &totals->all.items[index];
		total->files[entry->content]++;
		total->records[entry->content] = count_add(
			total->records[entry->content], entry->record_count);
		if (entry->content == CONTENT_DATA) {
			total->data_bytes =
				count_add(total->data_bytes, entry->size_bytes);
			total->small_files += entry->size_bytes < small_bytes;
		}
	}
	vector_sort(&totals->all, compare_totals);
	return 0;
}

void partition_totals_release(struct partition_totals *totals)
{
	vector_release(&totals->all);
	memo_drop(totals->set);
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(partition_totals_release) struct partition_totals totals = { 0 };

	TRY(partition_totals_load(&totals, subject->context, subject->snapshot,
				  0, err));
	tsv_header(out,
		   "partition spec_id record_count file_count "
		   "total_data_file_size_in_bytes position_delete_record_count "
		   "position_delete_file_count equality_delete_record_count "
		   "equality_delete_file_count");
	for (size_t i = 0; i < totals.all.count; i++) {
		const struct partition_total *total = &totals.all.items[i];

		tsv_text(out, total->partition->path);
		tsv_count(out, total->partition->spec_id);
		for (size_t content = 0; content < CONTENT_KINDS; content++) {
			tsv_count(out, total->records[content]);
			tsv_count(out, total->files[content]);
			if (content == CONTENT_DATA)
				tsv_count(out, total->data_bytes);
		}
		tsv_end(out);
	}
	return 0;
}

const struct report partitions_tsv = { DEPENDS_ON_CONTEXT, render,
				       .is_cheap = cost_few_files };
