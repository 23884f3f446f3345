#include "model/catalog/hive/client.h"

#include <strings.h>
#include <unistd.h>

#include "model/io/http/url.h"
#include "model/io/socket.h"

#define SCHEME "thrift://"
#define DEFAULT_PORT "9083"
#define KERBEROS "hive.kerberos-authentication"

/* Fields of a reply, and of an exception in it. */
#define RESULT 0
#define LAST_EXCEPTION 3
#define EXCEPTION_MESSAGE 1
#define EXCEPTION_TYPE 2
#define UNKNOWN_METHOD 1

struct hive_server {
	const char *host, *port;
};

struct link {
	const struct hive_client *client;
	const struct hive_server *server;
	int fd;
	bool answered;
};

struct exchange {
	struct hive_call *call;
	struct wire_reply reply;
};

static int receive(void *context, struct buffer *bytes, struct error *err)
{
	struct link *link = context;
	int rc = socket_receive(link->fd, bytes,
				link->client->timeouts.stall_ms, err);

	if (rc == -ECONNRESET && !link->answered)
		return error_set(err, rc,
				 "%s, without an answer; if it wants Kerberos "
				 "or TLS, neither is supported",
				 err->message);
	link->answered = true;
	return rc;
}

static int converse(struct link *link, struct exchange *exchange,
		    struct error *err)
{
	SCOPED(buffer_release) struct buffer message = { 0 };
	struct hive_call *call = exchange->call;
	const struct wire_input input = { .bytes = &call->reply,
					  .receive = receive,
					  .context = link };

	TRY(buffer_check(&call->arguments, err));
	wire_put_call(&message, call->method);
	buffer_put(&message, buffer_span(&call->arguments));
	wire_put_stop(&message);
	TRY(buffer_check(&message, err));
	TRY(socket_send(link->fd, buffer_span(&message),
			link->client->timeouts.stall_ms, err));
	call->reply.len = 0;
	TRY(wire_receive(&input, &exchange->reply, err));
	if (!span_is(exchange->reply.method, call->method))
		return error_damaged(err, "the reply is to another call");
	return 0;
}

static int run(void *connection, void *context, struct error *err)
{
	struct link *link = connection;
	int rc = converse(link, context, err);

	return error_wrap(err, rc, "%s:%s", link->server->host,
			  link->server->port);
}

/* A metastore without Kerberos takes our word for who we are. */
static int introduce(struct link *link, struct error *err)
{
	SCOPED(hive_call_release) struct hive_call call = { "set_ugi" };
	struct span group = span_of(link->client->ugi);

	wire_put_text_field(&call.arguments, 1, span_split(&group, ':'));
	wire_put_field(&call.arguments, WIRE_LIST, 2);
	wire_put_list(&call.arguments, WIRE_STRING, group.len > 0);
	if (group.len)
		wire_put_text(&call.arguments, group);
	return run(link, &(struct exchange){ &call }, err);
}

static int open_link(const void *server, void **out, struct error *err)
{
	const struct hive_client *client = server;
	struct link *link = malloc(sizeof(*link));

	if (!link)
		return error_memory(err);
	*link = (struct link){ client, client->servers.items };
	*out = link;
	for (size_t i = 0; i < client->servers.count; i++) {
		link->server = &client->servers.items[i];
		link->fd =
			socket_connect(link->server->host, link->server->port,
				       client->timeouts.connect_ms, err);
		if (link->fd >= 0)
			return client->ugi ? introduce(link, err) : 0;
		if (link->fd == -EINTR)
			return -EINTR;
	}
	return error_set(err, link->fd,
			 "cannot connect to %s:%s: %s; check the uri, and that "
			 "the metastore is running",
			 link->server->host, link->server->port, err->message);
}

static void close_link(void *connection)
{
	struct link *link = connection;

	if (link->fd >= 0)
		close(link->fd);
	free(link);
}

/* Hive has no exception of its own for a refusal, only these words. */
static bool is_refusal(const char *message)
{
	return strstr(message, "AccessControlException") ||
	       strcasestr(message, "Permission denied");
}

static int failure(const struct hive_call *call, struct wire_value exception,
		   struct error *err)
{
	struct span words = wire_text(wire_field(exception, EXCEPTION_MESSAGE));
	struct span line = span_split(&words, '\n'); /* a stack trace follows */

	error_format(err, "%s: %.*s", call->method, SPAN_ARG(line));
	if (is_refusal(err->message))
		return error_set(
			err, -EACCES,
			"%s; ask for the right, or give ugi=USER:GROUP",
			err->message);
	return -EIO;
}

int hive_send(struct hive_client *client, struct hive_call *call,
	      enum wire_type type, struct error *err)
{
	struct exchange exchange = { call };
	struct wire_value body;

	TRY(pool_run(&client->pool, run, &exchange, err));
	body = exchange.reply.body;
	if (exchange.reply.is_exception) {
		int rc = failure(call, body, err);

		return wire_int32(wire_field(body, EXCEPTION_TYPE)) ==
				       UNKNOWN_METHOD ?
			       -ENOSYS :
			       rc;
	}
	call->result = wire_field(body, RESULT);
	if (call->result.type == type)
		return 1;
	for (int id = RESULT + 1; id <= LAST_EXCEPTION; id++) {
		struct wire_value exception = wire_field(body, id);

		if (exception.type)
			return id == call->absent_id ?
				       0 :
				       failure(call, exception, err);
	}
	return error_damaged(err, "%s: the reply has no result", call->method);
}

void hive_call_release(struct hive_call *call)
{
	buffer_release(&call->arguments);
	buffer_release(&call->reply);
}

static int add_server(struct hive_client *client, struct span uri,
		      struct error *err)
{
	struct hive_server server;
	struct span host, port;

	if (uri.len >= strlen(SCHEME) &&
	    !strncasecmp(uri.data, SCHEME, strlen(SCHEME)))
		uri = span_after(uri, strlen(SCHEME));
	if (!url_split_host(span_split(&uri, '/'), &host, &port) || !host.len)
		return error_set(err, -EINVAL,
				 "the uri is not of the form " SCHEME
				 "HOST[:PORT]");
	server.host = arena_copy(&client->arena, host);
	server.port =
		port.len ? arena_copy(&client->arena, port) : DEFAULT_PORT;
	if (!server.host || !server.port)
		return error_memory(err);
	return vector_add(&client->servers, err, server);
}

int hive_client_init(struct hive_client *client,
		     const struct properties *settings, struct error *err)
{
	static const struct pool_ops ops = { .connect = open_link,
					     .close = close_link };
	struct span uris = span_of(setting_get(settings, "uri"));
	const char *ugi = setting_get(settings, "ugi");
	bool kerberos = false;

	pool_init(&client->pool, &ops, client);
	TRY(properties_get_flag(settings, KERBEROS, &kerberos, err));
	if (kerberos)
		return error_set(err, -ENOTSUP,
				 "Kerberos (" KERBEROS ") is not supported; "
				 "mount the tables by their location");
	TRY(setting_get_timeouts(settings, &client->timeouts, err));
	client->ugi = ugi ? arena_copy(&client->arena, span_of(ugi)) : NULL;
	if (ugi && !client->ugi)
		return error_memory(err);
	do
		TRY(add_server(client, span_trim(span_split(&uris, ',')), err));
	while (uris.len);
	return 0;
}

void hive_client_release(struct hive_client *client)
{
	pool_release(&client->pool);
	vector_release(&client->servers);
	arena_release(&client->arena);
}
