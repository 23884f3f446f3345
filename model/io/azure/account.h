/*
 * A storage account, and the settings that are meant for it. A location names
 * it as CONTAINER@ACCOUNT.dfs.DOMAIN, or leaves that to the settings.
 */
#pragma once

#include "model/base/buffer.h"
#include "model/base/properties.h"

#define AZURE_ACCOUNT_NAME "adls.account-name"
#define AZURE_ACCOUNT_KEY "adls.account-key"
#define AZURE_ACCOUNT_HOST "adls.account-host"
#define AZURE_CONNECTION_STRING "adls.connection-string"
#define AZURE_SAS_TOKEN "adls.sas-token"
#define AZURE_TOKEN "adls.token"
#define AZURE_AUTHORITY "adls.blob-storage-authority"
#define AZURE_SCHEME "adls.blob-storage-scheme"

/* The parts are borrowed. */
struct azure_bucket {
	struct span container;
	struct span account; /* empty if the location names none */
	struct span domain;  /* likewise; such as "core.windows.net" */
};

/* At most one of them is set. The parts are borrowed. */
struct azure_keys {
	struct span sas;
	struct span shared_key; /* in base64 */
	struct span token;
};

/* False if the authority is of neither form. */
bool azure_bucket_parse(struct azure_bucket *out, struct span authority);

/* The account that the settings are for, if they name one. */
struct span azure_stated_account(const struct properties *settings);

struct azure_keys azure_find_keys(const struct properties *settings,
				  const struct azure_bucket *bucket);

/* Appends the account's URL if the settings give one, and says if they do. */
bool azure_put_stated_url(struct buffer *out, const struct properties *settings,
			  const struct azure_bucket *bucket);

/* Appends the account's URL in one of Microsoft's clouds, if it is in one. */
bool azure_put_public_url(struct buffer *out,
			  const struct azure_bucket *bucket);

/* Whether any setting holds a key or a token, for whichever account. */
bool azure_has_any_keys(const struct properties *settings);

/* Fills in from Java's names for the settings, and from the variables. */
MUST_CHECK int azure_fill_settings(struct properties *settings,
				   struct error *err);
