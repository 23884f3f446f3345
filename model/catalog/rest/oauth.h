/* OAuth2's exchange of client credentials for a token. */
#pragma once

#include "model/io/http/client.h"
#include "model/io/http/lease.h"
#include "model/io/http/url.h"

#define OAUTH_CLIENT_ID "auth.oauth2.client_id"
#define OAUTH_CLIENT_SECRET "auth.oauth2.client_secret"

/* Who asks. All of it is borrowed. */
struct token_client {
	const struct properties *settings;
	struct http_client *http;
	const struct url *home; /* the catalog, which may issue tokens itself */
};

/* Whether the settings hold client credentials. */
bool oauth_is_set_up(const struct properties *settings);

/* Gives terms with one value, "token". */
MUST_CHECK int oauth_fetch_token(const struct token_client *client,
				 struct lease_terms *out, struct error *err);

/* Appends what follows "Basic " in a header. Either part may be NULL. */
void oauth_put_basic(struct buffer *out, const char *name,
		     const char *password);
