/*
 * Sends HTTP requests over reused connections. Safe from several threads, none
 * of which waits for another. It verifies TLS, follows no redirect, and notices
 * cancellation while it waits.
 */
#pragma once

#include "model/base/properties.h"
#include "model/io/http/message.h"

struct http_client;

/* Takes the http.* settings. Sends no request. */
MUST_CHECK int http_client_new(struct http_client **out,
			       const struct properties *settings,
			       struct error *err);
void http_client_free(struct http_client *client);

/*
 * Sends a request once, replacing `reply`. Any status is a success here. A
 * connection that failed is -EAGAIN, and one that stalled -ETIMEDOUT.
 */
MUST_CHECK int http_send(struct http_client *client,
			 struct http_request *request, struct http_reply *reply,
			 struct error *err);

/*
 * Calls `attempt` until it gives something other than -EAGAIN or -ETIMEDOUT,
 * waiting longer each time; when patience runs out, that is -EIO. -ERESTART
 * asks for another call at once, and `attempt` must bound those itself.
 */
MUST_CHECK int
http_persist(struct http_client *client,
	     int (*attempt)(void *context, struct http_reply *reply,
			    struct error *err),
	     void *context, struct http_reply *reply, struct error *err);
