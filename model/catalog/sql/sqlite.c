#include "model/catalog/sql/sqlite.h"

#include <fcntl.h>
#include <limits.h>
#include <sqlite3.h>
#include <unistd.h>

#include "model/base/cancel.h"
#include "model/base/escape.h"
#include "model/catalog/sql/database.h"
#include "model/io/resolve.h"

#define MAGIC "SQLite format 3"
#define BUSY_STEP_MS 10
#define BUSY_STEPS 1000
#define STEPS_BETWEEN_CHECKS 10000

bool sqlite_is_database(const char *path)
{
	char head[sizeof(MAGIC)] = { 0 };
	struct stat status;
	bool whole;
	int fd;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return false;
	whole = read(fd, head, sizeof(head)) == sizeof(head);
	close(fd);
	return whole && !memcmp(head, MAGIC, sizeof(MAGIC));
}

/* Tries the path as it is written, and then with its escapes undone. */
static int put_real(struct buffer *out, struct span path, struct error *err)
{
	SCOPED(buffer_release) struct buffer written = { 0 };
	SCOPED(buffer_release) struct buffer decoded = { 0 };
	char real[PATH_MAX];

	buffer_put(&written, path);
	unescape_percent(&decoded, path);
	TRY(buffer_check(&written, err));
	TRY(buffer_check(&decoded, err));
	if (!realpath(buffer_text(&written), real) &&
	    !realpath(buffer_text(&decoded), real))
		return resolve_errno(err);
	buffer_puts(out, real);
	return buffer_check(out, err);
}

int sqlite_put_path(struct buffer *out, const char *uri, struct error *err)
{
	struct span query, path;
	bool slashed;
	int rc;

	if (!strcasestr(uri, "sqlite") || sqlite_is_database(uri))
		return put_real(out, span_of(uri), err);
	query = span_of(strcasestr(uri, "sqlite"));
	span_split(&query, ':');
	path = span_split(&query, '?');
	span_skip(&path, SPAN("//"));
	slashed = span_skip(&path, SPAN("/"));
	/* With uri=true, the rest is a URI of SQLite's own. */
	if (span_skip(&path, SPAN("file:"))) {
		span_skip(&path, SPAN("//localhost"));
		return put_real(out, path, err);
	}
	rc = put_real(out, path, err);
	/* SQLAlchemy's third slash is no part of the path; people's often is.
	 */
	if (rc < 0 && rc != -ENOMEM && slashed)
		rc = put_real(out, (struct span){ path.data - 1, path.len + 1 },
			      err);
	return rc;
}

static int prepare(struct database *database, const struct properties *settings,
		   struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	TRY(sqlite_put_path(&path, setting_get(settings, "uri"), err));
	return properties_set(&database->address, SPAN("path"),
			      buffer_span(&path), err);
}

static int while_busy(void *context, int steps)
{
	struct error ignored;

	(void)context;
	return steps < BUSY_STEPS && cancel_sleep(BUSY_STEP_MS, &ignored) == 0;
}

static int while_running(void *context)
{
	(void)context;
	return cancel_requested();
}

static int failure(sqlite3 *handle, struct error *err)
{
	TRY(cancel_check(err));
	if (sqlite3_errcode(handle) == SQLITE_NOMEM)
		return error_memory(err);
	return error_set(err, -EIO, "%s", sqlite3_errmsg(handle));
}

static int open_file(const void *server, void **out, struct error *err)
{
	const struct database *database = server;
	const char *path = properties_get(&database->address, "path");
	struct resolved file;
	sqlite3 *handle;
	int rc = resolve_path(database->env, path, &file, err);

	TRY(error_wrap(err, rc, "%s", path));
	if (!S_ISREG(file.status.st_mode))
		return error_set(err, -ENOTSUP, "not a regular file");
	rc = sqlite3_open_v2(file.path, &handle,
			     SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
	*out = handle;
	if (rc != SQLITE_OK)
		return failure(handle, err);
	sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_busy_handler(handle, while_busy, NULL);
	sqlite3_progress_handler(handle, STEPS_BETWEEN_CHECKS, while_running,
				 NULL);
	return 0;
}

static void close_file(void *handle)
{
	sqlite3_close(handle);
}

static void statement_release(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

static int take_row(sqlite3_stmt *statement, struct sql_query *query,
		    struct error *err)
{
	TRY(sql_add_row(query, err));
	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		const char *name = sqlite3_column_name(statement, i), *text;

		if (sqlite3_column_type(statement, i) == SQLITE_NULL)
			continue;
		text = (const char *)sqlite3_column_text(statement, i);
		if (!name || !text)
			return error_memory(err);
		TRY(sql_set_cell(query, name, span_of(text), err));
	}
	return 0;
}

static int run_query(void *handle, struct sql_query *query, struct error *err)
{
	SCOPED(statement_release) sqlite3_stmt *statement = NULL;
	int rc = sqlite3_prepare_v2(handle, query->text, -1, &statement, NULL);

	for (size_t i = 0; rc == SQLITE_OK && i < sql_value_count(query); i++)
		rc = sqlite3_bind_text(statement, (int)i + 1, query->values[i],
				       -1, SQLITE_STATIC);
	if (rc != SQLITE_OK)
		return failure(handle, err);
	while ((rc = sqlite3_step(statement)) == SQLITE_ROW)
		TRY(take_row(statement, query, err));
	return rc == SQLITE_DONE ? 0 : failure(handle, err);
}

const struct database_ops sqlite_database = {
	.prepare = prepare,
	/* Opening is cheap, and so a database that was replaced is followed. */
	.pool = { .connect = open_file,
		  .close = close_file,
		  .single_use = true },
	.query = run_query,
	.exact_before = "",
	.exact_after = "",
};
