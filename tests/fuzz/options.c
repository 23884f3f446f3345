/* An input is a config file, and then a list for -o. */
#include "fs/options.h"

#include "tests/fuzz/fuzz.h"

static void try_options(struct span text, bool as_file)
{
	SCOPED(options_release) struct options options = { 0 };
	SCOPED(buffer_release) struct buffer shown = { 0 };
	struct error err = { "" };
	int rc = 0;

	options_init(&options);
	options.source = "table";
	if (as_file)
		rc = options_set_lines(&options, text, &err);
	while (!as_file && rc == 0 && text.len)
		rc = options_set(&options, options_split(&text, ','), &err);
	if (rc == 0)
		rc = environment_start(&options.env, &err);
	if (rc < 0 && (rc != -EINVAL || !*err.message))
		abort();
	options_describe(&options, &shown);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct span text = { (const char *)data, size };

	if (memmem(data, size, "config", 6)) /* it would open any file */
		return 0;
	try_options(text, true);
	if (!memchr(data, '\0', size)) /* as no argument can hold one */
		try_options(text, false);
	return 0;
}
