/* What the unit tests share. Each test_NAME.c is a program of its own. */
#pragma once

#include <check.h>

#include "fs/options.h"

/* Each program defines this. */
Suite *test_suite(void);

/* Fails the test, with the error's message, unless the call succeeds. */
#define ASSERT_OK(call, err)                                     \
	do {                                                     \
		int result = (call);                             \
		ck_assert_msg(result >= 0, "%s", (err).message); \
	} while (0)

/* Fails the test unless the call fails so, with `word` in its message. */
#define ASSERT_FAILS(call, err, code, word)                      \
	do {                                                     \
		ck_assert_int_eq(call, code);                    \
		ck_assert_msg(strstr((err).message, word), "%s", \
			      (err).message);                    \
	} while (0)

/* A suite of the tests in an array that ends with NULL. */
Suite *unit_suite(const char *name, const TTest *const *tests);

/* A path below the generated fixtures. Valid until the next call. */
const char *unit_fixture(const char *name);

/* A source, opened as the program would. Starts zeroed. */
struct opened {
	struct options options;
	struct tree tree;
};

/* `options` is as for -o. */
MUST_CHECK int opened_init(struct opened *o, const char *source,
			   const char *options, struct error *err);

/* Appends a file's bytes, or a folder's names. */
MUST_CHECK int opened_read(struct opened *o, const char *path,
			   struct buffer *out, struct error *err);

void opened_release(struct opened *o);

/* A `struct content_sink` function that appends to a buffer. */
struct iovec;
int unit_collect(void *buffer, const struct iovec *pieces, int count,
		 struct error *err);
