#include "tests/unit/unit.h"

#include <limits.h>
#include <stdio.h>

#include "fs/tree/content.h"
#include "fs/tree/listing.h"
#include "model/base/log.h"

Suite *unit_suite(const char *name, const TTest *const *tests)
{
	Suite *suite = suite_create(name);
	TCase *all = tcase_create(name);

	for (; *tests; tests++)
		tcase_add_test(all, *tests);
	suite_add_tcase(suite, all);
	return suite;
}

const char *unit_fixture(const char *name)
{
	static char path[PATH_MAX];
	const char *root = getenv("ICEBERGFS_FIXTURES");

	ck_assert_msg(root, "ICEBERGFS_FIXTURES is not set; run `meson test`");
	snprintf(path, sizeof(path), "%s/%s", root, name);
	return path;
}

int opened_init(struct opened *o, const char *source, const char *options,
		struct error *err)
{
	const char *words[] = { "icebergfs", "--ls", source, "-o", options };

	TRY(options_parse(&o->options, COUNT_OF(words), (char *const *)words,
			  err));
	return options_open_tree(&o->options, &o->tree, err);
}

int unit_collect(void *buffer, const struct iovec *pieces, int count,
		 struct error *err)
{
	for (int i = 0; i < count; i++)
		buffer_append(buffer, pieces[i].iov_base, pieces[i].iov_len);
	return buffer_check(buffer, err);
}

static int read_folder(struct node *node, struct buffer *out, struct error *err)
{
	SCOPED(listing_release) struct listing listing = { 0 };
	SCOPED(buffer_release) struct buffer name = { 0 };
	enum node_type type;

	TRY(listing_open(&listing, node, err));
	for (size_t i = 0; i < listing_count(&listing); i++) {
		TRY(listing_get(&listing, i, &name, &type, err));
		buffer_printf(out, "%s\n", buffer_text(&name));
	}
	return buffer_check(out, err);
}

int opened_read(struct opened *o, const char *path, struct buffer *out,
		struct error *err)
{
	SCOPED(node_release) struct node *node = NULL;
	SCOPED(content_release) struct content *content = NULL;
	size_t start = out->len, before;

	TRY(tree_resolve(&o->tree, path, &node, err));
	if (node->kind->type == NODE_FOLDER)
		return read_folder(node, out, err);
	TRY(content_open(&content, node, err));
	do {
		before = out->len;
		TRY(content->read(content, out->len - start, 128 * KIB,
				  &(struct content_sink){ unit_collect, out },
				  err));
	} while (out->len > before);
	return 0;
}

void opened_release(struct opened *o)
{
	tree_release(&o->tree);
	options_release(&o->options);
}

int main(void)
{
	SRunner *runner = srunner_create(test_suite());
	int failed;

	log_set_sink(LOG_TO_NOWHERE);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
