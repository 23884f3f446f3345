#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_data_file("avro", (struct span){ (const char *)data, size });
	return 0;
}
