/* The input is a database's URI. */
#include "model/catalog/catalog.h"
#include "model/catalog/sql/address.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(properties_release) struct properties address = { 0 };
	SCOPED(buffer_release) struct buffer shown = { 0 };
	SCOPED(buffer_release) struct buffer uri = { 0 };
	struct error err;

	buffer_append(&uri, data, size);
	catalog_put_source(&shown, buffer_text(&uri));
	if (sql_address_parse(&address, buffer_text(&uri), &err) == -ENOENT)
		abort();
	return 0;
}
