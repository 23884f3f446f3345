/* Sweeps of faults over stores, warehouses and catalogs. */
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/sweep.h"

#define ORDERS "sales/orders/"
#define VIEW "sales/recent/view.sql"

/* The fixtures, and the ways, are those of serve_fixtures.py. */
static const char *const ways[] = { "busy", "refused", "cut", "gateway" };

static const struct scenario served[] = {
	{ "S3: connecting", "s3 with a profile", .paths = { "refs.tsv" } },
	{ "S3: a role on a web identity", "s3 with roles",
	  .paths = { "refs.tsv" } },
	{ "S3: an instance's role", "s3 on an instance",
	  .paths = { "refs.tsv" } },
	{ "S3: listing", "s3",
	  .paths = { "metadata", "metadata/v1.metadata.json" }, .after = "." },
	{ "S3: rows", "s3", .paths = { "current/parent/rows.csv" },
	  .after = "." },
	{ "S3: a refresh", "s3", .paths = { "refs.tsv" }, .after = ".",
	  .refreshes = true },
	{ "S3 warehouse: connecting and listing", "s3 warehouse",
	  .paths = { "sales" } },
	{ "Google: logging in and connecting", "google",
	  .paths = { "refs.tsv" } },
	{ "Azure: connecting", "azure", .paths = { "refs.tsv" } },
	{ "Azure: rows", "azure with a sas",
	  .paths = { "current/parent/rows.csv" }, .after = "." },
	{ "remote signing: missing files", "rest that signs",
	  .paths = { ORDERS "health/missing.tsv" }, .after = ORDERS },
	{ "REST: connecting and listing", "rest", .paths = { "sales" } },
	{ "REST: rows", "rest", .paths = { ORDERS "current/parent/rows.csv" },
	  .after = ".icebergfs" },
	{ "REST: a refresh", "rest", .paths = { ORDERS "refs.tsv" },
	  .after = ORDERS, .refreshes = true },
	{ "signed REST: connecting, listing and a view", "signed rest",
	  .paths = { "sales", VIEW } },
	{ "signed REST: a refresh", "signed rest",
	  .paths = { ORDERS "refs.tsv" }, .after = ORDERS, .refreshes = true },
	{ "Glue: connecting, listing and a view", "glue",
	  .paths = { "sales", VIEW } },
	{ "Glue: a refresh", "glue", .paths = { ORDERS "refs.tsv" },
	  .after = ORDERS, .refreshes = true },
	{ "Hive: connecting, listing and a view", "hive",
	  .paths = { ".", "sales", VIEW } },
	{ "Hive: a refresh", "hive", .paths = { ORDERS "refs.tsv" },
	  .after = ORDERS, .refreshes = true },
};

static const struct scenario unserved[] = {
	{ "warehouse: connecting, listing and rows", "warehouse",
	  .paths = { "sales", ORDERS "current/parent/rows.csv" } },
	{ "warehouse: a refresh", "warehouse", .paths = { ORDERS "refs.tsv" },
	  .after = ORDERS, .refreshes = true },
	{ "SQL: connecting, listing and rows", "named",
	  .paths = { ".", "sales", ORDERS "current/parent/rows.csv" } },
	{ "SQL: a refresh", "sql", .paths = { ORDERS "refs.tsv" },
	  .after = ORDERS, .refreshes = true },
};

static struct {
	pid_t pid;
	int socket;
	char home[PATH_MAX];
} servers;

static void start_servers(void)
{
	char no_bytecode[] = "-B";
	char *arguments[] = { getenv("ICEBERGFS_PYTHON"), no_bytecode,
			      getenv("ICEBERGFS_SERVERS"), servers.home, NULL };
	posix_spawn_file_actions_t files;
	int ends[2];

	snprintf(servers.home, sizeof(servers.home), "%s",
		 unit_fixture("served"));
	ck_assert(arguments[0] && arguments[2]);
	ck_assert(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
	ck_assert(!posix_spawn(&servers.pid, arguments[0], &files, NULL,
			       arguments, environ));
	posix_spawn_file_actions_destroy(&files);
	close(ends[1]);
	servers.socket = ends[0];
}

static void stop_servers(void)
{
	close(servers.socket);
	waitpid(servers.pid, NULL, 0);
}

/* Replaces `reply` by the servers' line, and gives its text. */
static const char *ask(struct buffer *reply, const char *command,
		       const char *argument)
{
	reply->len = 0;
	ck_assert(dprintf(servers.socket, "%s %s\n", command, argument) > 0);
	while (!span_ends(buffer_span(reply), SPAN("\n"))) {
		char bytes[256];
		ssize_t got = read(servers.socket, bytes, sizeof(bytes));

		ck_assert_msg(got > 0, "the servers have ended");
		buffer_append(reply, bytes, (size_t)got);
	}
	reply->len--;
	return buffer_text(reply);
}

static void commit(bool made)
{
	SCOPED(buffer_release) struct buffer reply = { 0 };

	ask(&reply, "commit", made ? "1" : "0");
}

static bool fail_request(size_t way, long n, bool persists)
{
	SCOPED(buffer_release) struct buffer reply = { 0 };
	char words[64];

	snprintf(words, sizeof(words), "%s %ld %d", ways[way], n, persists);
	return !strcmp(ask(&reply, "fail", words), "1");
}

static void play(const struct scenario *s, size_t way_count)
{
	SCOPED(buffer_release) struct buffer source = { 0 };
	SCOPED(buffer_release) struct buffer options = { 0 };

	/* No account or proxy of the user's may take part. */
	clearenv();
	setenv("HOME", servers.home, true);
	fail_request(0, 0, false);
	commit(true);
	sweep(s, &(struct stage){ ask(&source, "source", s->fixture),
				  ask(&options, "options", s->fixture), commit,
				  fail_request, way_count });
}

START_TEST(behind_a_server)
{
	play(&served[_i], COUNT_OF(ways));
}
END_TEST

START_TEST(on_this_machine)
{
	play(&unserved[_i], 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("remote faults");
	TCase *sweeps = tcase_create("sweeps");

	tcase_add_unchecked_fixture(sweeps, start_servers, stop_servers);
	tcase_add_loop_test(sweeps, behind_a_server, 0, COUNT_OF(served));
	tcase_add_loop_test(sweeps, on_this_machine, 0, COUNT_OF(unserved));
	suite_add_tcase(suite, sweeps);
	return suite;
}
