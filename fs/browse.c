#include "fs/browse.h"

#include <stdio.h>
#include <unistd.h>

#include "fs/report/humanize.h"
#include "fs/tree/content.h"
#include "fs/tree/listing.h"
#include "model/base/cancel.h"
#include "model/base/parallel.h"

#define FIRST_READ_BYTES (16 * KIB)
#define MOST_READ_BYTES MIB
#define PROGRESS_MS 250

struct printer {
	const char *path;
	_Atomic uint64_t offset;
	struct cancel finished; /* ends the thread that shows progress */
};

static int cannot_write(struct error *err)
{
	return error_set(err, -EIO, "writing the output: %s", strerror(errno));
}

static int list(struct tree *tree, const char *path, struct error *err)
{
	SCOPED(node_release) struct node *node = NULL;
	SCOPED(listing_release) struct listing listing = { 0 };
	SCOPED(buffer_release) struct buffer name = { 0 };
	enum node_type type;

	TRY(tree_resolve(tree, path, &node, err));
	if (node->kind->type == NODE_FOLDER)
		TRY(listing_open(&listing, node, err));
	else
		puts(path);
	for (size_t i = 0; i < listing_count(&listing); i++) {
		TRY(listing_get(&listing, i, &name, &type, err));
		if (name.len)
			puts(buffer_text(&name));
	}
	return fflush(stdout) || ferror(stdout) ? cannot_write(err) : 0;
}

int browse_list(struct tree *tree, const char *path, struct error *err)
{
	int rc = list(tree, path, err);

	return error_wrap(err, rc, "%s", path);
}

static int write_pieces(void *context, const struct iovec *pieces, int count,
			struct error *err)
{
	struct printer *printer = context;

	for (int i = 0; i < count; i++) {
		for (struct span rest = { pieces[i].iov_base,
					  pieces[i].iov_len };
		     rest.len;) {
			ssize_t written =
				write(STDOUT_FILENO, rest.data, rest.len);

			if (written < 0 && errno != EINTR)
				return cannot_write(err);
			rest = span_after(rest, (size_t)MAX(written, 0));
		}
		printer->offset += pieces[i].iov_len;
	}
	return 0;
}

static void *show_progress(void *context)
{
	struct printer *printer = context;
	int64_t began_ms = clock_steady_ms();
	struct error ignored;
	bool shown = false;

	cancel_adopt(&printer->finished);
	for (; cancel_sleep(PROGRESS_MS, &ignored) == 0; shown = true)
		fprintf(stderr, "\r\033[K%.40s: %s in %.1f s", printer->path,
			humanize_bytes((int64_t)printer->offset).text,
			(double)(clock_steady_ms() - began_ms) / 1000);
	if (shown)
		fputs("\r\033[K", stderr);
	return NULL;
}

static int print(struct tree *tree, struct printer *printer, struct error *err)
{
	SCOPED(node_release) struct node *node = NULL;
	SCOPED(content_release) struct content *content = NULL;
	const struct content_sink sink = { write_pieces, printer };

	TRY(tree_resolve(tree, printer->path, &node, err));
	if (node->kind->type == NODE_FOLDER)
		return error_set(err, -EISDIR, "is a directory; --ls lists it");
	TRY(content_open(&content, node, err));
	/* Little at first, so that `| head` need not wait. */
	for (size_t len = FIRST_READ_BYTES;;
	     len = MIN(2 * len, MOST_READ_BYTES)) {
		uint64_t offset = printer->offset;

		TRY(content->read(content, offset, len, &sink, err));
		if (printer->offset - offset < len)
			return 0;
	}
}

int browse_print(struct tree *tree, const char *path, struct error *err)
{
	struct printer printer = { .path = path };
	pthread_t thread;
	bool shows = isatty(STDERR_FILENO) && !isatty(STDOUT_FILENO) &&
		     thread_start(&thread, show_progress, &printer);
	int rc = print(tree, &printer, err);

	printer.finished.requested = true;
	if (shows)
		pthread_join(thread, NULL);
	return error_wrap(err, rc, "%s", path);
}
