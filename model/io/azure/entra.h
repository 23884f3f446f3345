/* The user's login at Microsoft Entra ID. */
#pragma once

#include "model/io/http/token.h"

#define ENTRA_TENANT_ID "adls.tenant-id"
#define ENTRA_CLIENT_ID "adls.client-id"
#define ENTRA_CLIENT_SECRET "adls.client-secret"
#define ENTRA_SCOPE_STORAGE "https://storage.azure.com/.default"

/*
 * Gives 1 with a new token, as token_fetch() does, or 0 if the user has no
 * login. It tries an application's secret, a workload's identity, the machine's
 * if that is allowed, and then the az program's login.
 */
MUST_CHECK int entra_login(const struct properties *settings,
			   struct http_client *http, const char *scope,
			   struct lease_terms *out, struct error *err);
