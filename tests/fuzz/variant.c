/* An input is the metadata's length in a byte, the metadata, and a value. */
#include "model/base/cursor.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/unshredded.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(buffer_release) struct buffer out = { 0 };
	struct cursor in =
		cursor_over((struct span){ (const char *)data, size });
	struct span metadata = cursor_take(&in, cursor_byte(&in));
	struct error err;

	if (unshredded_put_json(&out, metadata, cursor_rest(&in), &err) == 0 &&
	    !out.len)
		abort();
	return 0;
}
