/* MySQL and MariaDB, through MariaDB's client and prepared statements. */
#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <strings.h>

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/catalog/sql/database.h"
#include "model/io/library.h"
#include "model/io/socket.h"

/* clang-format off */
#define MARIADB_FUNCTIONS(F) \
	F(mariadb_stmt_fetch_fields) F(mysql_close) F(mysql_errno) \
	F(mysql_error) F(mysql_get_ssl_cipher) F(mysql_init) \
	F(mysql_optionsv) F(mysql_real_connect) F(mysql_stmt_bind_param) \
	F(mysql_stmt_bind_result) F(mysql_stmt_close) F(mysql_stmt_errno) \
	F(mysql_stmt_error) F(mysql_stmt_execute) F(mysql_stmt_fetch) \
	F(mysql_stmt_field_count) F(mysql_stmt_init) F(mysql_stmt_prepare)
/* clang-format on */
LIBRARY_DEFINE(maria, "libmariadb.so.3", "libmariadb3", MARIADB_FUNCTIONS)

/* The address says how far TLS goes under this name, as MySQL's client does. */
#define SSL_MODE "ssl_mode"

/* Files, under PyMySQL's names. */
static const struct {
	const char *name;
	enum mysql_option option;
} tls_files[] = {
	{ "ssl_ca", MYSQL_OPT_SSL_CA },
	{ "ssl_capath", MYSQL_OPT_SSL_CAPATH },
	{ "ssl_cert", MYSQL_OPT_SSL_CERT },
	{ "ssl_key", MYSQL_OPT_SSL_KEY },
};

/* Flags of PyMySQL and of JDBC that ask for TLS. The stricter come first. */
static const struct {
	const char *name, *mode;
} tls_flags[] = {
	{ "ssl_verify_cert", "VERIFY_IDENTITY" },
	{ "ssl_verify_identity", "VERIFY_IDENTITY" },
	{ "verifyServerCertificate", "VERIFY_IDENTITY" },
	{ "requireSSL", "REQUIRED" },
	{ "useSSL", "REQUIRED" },
	{ "ssl", "REQUIRED" },
};

static const struct meaning {
	unsigned number;
	int code;
	const char *advice;
} meanings[] = {
	{ ER_ACCESS_DENIED_ERROR, -EACCES, SQL_ADVICE_LOGIN },
	{ ER_ACCESS_DENIED_NO_PASSWORD_ERROR, -EACCES, SQL_ADVICE_LOGIN },
	{ ER_DBACCESS_DENIED_ERROR, -EACCES, SQL_ADVICE_GRANT },
	{ ER_TABLEACCESS_DENIED_ERROR, -EACCES, SQL_ADVICE_GRANT },
	{ ER_COLUMNACCESS_DENIED_ERROR, -EACCES, SQL_ADVICE_GRANT },
	{ ER_NO_SUCH_TABLE, -EIO, SQL_ADVICE_EMPTY },
	{ ER_NO_DB_ERROR, -EIO, "name one at the end of the uri" },
	{ ER_CONNECTION_KILLED, -ECONNRESET, SQL_ADVICE_REACH },
	{ ER_SERVER_SHUTDOWN, -ECONNRESET, SQL_ADVICE_REACH },
	{ CR_CONNECTION_ERROR, -ECONNRESET, SQL_ADVICE_REACH },
	{ CR_CONN_HOST_ERROR, -ECONNRESET, SQL_ADVICE_REACH },
	{ CR_SERVER_GONE_ERROR, -ECONNRESET, SQL_ADVICE_REACH },
	{ CR_SERVER_LOST, -ECONNRESET, SQL_ADVICE_REACH },
	{ CR_UNKNOWN_HOST, -ECONNRESET, SQL_ADVICE_REACH },
};

/* A row on its way out of a statement. */
struct result {
	MYSQL_STMT *statement;
	MYSQL_BIND *cells;
	unsigned count;
	struct arena arena;
};

/* How this thread's latest wait ended. The library gives a hook no context. */
static _Thread_local int waited;

/* As poll(): 1 if the socket is ready. */
static int wait_for_server(my_socket fd, my_bool to_read, int timeout_ms)
{
	struct error ignored;

	waited = socket_wait(fd, to_read ? POLLIN : POLLOUT, timeout_ms,
			     &ignored);
	if (waited < 0)
		errno = ETIMEDOUT;
	return waited == 0;
}

static int failure(unsigned number, const char *words, struct error *err)
{
	TRY(cancel_check(err));
	if (waited == -ETIMEDOUT)
		return error_set(err, -ETIMEDOUT,
				 "timed out: the server sent nothing");
	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (meanings[i].number == number)
			return error_set(err, meanings[i].code, "%s; %s", words,
					 meanings[i].advice);
	return error_set(err, -EIO, "%s", words);
}

static int settle_tls(struct database *database, struct error *err)
{
	struct properties *address = &database->address;

	TRY(setting_fill(address, SSL_MODE, setting_get(address, "sslMode"),
			 err));
	TRY(setting_fill(address, SSL_MODE, setting_get(address, "ssl-mode"),
			 err));
	for (size_t i = 0; i < COUNT_OF(tls_files); i++)
		TRY(database_fix_path(database, tls_files[i].name, err));
	if (setting_get(address, "ssl_ca") ||
	    setting_get(address, "ssl_capath"))
		TRY(setting_fill(address, SSL_MODE, "VERIFY_IDENTITY", err));
	for (size_t i = 0; i < COUNT_OF(tls_flags); i++) {
		bool asked = false;

		TRY(properties_get_flag(address, tls_flags[i].name, &asked,
					err));
		if (asked)
			TRY(setting_fill(address, SSL_MODE, tls_flags[i].mode,
					 err));
	}
	return setting_fill(address, SSL_MODE, "PREFERRED", err);
}

static int prepare(struct database *database, const struct properties *settings,
		   struct error *err)
{
	const char *host;

	TRY(database_take_address(database, settings, err));
	host = setting_get(&database->address, "host");
	if (host && strchr(host, ','))
		return error_set(err, -ENOTSUP,
				 "several hosts are not supported; name one");
	TRY(database_fix_path(database, "unix_socket", err));
	TRY(settle_tls(database, err));
	return library_load(&maria_library, err);
}

static bool has_mode(const struct database *database, const char *start)
{
	return !strncasecmp(setting_get(&database->address, SSL_MODE), start,
			    strlen(start));
}

static unsigned whole_seconds(int64_t time_ms)
{
	return (unsigned)MAX((time_ms + 999) / 1000, 1);
}

static bool set_options(MYSQL *handle, const struct database *database)
{
	const unsigned connect_s = whole_seconds(database->timeouts.connect_ms);
	const unsigned stall_s = whole_seconds(database->timeouts.stall_ms);
	const unsigned never = 0;
	const my_bool tls = !has_mode(database, "DISABLE");
	const my_bool verify = has_mode(database, "VERIFY");
	const struct {
		enum mysql_option option;
		const void *value;
	} options[] = {
		{ MYSQL_OPT_CONNECT_TIMEOUT, &connect_s },
		{ MYSQL_OPT_READ_TIMEOUT, &stall_s },
		{ MYSQL_OPT_WRITE_TIMEOUT, &stall_s },
		/* Otherwise a server may ask us for any local file. */
		{ MYSQL_OPT_LOCAL_INFILE, &never },
		{ MYSQL_OPT_SSL_ENFORCE, &tls },
		{ MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify },
		{ MYSQL_SET_CHARSET_NAME, "utf8mb4" },
		/* In a transaction, we would never see a later commit. */
		{ MYSQL_INIT_COMMAND, "SET autocommit = 1" },
	};
	int failed = maria.mysql_optionsv(handle, MARIADB_OPT_IO_WAIT,
					  wait_for_server);

	for (size_t i = 0; i < COUNT_OF(options); i++)
		failed |= maria.mysql_optionsv(handle, options[i].option,
					       options[i].value);
	for (size_t i = 0; tls && i < COUNT_OF(tls_files); i++)
		failed |= maria.mysql_optionsv(
			handle, tls_files[i].option,
			setting_get(&database->address, tls_files[i].name));
	return !failed;
}

static int open_link(const void *server, void **out, struct error *err)
{
	const struct database *database = server;
	const struct properties *address = &database->address;
	const char *socket = setting_get(address, "unix_socket");
	const unsigned protocol = socket || !setting_get(address, "host") ?
					  MYSQL_PROTOCOL_SOCKET :
					  MYSQL_PROTOCOL_TCP;
	MYSQL *handle = maria.mysql_init(NULL);
	int64_t port = 0;

	*out = handle;
	if (!handle || !set_options(handle, database) ||
	    maria.mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &protocol))
		return error_memory(err);
	span_to_int64(span_of(setting_get(address, "port")), &port);
	waited = 0;
	if (!maria.mysql_real_connect(
		    handle, socket ? NULL : setting_get(address, "host"),
		    setting_get(address, "user"),
		    setting_get(address, "password"),
		    setting_get(address, "dbname"), (unsigned)port, socket, 0))
		return failure(maria.mysql_errno(handle),
			       maria.mysql_error(handle), err);
	/* The library goes on without TLS, unless it is told to verify. */
	if (!maria.mysql_get_ssl_cipher(handle) &&
	    !has_mode(database, "DISABLE") && !has_mode(database, "PREFERRED"))
		return error_set(
			err, -EACCES,
			"the uri asks for TLS, and the server has none");
	return 0;
}

static void close_link(void *handle)
{
	maria.mysql_close(handle);
}

static int statement_failure(MYSQL_STMT *statement, struct error *err)
{
	return failure(maria.mysql_stmt_errno(statement),
		       maria.mysql_stmt_error(statement), err);
}

static void result_release(struct result *result)
{
	if (result->statement)
		maria.mysql_stmt_close(result->statement);
	arena_release(&result->arena);
}

static int execute(MYSQL_STMT *statement, const struct sql_query *query,
		   struct error *err)
{
	MYSQL_BIND values[SQL_VALUES_MAX] = { 0 };

	for (size_t i = 0; i < sql_value_count(query); i++)
		values[i] = (MYSQL_BIND){
			.buffer_type = MYSQL_TYPE_STRING,
			.buffer = (void *)query->values[i],
			.buffer_length = strlen(query->values[i]),
		};
	if (maria.mysql_stmt_prepare(statement, query->text,
				     strlen(query->text)) ||
	    maria.mysql_stmt_bind_param(statement, values) ||
	    maria.mysql_stmt_execute(statement))
		return statement_failure(statement, err);
	return 0;
}

/* No cell that we read is longer than a location. */
static int bind_cells(struct result *result, struct error *err)
{
	result->count = maria.mysql_stmt_field_count(result->statement);
	result->cells = arena_array(&result->arena, result->count,
				    sizeof(*result->cells));
	if (!result->cells)
		return error_memory(err);
	for (unsigned i = 0; i < result->count; i++) {
		MYSQL_BIND *cell = &result->cells[i];

		*cell = (MYSQL_BIND){
			.buffer_type = MYSQL_TYPE_STRING,
			.buffer = arena_array(&result->arena,
					      LIMIT_LOCATION_BYTES, 1),
			.buffer_length = LIMIT_LOCATION_BYTES,
			.length = &cell->length_value,
			.is_null = &cell->is_null_value,
		};
		if (!cell->buffer)
			return error_memory(err);
	}
	return maria.mysql_stmt_bind_result(result->statement, result->cells) ?
		       statement_failure(result->statement, err) :
		       0;
}

static int take_row(const struct result *result, struct sql_query *query,
		    struct error *err)
{
	const MYSQL_FIELD *columns =
		maria.mariadb_stmt_fetch_fields(result->statement);

	TRY(sql_add_row(query, err));
	for (unsigned i = 0; i < result->count; i++) {
		const MYSQL_BIND *cell = &result->cells[i];

		if (cell->is_null_value)
			continue;
		if (cell->length_value > cell->buffer_length)
			return error_limit(err, "the length of a value",
					   cell->buffer_length);
		TRY(sql_set_cell(
			query, columns[i].name,
			(struct span){ cell->buffer, cell->length_value },
			err));
	}
	return 0;
}

static int run_query(void *handle, struct sql_query *query, struct error *err)
{
	SCOPED(result_release)
	struct result result = { maria.mysql_stmt_init(handle) };
	int state;

	if (!result.statement)
		return error_memory(err);
	waited = 0;
	TRY(execute(result.statement, query, err));
	TRY(bind_cells(&result, err));
	while ((state = maria.mysql_stmt_fetch(result.statement)) == 0 ||
	       state == MYSQL_DATA_TRUNCATED)
		TRY(take_row(&result, query, err));
	return state == MYSQL_NO_DATA ?
		       0 :
		       statement_failure(result.statement, err);
}

const struct database_ops mysql_database = {
	.prepare = prepare,
	.pool = { .connect = open_link, .close = close_link },
	.query = run_query,
	.exact_before = "CAST(CONVERT(",
	.exact_after = " USING utf8mb4) AS BINARY)",
};
