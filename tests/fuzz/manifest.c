/*
 * An input is a manifest list's length in two bytes, the list, and a manifest.
 */
#include "fs/report/reports.h"
#include "model/base/cursor.h"
#include "model/scan/delete_index.h"
#include "tests/fuzz/fuzz.h"

static const char metadata[] =
	"{\"format-version\":3,\"location\":\"/t\",\"current-snapshot-id\":1,"
	"\"schemas\":[{\"type\":\"struct\",\"fields\":["
	"{\"id\":1,\"name\":\"id\",\"type\":\"long\"},"
	"{\"id\":2,\"name\":\"name\",\"type\":\"string\"},"
	"{\"id\":3,\"name\":\"at\",\"type\":\"timestamp\"},"
	"{\"id\":4,\"name\":\"cost\",\"type\":\"decimal(9,2)\"}]}],"
	"\"partition-specs\":[{\"spec-id\":0,\"fields\":["
	"{\"source-id\":2,\"name\":\"name\",\"transform\":\"identity\"},"
	"{\"source-id\":3,\"name\":\"at_hour\",\"transform\":\"hour\"},"
	"{\"source-id\":4,\"name\":\"cost\",\"transform\":\"identity\"}]},"
	"{\"spec-id\":1,\"fields\":[]}],"
	"\"snapshots\":[{\"snapshot-id\":1,\"timestamp-ms\":0,"
	"\"manifest-list\":\"/t/metadata/1.list\"}]}";

static void match_deletes(const struct metadata *version)
{
	SCOPED(memo_release) const struct delete_index *index = NULL;
	SCOPED(memo_release) const struct fileset *set = NULL;
	SCOPED(delete_match_release) struct delete_match match = { 0 };
	const struct fileset_query query = {
		.context = version->context,
		.snapshot = version->current,
		.content = FILES_ALL,
		.partition = "name=a/at_hour=2026-12-22-09"
	};
	struct error err;
	int rc = fileset_get(&query, &set, &err);

	if (rc == 0)
		rc = delete_index_get(version->context, version->current,
				      &index, &err);
	for (size_t i = 0; rc == 0 && i < set->entries.count; i++)
		rc = delete_index_match(index, set->entries.items[i], &match,
					&err);
}

/* Reads the summaries and the bounds of every column, as a filter would. */
static void prune_files(const struct metadata *table)
{
	const struct field *columns = &table->context->current_schema->root;

	for (size_t i = 0; i < columns->child_count; i++) {
		SCOPED(selection_release)
		const struct selection *selection = NULL;
		SCOPED(memo_release) const struct fileset *set = NULL;
		SCOPED(buffer_release) struct buffer text = { 0 };
		struct question question = { .step = STEP_WHERE };
		const struct selection_query query = {
			.cache = table_context_cache(table->context),
			.question = &question,
			.schema = table->context->current_schema
		};
		struct fileset_query files = { .context = table->context,
					       .snapshot = table->current,
					       .content = FILES_ALL };
		struct error err;

		buffer_printf(&text, "%s=2026,null", columns->children[i].name);
		question.text = buffer_text(&text);
		if (selection_get(&query, &selection, &err) < 0)
			continue;
		files.filter = selection->filter;
		if (fileset_get(&files, &set, &err) < 0)
			return;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct report *const reports[] = {
		&manifests_tsv,	     &files_tsv,   &partitions_tsv,
		&health_summary_txt, &storage_tsv,
	};
	SCOPED(fuzz_table_release) struct fuzz_table table = { 0 };
	SCOPED(memo_release) const struct manifest_list *list = NULL;
	struct cursor in =
		cursor_over((struct span){ (const char *)data, size });
	struct span first = cursor_take(&in, cursor_little(&in, 2));
	const struct snapshot *current;
	struct error err;

	if (!fuzz_table_open(&table, SPAN(metadata), first, cursor_rest(&in)))
		abort();
	current = table.metadata->current;
	if (manifest_list_get(table.metadata->context, current, &list, &err) <
		    0 ||
	    !list->files.count)
		return 0;
	fuzz_table_render(&table, &manifest_info_json, current,
			  list->files.items->path.data);
	fuzz_table_render(&table, &entries_jsonl, current,
			  list->files.items->path.data);
	for (size_t i = 0; i < COUNT_OF(reports); i++)
		fuzz_table_render(&table, reports[i], current, NULL);
	match_deletes(table.metadata);
	prune_files(table.metadata);
	return 0;
}
