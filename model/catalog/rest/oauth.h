/* OAuth2's exchange of client credentials for a token. */
#pragma once

#include "model/catalog/rest/auth.h"

#define OAUTH_CLIENT_ID "auth.oauth2.client_id"
#define OAUTH_CLIENT_SECRET "auth.oauth2.client_secret"

/* Whether the settings hold client credentials. */
bool oauth_is_set_up(const struct properties *settings);

/* Gives terms with one value, "token". */
MUST_CHECK int oauth_fetch_token(const struct rest_auth *auth,
				 struct lease_terms *out, struct error *err);

/* Appends what follows "Basic " in a header. Either part may be NULL. */
void oauth_put_basic(struct buffer *out, const char *name,
		     const char *password);
