/* Signed calls to Glue. Safe from several threads. */
#pragma once

#include "model/io/aws/account.h"
#include "model/io/http/client.h"

/* Starts zeroed, and is not to be moved once it is set up. */
struct glue_client {
	struct aws_account account;
	struct http_client *http;
	struct buffer url;
	const char *region, *catalog_id; /* the id may be NULL */
};

/* Set the action and what it takes. The rest starts zeroed. */
struct glue_call {
	const char *action;
	const char *database, *name, *next_token;
	bool only_one; /* a page need hold no more than that */

	struct http_reply reply;
	/* Glue knows who we are, and we lack the right to this action. */
	bool forbidden;
};

/* Sends nothing. Release the client also on failure. */
MUST_CHECK int glue_client_init(struct glue_client *client,
				const struct properties *settings,
				struct error *err);
void glue_client_release(struct glue_client *client);

/* Gives 1 with the reply, or 0 if Glue has no such name. */
MUST_CHECK int glue_send(struct glue_client *client, struct glue_call *call,
			 struct error *err);

void glue_call_release(struct glue_call *call);
