#include "model/io/http/client.h"

#include <unistd.h>

#include "model/base/cancel.h"
#include "model/base/hash.h"
#include "model/io/http/connection.h"
#include "model/io/http/setting.h"

#define CA_BUNDLE "http.ca-bundle"
#define IDLE_MAX 64
#define WAIT_MAX_MS 5000

struct http_client {
	struct http_options options;
	int64_t retries;
	int64_t throttled_retries; /* a store takes seconds to scale up */
	int64_t first_wait_ms;
	atomic_bool answered; /* some server has, at some time */

	pthread_mutex_t lock; /* guards the rest */
	struct http_connection *idle[IDLE_MAX];
	size_t idle_count;
};

/* In the order of Python's libraries. */
static const char *find_authorities(const struct properties *settings)
{
	static const char *const variables[] = { "REQUESTS_CA_BUNDLE",
						 "CURL_CA_BUNDLE",
						 "SSL_CERT_FILE" };
	const char *path = setting_get(settings, CA_BUNDLE);

	for (size_t i = 0; !path && i < COUNT_OF(variables); i++)
		path = setting_variable(variables[i]);
	return path;
}

static int keep_path(const char *text, const char *name, char **out,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	if (!text)
		return 0;
	setting_put_path(&path, text);
	*out = buffer_detach(&path);
	if (!*out)
		return error_memory(err);
	if (access(*out, R_OK) < 0)
		return error_set(err, -EINVAL, "%s: cannot read %s", name,
				 *out);
	return 0;
}

static int get_file(const struct properties *settings, const char *name,
		    char **out, struct error *err)
{
	return keep_path(setting_get(settings, name), name, out, err);
}

static int configure(struct http_client *client,
		     const struct properties *settings, struct error *err)
{
	struct http_options *options = &client->options;
	const char *proxy = setting_get(settings, "http.proxy");

	TRY(setting_get_timeouts(settings, &options->timeouts, err));
	TRY(setting_get_number(settings, "http.retries", 1, &client->retries,
			       err));
	if (setting_get(settings, "http.retries"))
		client->throttled_retries = client->retries;
	TRY(setting_get_number(settings, "http.retry-wait", 1000,
			       &client->first_wait_ms, err));
	TRY(keep_path(find_authorities(settings), CA_BUNDLE,
		      &options->ca_bundle, err));
	TRY(get_file(settings, "http.client-cert", &options->client_cert, err));
	TRY(get_file(settings, "http.client-key", &options->client_key, err));
	options->proxy = proxy ? strdup(proxy) : NULL;
	return proxy && !options->proxy ? error_memory(err) : 0;
}

int http_client_new(struct http_client **out, const struct properties *settings,
		    struct error *err)
{
	struct http_client *client;
	int rc;

	TRY(http_connection_prepare(err));
	client = malloc(sizeof(*client));
	if (!client)
		return error_memory(err);
	*client = (struct http_client){
		.retries = 5,
		.throttled_retries = 8,
		.first_wait_ms = 100,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	rc = configure(client, settings, err);
	if (rc < 0)
		http_client_free(client);
	else
		*out = client;
	return rc;
}

void http_client_free(struct http_client *client)
{
	if (!client)
		return;
	while (client->idle_count)
		http_connection_free(client->idle[--client->idle_count]);
	free(client->options.ca_bundle);
	free(client->options.client_cert);
	free(client->options.client_key);
	free(client->options.proxy);
	free(client);
}

/* The one used last, whose socket is the likeliest to be open still. */
static struct http_connection *borrow(struct http_client *client)
{
	struct http_connection *connection = NULL;

	pthread_mutex_lock(&client->lock);
	if (client->idle_count)
		connection = client->idle[--client->idle_count];
	pthread_mutex_unlock(&client->lock);
	return connection ? connection : http_connection_new(&client->options);
}

static void give_back(struct http_client *client,
		      struct http_connection *connection)
{
	pthread_mutex_lock(&client->lock);
	if (client->idle_count < IDLE_MAX) {
		client->idle[client->idle_count++] = connection;
		connection = NULL;
	}
	pthread_mutex_unlock(&client->lock);
	http_connection_free(connection);
}

int http_send(struct http_client *client, struct http_request *request,
	      struct http_reply *reply, struct error *err)
{
	struct http_connection *connection;
	int rc;

	reply->status = 0;
	reply->headers.len = reply->body.len = 0;
	TRY(cancel_check(err));
	connection = borrow(client);
	if (!connection)
		return error_memory(err);
	rc = http_connection_send(connection, request, reply, err);
	give_back(client, connection);
	if (reply->status)
		client->answered = true;
	return rc;
}

static int64_t wait_ms(const struct http_client *client, int64_t failures,
		       const struct http_reply *reply)
{
	static atomic_uint_fast64_t draws;
	int64_t most = MIN(client->first_wait_ms << MIN(failures - 1, 16),
			   WAIT_MAX_MS);
	/* Threads that were throttled together should not return together. */
	int64_t wait = most - (int64_t)(hash_number(draws++) %
					(uint64_t)(most / 2 + 1));
	int64_t asked_s;

	if (span_to_int64(http_header(reply, "Retry-After"), &asked_s) &&
	    asked_s > 0)
		wait = MAX(wait, MIN(asked_s, WAIT_MAX_MS / 1000) * 1000);
	return wait;
}

static int64_t retries_after(const struct http_client *client,
			     const struct http_reply *reply)
{
	return reply->status == HTTP_TOO_MANY_REQUESTS ||
			       reply->status == HTTP_UNAVAILABLE ?
		       client->throttled_retries :
		       client->retries;
}

int http_persist(struct http_client *client,
		 int (*attempt)(void *context, struct http_reply *reply,
				struct error *err),
		 void *context, struct http_reply *reply, struct error *err)
{
	/* A wrong address should not take two timeouts to tell. */
	int timeouts_left = client->answered ? 1 : 0;

	for (int64_t failures = 0;;) {
		int rc = attempt(context, reply, err);

		if (rc == -ERESTART)
			continue;
		if (rc != -EAGAIN && rc != -ETIMEDOUT)
			return rc;
		if (++failures > retries_after(client, reply) ||
		    (rc == -ETIMEDOUT && !timeouts_left--))
			return failures == 1 ?
				       -EIO :
				       error_set(err, -EIO,
						 "%s (tried %d times)",
						 err->message, (int)failures);
		TRY(cancel_sleep(wait_ms(client, failures, reply), err));
	}
}
