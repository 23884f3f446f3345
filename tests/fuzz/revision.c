/* An input is a REV, a TIME, a partition's K=V, and a value of each type. */
#include "model/table/revision.h"

#include "model/types/value_text.h"
#include "tests/fuzz/fuzz.h"

static const char metadata[] =
	"{\"format-version\":2,\"location\":\"/t\",\"current-snapshot-id\":2,"
	"\"schemas\":[{\"type\":\"struct\",\"fields\":["
	"{\"id\":1,\"name\":\"at\",\"type\":\"timestamp\"}]}],"
	"\"partition-specs\":[{\"spec-id\":0,\"fields\":["
	"{\"source-id\":1,\"name\":\"m\",\"transform\":\"month\"},"
	"{\"source-id\":1,\"name\":\"h\",\"transform\":\"hour\"},"
	"{\"source-id\":1,\"name\":\"at\",\"transform\":\"identity\"}]}],"
	"\"refs\":{\"a/b..c\":{\"snapshot-id\":1,\"type\":\"tag\"}},"
	"\"snapshot-log\":[{\"snapshot-id\":1,\"timestamp-ms\":0}],"
	"\"snapshots\":[{\"snapshot-id\":1,\"timestamp-ms\":0},"
	"{\"snapshot-id\":2,\"parent-snapshot-id\":1,\"timestamp-ms\":5}]}";

/* What parses must spell as something that parses as the same value. */
static void check_round_trip(struct type type, struct span text)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	SCOPED(buffer_release) struct buffer spelled = { 0 };
	struct value first, second;
	struct error err;

	if (value_parse(type, text, &arena, &first, &err) < 0 ||
	    value_text_plain(&spelled, type, first, &err) < 0)
		return;
	if (value_parse(type, buffer_span(&spelled), &arena, &second, &err) ==
		    0 &&
	    value_compare(type, first, second))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct type types[] = {
		{ TYPE_LONG },
		{ TYPE_FLOAT },
		{ TYPE_DOUBLE },
		{ TYPE_DECIMAL, 2, 9 },
		{ TYPE_DECIMAL, 30, 38 },
		{ TYPE_DATE },
		{ TYPE_TIME, 6 },
		{ TYPE_TIMESTAMPTZ, 9 },
		{ TYPE_UUID },
	};
	static const struct partition_summary anything[3];
	static struct fuzz_table table;
	const struct span text = { (const char *)data, size };
	const struct snapshot *snapshot = NULL;
	struct error err;
	int rc;

	if (!table.metadata &&
	    !fuzz_table_open(&table, SPAN(metadata), SPAN(""), SPAN("")))
		abort();
	rc = revision_resolve(table.metadata, text, &snapshot, &err);
	if (rc == 0 ? !snapshot : rc != -ENOENT)
		abort();
	partition_may_match(table.metadata->context->specs.items, anything,
			    text);
	for (size_t i = 0; i < COUNT_OF(types); i++)
		check_round_trip(types[i], text);
	return 0;
}
