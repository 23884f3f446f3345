/*
 * PostgreSQL, through the calls of libpq that do not block, so that a reader
 * who gives up is let go. libpq brings the PG* variables and ~/.pgpass itself.
 */
#include <libpq-fe.h>

#include "model/catalog/sql/database.h"
#include "model/io/library.h"
#include "model/io/socket.h"

/* clang-format off */
#define PQ_FUNCTIONS(F) \
	F(PQclear) F(PQconnectPoll) F(PQconnectStartParams) \
	F(PQconnectionNeedsPassword) F(PQconninfoFree) F(PQconninfoParse) \
	F(PQconsumeInput) F(PQerrorMessage) F(PQfinish) F(PQfname) \
	F(PQgetResult) F(PQgetvalue) F(PQisBusy) F(PQnfields) F(PQntuples) \
	F(PQresultErrorField) F(PQresultStatus) F(PQsendQueryParams) \
	F(PQsetErrorVerbosity) F(PQsetNoticeProcessor) F(PQsocket) \
	F(PQstatus)
/* clang-format on */
LIBRARY_DEFINE(pq, "libpq.so.5", "libpq5", PQ_FUNCTIONS)

#define KEYWORDS_MAX 128

struct link {
	const struct database *database;
	PGconn *handle;
};

/* By SQLSTATE, or by its class. A code of 0 means an answer without rows. */
static const struct meaning {
	const char *state;
	int code;
	const char *advice;
} meanings[] = {
	{ "08", -ECONNRESET, SQL_ADVICE_REACH },
	/* A name that the database's encoding cannot hold is not in it. */
	{ "22021", 0 },
	{ "22P05", 0 },
	{ "42501", -EACCES, SQL_ADVICE_GRANT },
	{ "42P01", -EIO, SQL_ADVICE_EMPTY ", and the search path" },
	{ "57P", -ECONNRESET, SQL_ADVICE_REACH },
};

/* JDBC's way to say two things that libpq says otherwise. */
static int translate(struct properties *address, struct error *err)
{
	SCOPED(buffer_release) struct buffer options = { 0 };
	const char *schema = setting_get(address, "currentSchema");
	bool ssl = false;

	TRY(properties_get_flag(address, "ssl", &ssl, err));
	TRY(setting_fill(address, "sslmode", ssl ? "verify-full" : NULL, err));
	if (!schema)
		return 0;
	buffer_puts(&options, "-csearch_path=");
	for (const char *at = schema; *at; at++)
		buffer_printf(&options, "%s%c", strchr(" \\", *at) ? "\\" : "",
			      *at);
	TRY(buffer_check(&options, err));
	return setting_fill(address, "options", buffer_text(&options), err);
}

static int prepare(struct database *database, const struct properties *settings,
		   struct error *err)
{
	static const char *const paths[] = { "passfile", "sslcert", "sslcrl",
					     "sslkey", "sslrootcert" };
	struct properties *address = &database->address;

	TRY(database_take_address(database, settings, err));
	TRY(translate(address, err));
	/* To a newer libpq, the root "system" is no file's name. */
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (!span_is(span_of(setting_get(address, paths[i])), "system"))
			TRY(database_fix_path(database, paths[i], err));
	TRY(setting_fill(address, "client_encoding", "UTF8", err));
	TRY(setting_fill(address, "fallback_application_name", "icebergfs",
			 err));
	return library_load(&pq_library, err);
}

/* Passes on what libpq has a name for: the rest is meant for other drivers. */
static PGconn *start_connecting(const struct properties *address)
{
	const char *names[KEYWORDS_MAX + 1] = { 0 }, *values[KEYWORDS_MAX + 1];
	PQconninfoOption *known = pq.PQconninfoParse("", NULL);
	PGconn *handle;

	if (!known)
		return NULL;
	for (size_t i = 0; i < KEYWORDS_MAX && known[i].keyword; i++) {
		names[i] = known[i].keyword;
		values[i] = setting_get(address, names[i]);
	}
	handle = pq.PQconnectStartParams(names, values, false);
	pq.PQconninfoFree(known);
	return handle;
}

/* On one line, and without the hints and the places in the server's source. */
static void put_problem(struct buffer *out, PGconn *handle)
{
	for (struct span rest = span_of(pq.PQerrorMessage(handle)); rest.len;) {
		struct span line = span_split(&rest, '\n');

		if (span_starts(line, SPAN("\t")) ||
		    span_starts(line, SPAN("LOCATION:")))
			continue;
		buffer_puts(out, out->len ? "; " : "");
		buffer_put(out, line);
	}
}

static int broken(PGconn *handle, struct error *err)
{
	SCOPED(buffer_release) struct buffer words = { 0 };
	const char *text;

	put_problem(&words, handle);
	text = buffer_text(&words);
	/* While connecting, a SQLSTATE is to be had only in the message. */
	if (pq.PQconnectionNeedsPassword(handle) || strstr(text, " 28P01: ") ||
	    strstr(text, " 28000: "))
		return error_set(err, -EACCES, "%s; " SQL_ADVICE_LOGIN, text);
	if (strstr(text, " 42501: "))
		return error_set(err, -EACCES, "%s; ask for CONNECT on it",
				 text);
	return error_set(err, -ECONNRESET, "%s; " SQL_ADVICE_REACH, text);
}

static void ignore_notice(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static int finish_connecting(const struct link *link, struct error *err)
{
	PostgresPollingStatusType state = PGRES_POLLING_WRITING;

	while (state != PGRES_POLLING_OK) {
		int rc;

		if (pq.PQstatus(link->handle) == CONNECTION_BAD)
			return broken(link->handle, err);
		rc = socket_wait(pq.PQsocket(link->handle),
				 state == PGRES_POLLING_READING ? POLLIN :
								  POLLOUT,
				 link->database->timeouts.connect_ms, err);
		TRY(error_wrap(err, rc, "connecting"));
		state = pq.PQconnectPoll(link->handle);
	}
	return 0;
}

static int open_link(const void *server, void **out, struct error *err)
{
	const struct database *database = server;
	struct link *link = malloc(sizeof(*link));

	if (!link)
		return error_memory(err);
	*link = (struct link){ database, start_connecting(&database->address) };
	*out = link;
	if (!link->handle)
		return error_memory(err);
	pq.PQsetNoticeProcessor(link->handle, ignore_notice, NULL);
	pq.PQsetErrorVerbosity(link->handle, PQERRORS_VERBOSE);
	return finish_connecting(link, err);
}

static void close_link(void *connection)
{
	pq.PQfinish(((struct link *)connection)->handle);
	free(connection);
}

static void result_release(PGresult **result)
{
	pq.PQclear(*result);
}

/* NULL in *out says that a query has given all that it will. */
static int await_result(const struct link *link, PGresult **out,
			struct error *err)
{
	while (pq.PQisBusy(link->handle)) {
		TRY(socket_wait(pq.PQsocket(link->handle), POLLIN,
				link->database->timeouts.stall_ms, err));
		if (!pq.PQconsumeInput(link->handle))
			return broken(link->handle, err);
	}
	*out = pq.PQgetResult(link->handle);
	return 0;
}

static int failure(const struct link *link, const PGresult *result,
		   struct error *err)
{
	const char *state = pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *words =
		pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

	if (!state || !words)
		return broken(link->handle, err);
	for (size_t i = 0; i < COUNT_OF(meanings); i++) {
		const struct meaning *meaning = &meanings[i];

		if (span_starts(span_of(state), span_of(meaning->state)))
			return meaning->code ?
				       error_set(err, meaning->code, "%s; %s",
						 words, meaning->advice) :
				       0;
	}
	return error_set(err, -EIO, "%s", words);
}

static int take_rows(const PGresult *result, struct sql_query *query,
		     struct error *err)
{
	for (int row = 0; row < pq.PQntuples(result); row++) {
		TRY(sql_add_row(query, err));
		for (int i = 0; i < pq.PQnfields(result); i++)
			TRY(sql_set_cell(query, pq.PQfname(result, i),
					 span_of(pq.PQgetvalue(result, row, i)),
					 err));
	}
	return 0;
}

/* PostgreSQL numbers its parameters. */
static void put_numbered(struct buffer *out, const char *text)
{
	for (int number = 0; *text; text++)
		if (*text == '?')
			buffer_printf(out, "$%d", ++number);
		else
			buffer_putc(out, *text);
}

static int run_query(void *connection, struct sql_query *query,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	SCOPED(result_release) PGresult *result = NULL;
	SCOPED(result_release) PGresult *end = NULL;
	const struct link *link = connection;

	put_numbered(&text, query->text);
	TRY(buffer_check(&text, err));
	if (!pq.PQsendQueryParams(link->handle, buffer_text(&text),
				  (int)sql_value_count(query), NULL,
				  query->values, NULL, NULL, false))
		return broken(link->handle, err);
	TRY(await_result(link, &result, err));
	TRY(pq.PQresultStatus(result) == PGRES_TUPLES_OK ?
		    take_rows(result, query, err) :
		    failure(link, result, err));
	return await_result(link, &end, err);
}

const struct database_ops postgres_database = {
	.prepare = prepare,
	.pool = { .connect = open_link, .close = close_link },
	.query = run_query,
	.exact_before = "",
	.exact_after = "",
};
