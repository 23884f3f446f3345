/*
 * Proving who we are to a catalog: headers, a password, a token or a signature.
 * All of it comes from the user, never from a
 * server. Safe from several threads.
 */
#pragma once

#include "model/catalog/rest/token_sources.h"
#include "model/io/aws/account.h"

/* Not to be moved once it is set up. */
struct rest_auth {
	/* The user's, with each setting under one name whatever its source. */
	struct properties settings;
	struct http_client *http;
	struct url home; /* the catalog, as the user gave it */
	/* A token that the user gives comes first, until it is refused. */
	struct lease token;
	const struct token_source
		*source; /* of the next; NULL if there is none */
	bool signs;
	struct aws_account account; /* if it signs */
};

/* Which credentials a request carried. Starts zeroed. */
struct rest_ticket {
	struct lease_ticket token;
	struct lease_ticket keys;
};

/*
 * `home` is borrowed, and so is `http`. Sends no request. Release the result
 * also on failure.
 */
MUST_CHECK int rest_auth_init(struct rest_auth *auth,
			      const struct properties *given,
			      const struct url *home, struct http_client *http,
			      struct error *err);

/* Adds credentials to a request for `home`, whose URL is complete. */
MUST_CHECK int rest_auth_apply(struct rest_auth *auth,
			       struct rest_ticket *ticket,
			       struct http_request *request, struct error *err);

/* After a refusal: whether the next rest_auth_apply() may do better. */
bool rest_auth_refused(const struct rest_auth *auth, struct rest_ticket *ticket,
		       int status);

/* What the user can do when the catalog does not accept who we are. */
const char *rest_auth_advice(const struct rest_auth *auth);

void rest_auth_release(struct rest_auth *auth);
