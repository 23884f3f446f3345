#include "model/catalog/rest/auth.h"

#include <strings.h>

#include "model/base/cancel.h"
#include "model/base/escape.h"
#include "model/catalog/rest/headers.h"
#include "model/catalog/rest/oauth.h"
#include "model/io/aws/region.h"
#include "model/io/aws/sigv4.h"
#include "model/io/http/setting.h"

#define USERNAME "auth.basic.username"
#define PASSWORD "auth.basic.password"
#define SIGNING_REGION "rest.signing-region"
#define SIGNING_NAME "rest.signing-name"

/* Other names that PyIceberg and Java have for the same thing. */
static const struct {
	const char *name, *alias;
} aliases[] = {
	{ "auth.type", "rest.auth.type" },
	{ USERNAME, "rest.auth.basic.username" },
	{ PASSWORD, "rest.auth.basic.password" },
	{ "oauth2-server-uri", "auth.oauth2.token_url" },
	{ "oauth2-server-uri", "auth.oauth2.token-url" },
	{ "scope", "auth.oauth2.scope" },
	{ OAUTH_CLIENT_ID, "auth.oauth2.client-id" },
	{ OAUTH_CLIENT_SECRET, "auth.oauth2.client-secret" },
};

/* A signature takes the usual header, and the other credentials move aside. */
static int add_authorization(const struct rest_auth *auth,
			     struct http_request *request, const char *scheme,
			     struct span secret, struct error *err)
{
	const char *name =
		auth->signs ? "Original-Authorization" : "Authorization";
	SCOPED(buffer_release) struct buffer value = { 0 };

	if (http_has_header(request, name))
		return 0;
	buffer_printf(&value, "%s ", scheme);
	buffer_put(&value, secret);
	TRY(buffer_check(&value, err));
	http_add_secret(request, secret);
	return http_add_header(request, name, buffer_span(&value), err);
}

static int add_password(const struct rest_auth *auth,
			struct http_request *request, struct error *err)
{
	SCOPED(buffer_release) struct buffer encoded = { 0 };
	const char *password = setting_get(&auth->settings, PASSWORD);

	oauth_put_basic(&encoded, setting_get(&auth->settings, USERNAME),
			password);
	TRY(buffer_check(&encoded, err));
	http_add_secret(request, span_of(password));
	return add_authorization(auth, request, "Basic", buffer_span(&encoded),
				 err);
}

static int add_token(struct rest_auth *auth, struct lease_ticket *ticket,
		     struct http_request *request, struct error *err)
{
	SCOPED(properties_release) struct properties current = { 0 };

	TRY(lease_get(&auth->token, ticket, &current, err));
	return add_authorization(auth, request, "Bearer",
				 span_of(setting_get(&current, "token")), err);
}

static int add_signature(struct rest_auth *auth, struct lease_ticket *ticket,
			 struct http_request *request, struct error *err)
{
	SCOPED(properties_release) struct properties keys = { 0 };
	struct sigv4_scope scope = {
		setting_get(&auth->settings, SIGNING_REGION),
		setting_get(&auth->settings, SIGNING_NAME),
	};

	TRY(lease_get(&auth->account.keys, ticket, &keys, err));
	if (!setting_get(&keys, S3_ACCESS_KEY_ID))
		return error_set(err, -EACCES,
				 "no AWS keys to sign with were found in "
				 "rest.access-key-id, " AWS_WHERE_KEYS_ARE);
	scope.time_ms = clock_wall_ms();
	return sigv4_sign(request, &keys, &scope, err);
}

int rest_auth_apply(struct rest_auth *auth, struct rest_ticket *ticket,
		    struct http_request *request, struct error *err)
{
	if (auth->source || setting_get(&auth->settings, "token"))
		TRY(add_token(auth, &ticket->token, request, err));
	else if (setting_get(&auth->settings, USERNAME))
		TRY(add_password(auth, request, err));
	if (auth->signs)
		TRY(add_signature(auth, &ticket->keys, request, err));
	return rest_add_headers(request, &auth->settings, err);
}

bool rest_auth_refused(const struct rest_auth *auth, struct rest_ticket *ticket,
		       int status)
{
	/* To AWS, 403 may mean lapsed keys; to OAuth, only a lack of rights. */
	ticket->keys.refused = auth->signs;
	ticket->token.refused = auth->source && status != HTTP_FORBIDDEN;
	return ticket->keys.refused || ticket->token.refused;
}

const char *rest_auth_advice(const struct rest_auth *auth)
{
	if (auth->source)
		return auth->source->advice;
	if (setting_get(&auth->settings, "token"))
		return "if the token has lapsed, give a new one, "
		       "or " REST_TOKEN_COMMAND " to have it renewed";
	if (setting_get(&auth->settings, USERNAME))
		return "check the user's name and password";
	return auth->signs ? "check the AWS keys" :
			     "give token, " REST_TOKEN_COMMAND
			     ", credential or auth.type";
}

static int renew_token(void *context, struct lease_terms *out,
		       struct error *err)
{
	const struct rest_auth *auth = context;
	const struct token_client client = { .settings = &auth->settings,
					     .http = auth->http,
					     .home = &auth->home };
	int rc = auth->source->fetch(&client, out, err);

	return error_wrap(err, rc, "%s", auth->source->doing);
}

static int fill_decoded(struct properties *settings, const char *name,
			struct span encoded, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	const char *value;

	unescape_percent(&text, encoded);
	value = buffer_text(&text);
	TRY(buffer_check(&text, err));
	return setting_fill(settings, name, value, err);
}

static int check_type(struct rest_auth *auth, struct error *err)
{
	static const char *const known[] = {
		"none", "noop", "basic", "oauth2", "legacyoauth2", "sigv4"
	};
	const char *type = setting_get(&auth->settings, "auth.type");

	TRY(properties_get_flag(&auth->settings, "rest.sigv4-enabled",
				&auth->signs, err));
	auth->source = token_source_find(&auth->settings);
	if (!type)
		return 0;
	auth->signs |= !strcasecmp(type, "sigv4");
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (!strcasecmp(type, known[i]))
			return 0;
	if (auth->source || setting_get(&auth->settings, "token"))
		return 0;
	return error_set(err, -ENOTSUP,
			 "auth.type '%s' is not supported; get a token some "
			 "other way, and give token or " REST_TOKEN_COMMAND,
			 type);
}

static int start_signing(struct rest_auth *auth, struct error *err)
{
	struct properties *settings = &auth->settings;

	TRY(aws_account_init(&auth->account, settings, "rest", err));
	TRY(setting_fill(settings, SIGNING_NAME, "execute-api", err));
	TRY(setting_fill(settings, SIGNING_REGION,
			 setting_get(settings, "client.region"), err));
	TRY(setting_fill(settings, SIGNING_REGION,
			 setting_get(&auth->account.settings, S3_REGION), err));
	if (!aws_is_region(span_of(setting_get(settings, SIGNING_REGION))))
		return error_set(
			err, -EINVAL,
			"signing needs a region: give " SIGNING_REGION);
	return 0;
}

int rest_auth_init(struct rest_auth *auth, const struct properties *given,
		   const struct url *home, struct http_client *http,
		   struct error *err)
{
	SCOPED(lease_terms_release) struct lease_terms first = { 0 };
	struct properties *settings = &auth->settings;
	struct span user = home->user;

	*auth = (struct rest_auth){ .http = http, .home = *home };
	lease_init(&auth->token, renew_token, auth);
	TRY(properties_merge(settings, given, err));
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		TRY(setting_fill(settings, aliases[i].name,
				 setting_get(given, aliases[i].alias), err));
	TRY(fill_decoded(settings, USERNAME, span_split(&user, ':'), err));
	TRY(fill_decoded(settings, PASSWORD, user, err));
	TRY(check_type(auth, err));
	TRY(setting_fill(&first.values, "token", setting_get(given, "token"),
			 err));
	if (first.values.values.count)
		lease_put(&auth->token, &first);
	return auth->signs ? start_signing(auth, err) : 0;
}

void rest_auth_release(struct rest_auth *auth)
{
	aws_account_release(&auth->account);
	lease_release(&auth->token);
	properties_release(&auth->settings);
}
