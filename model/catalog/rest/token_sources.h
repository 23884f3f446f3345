/* The ways to get a new bearer token for a catalog. */
#pragma once

#include "model/catalog/rest/oauth.h"

#define REST_TOKEN_COMMAND "token-command"

struct token_source {
	bool (*is_set_up)(const struct properties *settings);
	/* Gives terms with one value, "token". */
	int (*fetch)(const struct token_client *client, struct lease_terms *out,
		     struct error *err);
	const char *doing;  /* to go before the reason for a failure */
	const char *advice; /* for when the catalog refuses even a new token */
};

/* The first that the settings ask for, or NULL. */
const struct token_source *token_source_find(const struct properties *settings);
