#include "model/catalog/rest/token_sources.h"

#include <strings.h>

#include "model/io/azure/entra.h"
#include "model/io/command.h"
#include "model/io/google/login.h"
#include "model/io/http/setting.h"

#define GOOGLE_ADVICE "run 'gcloud auth application-default login'"
#define ENTRA_ADVICE "run 'az login'"

static bool has_command(const struct properties *settings)
{
	return setting_get(settings, REST_TOKEN_COMMAND);
}

/* Its token has no known end, so it serves until the catalog refuses it. */
static int run_command(const struct token_client *client,
		       struct lease_terms *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer output = { 0 };
	struct span token;

	TRY(command_run(setting_get(client->settings, REST_TOKEN_COMMAND),
			&output, err));
	token = span_trim(buffer_span(&output));
	span_skip(&token, SPAN("Bearer "));
	if (!token.len || !url_is_made_of(token, "-._~+/=!#$%&*:;@^|"))
		return error_set(err, -EACCES,
				 "it must print a token, and nothing else");
	return properties_set(&out->values, SPAN(TOKEN_SETTING), token, err);
}

static bool has_type(const struct properties *settings, const char *type)
{
	const char *given = setting_get(settings, "auth.type");

	return given && !strcasecmp(given, type);
}

static bool wants_google(const struct properties *settings)
{
	const char *type = setting_get(settings, "auth.type");

	return has_type(settings, "google") ||
	       span_ends(span_of(type), SPAN(".GoogleAuthManager"));
}

static bool wants_entra(const struct properties *settings)
{
	return has_type(settings, "entra");
}

/* The file that the catalog's settings name comes before storage's. */
static int log_in_at_google(const struct token_client *client,
			    struct lease_terms *out, struct error *err)
{
	static const char *const paths[] = { "auth.google.credentials_path",
					     "auth.google.credentials-path",
					     "gcp.auth.credentials-path" };
	SCOPED(properties_release) struct properties settings = { 0 };
	const char *scopes =
		setting_get(client->settings, "auth.google.scopes");
	int rc;

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		TRY(setting_fill(&settings, GOOGLE_CREDENTIALS_PATH,
				 setting_get(client->settings, paths[i]), err));
	for (size_t i = 0; i < client->settings->values.count; i++)
		TRY(setting_fill(&settings,
				 properties_name(client->settings, i),
				 client->settings->values.items[i], err));
	rc = google_login(&settings, client->http,
			  scopes ? scopes : GOOGLE_SCOPE_ALL, out, err);
	return rc ? rc :
		    error_set(err, -EACCES,
			      "no login was found; " GOOGLE_ADVICE);
}

static int log_in_at_entra(const struct token_client *client,
			   struct lease_terms *out, struct error *err)
{
	const char *scopes = setting_get(client->settings, "auth.entra.scopes");
	int rc = entra_login(client->settings, client->http,
			     scopes ? scopes : ENTRA_SCOPE_STORAGE, out, err);

	return rc ? rc :
		    error_set(err, -EACCES,
			      "no login was found; " ENTRA_ADVICE);
}

static const struct token_source sources[] = {
	{ has_command, run_command, "running " REST_TOKEN_COMMAND,
	  "the token that " REST_TOKEN_COMMAND
	  " printed was refused, so log in again" },
	{ wants_google, log_in_at_google, "logging in at Google",
	  "check auth.google.scopes, or " GOOGLE_ADVICE },
	{ wants_entra, log_in_at_entra, "logging in at Entra",
	  "check auth.entra.scopes, or " ENTRA_ADVICE },
	{ oauth_is_set_up, oauth_fetch_token, "asking for an OAuth2 token",
	  "a new OAuth2 token was refused too, so check scope and "
	  "oauth2-server-uri" },
};

const struct token_source *token_source_find(const struct properties *settings)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (sources[i].is_set_up(settings))
			return &sources[i];
	return NULL;
}
