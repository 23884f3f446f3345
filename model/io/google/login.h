/* The user's login at Google: what it calls application default credentials. */
#pragma once

#include "model/io/http/token.h"

/* A file to take in place of the default one. */
#define GOOGLE_CREDENTIALS_PATH "gcs.credentials-path"
#define GOOGLE_SCOPE_ALL "https://www.googleapis.com/auth/cloud-platform"

/*
 * Gives 1 with a new token, as token_fetch() does, or 0 if the user has no
 * login. `scopes` are parted by spaces.
 */
MUST_CHECK int google_login(const struct properties *settings,
			    struct http_client *http, const char *scopes,
			    struct lease_terms *out, struct error *err);
