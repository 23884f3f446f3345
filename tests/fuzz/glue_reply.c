/* The input is the body of Glue's reply, taken as each kind. */
#include "model/catalog/glue/reply.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(metastore_entry_release) struct metastore_entry entry = { 0 };
	SCOPED(catalog_names_release) struct catalog_names names = { 0 };
	SCOPED(buffer_release) struct buffer text = { 0 };
	const struct span body = { size ? (const char *)data : "", size };
	const struct span header = { body.data, MIN(size, 40) };
	struct error err;
	int rc[] = { glue_parse_databases(&names, &text, body, &err),
		     glue_parse_tables(&names, &text, body, &err),
		     glue_parse_database("sales", body, &err),
		     glue_parse_table(&entry, "orders", body, &err) };

	for (size_t i = 0; i < COUNT_OF(rc); i++)
		if (rc[i] == -ENOENT) /* only a refusal may deny a name */
			abort();
	glue_put_problem(&text, (struct span){ 0 }, body);
	glue_put_problem(&text, header, body);
	return 0;
}
