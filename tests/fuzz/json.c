/* The JSON scanner, against jansson; and then the input as table metadata. */
#include <jansson.h>

#include "fs/report/reports.h"
#include "model/scan/constant.h"
#include "tests/fuzz/fuzz.h"

static void compare_with_jansson(struct span text)
{
	const char *end = text.data + text.len;
	const char *after = jscan_value(jscan_space(text.data, end), end);
	bool valid = after && jscan_space(after, end) == end;
	json_error_t problem;
	json_t *theirs = json_loadb(text.data, text.len,
				    JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);

	/* It refuses more than we do: large numbers, and lone surrogates. */
	if (theirs && !valid && !memchr(text.data, '\0', text.len) &&
	    text.len < 800)
		abort();
	if (valid && !theirs &&
	    json_error_code(&problem) == json_error_premature_end_of_input)
		abort();
	json_decref(theirs);
}

static void parse_defaults(const struct schema *schema)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	struct value value;
	struct error err;

	for (size_t i = 0; i < schema->columns.count; i++) {
		const struct field *field = schema->columns.items[i].field;

		if (constant_parse(field, field->initial_default, &arena,
				   &value, &err) == -ENOMEM)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct report *const of_table[] = {
		&table_json,  &table_readme, &schema_txt,
		&schema_json, &history_tsv,  &snapshots_tsv,
		&refs_tsv,    &graph_txt,    &timeline_svg,
	};
	static const struct report *const of_snapshot[] = {
		&snapshot_summary_txt, &snapshot_json_file,
		&pinned_metadata_json, &schema_diff,
		&manifests_tsv,
	};
	SCOPED(fuzz_table_release) struct fuzz_table table = { 0 };
	const struct span text = { (const char *)data, size };

	compare_with_jansson(text);
	if (!fuzz_table_open(&table, text, SPAN(""), SPAN("")))
		return 0;
	parse_defaults(table.metadata->context->current_schema);
	for (size_t i = 0; i < COUNT_OF(of_table); i++)
		fuzz_table_render(&table, of_table[i], NULL, NULL);
	for (size_t i = 0; table.metadata->current && i < COUNT_OF(of_snapshot);
	     i++)
		fuzz_table_render(&table, of_snapshot[i],
				  table.metadata->current, NULL);
	return 0;
}
