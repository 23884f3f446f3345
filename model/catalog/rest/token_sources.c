#include "model/catalog/rest/token_sources.h"

#include "model/io/aws/command.h"
#include "model/io/http/setting.h"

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
	return properties_set(&out->values, SPAN("token"), token, err);
}

static const struct token_source sources[] = {
	{ has_command, run_command, "running " REST_TOKEN_COMMAND,
	  "the token that " REST_TOKEN_COMMAND
	  " printed was refused, so log in again" },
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
