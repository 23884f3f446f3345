#include "model/types/wkb.h"

#include "model/base/escape.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(buffer_release) struct buffer out = { 0 };
	struct span wkb = { (const char *)data, size };
	struct error err;

	if (wkb_put_text(&out, wkb, &err) == 0 &&
	    !text_is_plain_json(buffer_span(&out)))
		abort();
	return 0;
}
