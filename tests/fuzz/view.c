/* The input is a view's metadata. */
#include "fs/report/reports.h"
#include "tests/fuzz/fuzz.h"

struct one_view {
	struct catalog catalog;
	struct span text;
};

static int read_view(struct catalog *catalog, struct identifier name,
		     struct buffer *out, struct error *err)
{
	(void)name;
	buffer_put(out, ((struct one_view *)catalog)->text);
	return buffer_check(out, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct catalog_ops ops = { .read_view = read_view };
	SCOPED(buffer_release) struct buffer out = { 0 };
	struct one_view view = { { &ops }, { (const char *)data, size } };
	const struct subject subject = { .catalog = &view.catalog };
	struct error err;

	if (view_sql.render(&subject, &out, &err) == 0 &&
	    (strlen(buffer_text(&out)) != out.len ||
	     strpbrk(buffer_text(&out), "\033\r\b")))
		abort();
	view_json.render(&subject, &out, &err);
	return 0;
}
