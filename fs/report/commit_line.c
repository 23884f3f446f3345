#include "fs/report/commit_line.h"

#include "fs/report/tsv.h"

/* What every writer records of sizes and manifests would bury the rest. */
static bool is_shown(struct span key)
{
	static const char *const usual[] = { "added-",
					     "deleted-",
					     "removed-",
					     "total-",
					     "manifests-",
					     "partitions.",
					     "changed-partition-",
					     "partition-summaries-",
					     "entries-processed" };

	if (span_ends(key, SPAN("-records")) ||
	    (!span_starts(key, SPAN("total-")) &&
	     (span_ends(key, SPAN("-data-files")) ||
	      span_ends(key, SPAN("-deletes")))))
		return true;
	for (size_t i = 0; i < COUNT_OF(usual); i++)
		if (span_starts(key, span_of(usual[i])))
			return false;
	return !span_is(key, "operation");
}

void commit_line_put(struct buffer *out, const struct snapshot *snapshot)
{
	SCOPED(buffer_release) struct buffer cell = { 0 };
	struct span summary = jscan_members(snapshot_details(snapshot).summary);
	struct jscan_member member;

	tsv_time(out, snapshot->timestamp_ms);
	tsv_id(out, snapshot->id);
	tsv_json_text(out, snapshot_summary(snapshot).operation);
	while (jscan_next_member(&summary, &member)) {
		cell.len = 0;
		jscan_unescape(&cell, member.key);
		if (!is_shown(buffer_span(&cell)))
			continue;
		buffer_putc(&cell, '=');
		jscan_put_text(&cell, member.value);
		tsv_text(out, buffer_span(&cell));
	}
	tsv_end(out);
	out->failed |= cell.failed;
}
