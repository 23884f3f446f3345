/* An input is a filter, and a list of columns. */
#include "fs/report/filter_text.h"
#include "model/filter/partition_filter.h"
#include "tests/fuzz/fuzz.h"

#define FIELD(id, name, type) \
	"{\"id\":" #id ",\"name\":\"" name "\",\"type\":\"" type "\"},"
#define PARTITION(id, transform) \
	"{\"source-id\":" #id ",\"name\":\"p\",\"transform\":\"" transform "\"}"

/* clang-format off */
static const char metadata[] =
	"{\"format-version\":3,\"location\":\"/t\","
	"\"schemas\":[{\"type\":\"struct\",\"fields\":["
	FIELD(1, "i", "int") FIELD(2, "f", "float") FIELD(3, "s", "string")
	FIELD(4, "d", "decimal(38,4)") FIELD(5, "ts", "timestamptz_ns")
	FIELD(6, "on", "date") FIELD(7, "t", "time") FIELD(8, "u", "uuid")
	FIELD(9, "b", "binary") FIELD(10, "ok", "boolean") FIELD(11, "S", "long")
	"{\"id\":12,\"name\":\"a\",\"type\":{\"type\":\"struct\",\"fields\":["
	"{\"id\":13,\"name\":\"x y\",\"type\":\"double\"}]}}]}],"
	"\"partition-specs\":[{\"spec-id\":0,\"fields\":["
	PARTITION(1, "bucket[4]") "," PARTITION(3, "truncate[2]") ","
	PARTITION(4, "bucket[4]") "," PARTITION(5, "month") "]}]}";
/* clang-format on */

static struct fuzz_table table;

static void bind(const struct selection **out, enum question_step step,
		 const char *text)
{
	const struct table_context *context = table.metadata->context;
	const struct selection_query query = {
		.cache = table_context_cache(context),
		.question = &(struct question){ .step = step, .text = text },
		.schema = context->current_schema,
		.has_lineage = true,
		.has_changes = true,
	};
	struct error err;
	int rc = selection_get(&query, out, &err);

	if (rc < 0 && rc != -EINVAL)
		abort();
}

/* Judges one made-up row, and that pruning would not have dropped it. */
static int test_row(void *context, const struct predicate *predicate,
		    struct error *err)
{
	static const struct partition_summary summaries[] = {
		{ .lower = { "\0\0\0", 4 }, .upper = { "\3\0\0", 4 } },
		{ .lower = { "", 0 }, .upper = { "ab", 2 } },
		{ .lower = { "\0\0\0", 4 }, .upper = { "\3\0\0", 4 } },
		{ .lower = { "\0\0\0", 4 }, .upper = { "\1\0\0", 4 } },
	};
	const int number = *(int *)context;
	struct value value = { .is_null = number == 3, .integer = number % 2 };
	bool matches;

	(void)err;
	if (type_held_as(predicate->field->type) == HELD_REAL)
		value.real = number == 2 ? __builtin_nan("") : number;
	if (type_held_as(predicate->field->type) == HELD_BYTES)
		value.bytes = (struct span){ "abc", (size_t)number };
	matches = predicate_matches(predicate, value);
	if (matches && !value.is_null &&
	    !predicate_may_match_summaries(
		    predicate, table.metadata->context->specs.items, summaries))
		abort();
	return matches;
}

static void write_filter(struct buffer *out, const struct filter *filter,
			 enum dialect dialect)
{
	struct query_writer w = { .out = out, .dialect = dialect };
	struct error err;

	out->len = 0;
	if (filter_put(&w, filter, " AND ", &err) < 0)
		abort();
	for (size_t i = 0; i < out->len; i++)
		if ((uint8_t)out->data[i] < ' ')
			abort();
}

/* The filter as plan.txt gives it must mean what was typed. */
static void check_filter(const struct filter *filter)
{
	SCOPED(selection_release) const struct selection *again = NULL;
	SCOPED(buffer_release) struct buffer text = { 0 };

	for (enum dialect dialect = DIALECT_TRINO; dialect <= DIALECT_DUCKDB;
	     dialect++)
		write_filter(&text, filter, dialect);
	write_filter(&text, filter, DIALECT_OURS);
	bind(&again, STEP_WHERE, buffer_text(&text));
	for (int row = 0; row < 4; row++) {
		int holds = expression_holds(filter->expression, test_row, &row,
					     NULL);

		if (again &&
		    holds != expression_holds(again->filter->expression,
					      test_row, &row, NULL))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(string_release) char *text = strndup((const char *)data, size);
	SCOPED(selection_release) const struct selection *filtered = NULL;
	SCOPED(selection_release) const struct selection *selected = NULL;
	SCOPED(selection_release) const struct selection *keyed = NULL;

	if (!text ||
	    (!table.metadata &&
	     !fuzz_table_open(&table, SPAN(metadata), SPAN(""), SPAN(""))))
		abort();
	bind(&selected, STEP_SELECT, text);
	bind(&keyed, STEP_KEY, text);
	bind(&filtered, STEP_WHERE, text);
	if (filtered)
		check_filter(filtered->filter);
	return 0;
}
