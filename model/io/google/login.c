#include "model/io/google/login.h"

#include "model/base/cancel.h"
#include "model/base/jscan.h"
#include "model/base/jwrite.h"
#include "model/io/google/jwt.h"
#include "model/io/http/json.h"
#include "model/io/http/setting.h"

#define TOKEN_URI "https://oauth2.googleapis.com/token"
#define LOG_IN_AGAIN "run 'gcloud auth application-default login'"
#define DEFAULT_FILE "application_default_credentials.json"

static void add_member(struct token_request *request,
		       const struct properties *file, const char *name)
{
	token_add_secret(request, name, span_of(setting_get(file, name)));
}

static int as_user(const struct properties *file, struct http_client *http,
		   struct lease_terms *out, struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	int rc;

	buffer_puts(&request.http.url, setting_get(file, "token_uri"));
	token_add_field(&request, "grant_type", SPAN("refresh_token"));
	add_member(&request, file, "client_id");
	add_member(&request, file, "client_secret");
	add_member(&request, file, "refresh_token");
	rc = token_fetch(http, &request, out, err);
	return rc == -EACCES ?
		       error_set(err, rc, "%s; " LOG_IN_AGAIN, err->message) :
		       rc;
}

static int as_service(const struct properties *file, struct http_client *http,
		      const char *scopes, struct lease_terms *out,
		      struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	SCOPED(buffer_release) struct buffer assertion = { 0 };

	TRY(google_put_jwt(&assertion, file, scopes, clock_wall_ms(), err));
	buffer_puts(&request.http.url, setting_get(file, "token_uri"));
	token_add_field(&request, "grant_type",
			SPAN("urn:ietf:params:oauth:grant-type:jwt-bearer"));
	token_add_secret(&request, "assertion", buffer_span(&assertion));
	return token_fetch(http, &request, out, err);
}

/* With credentials that stand on no others. */
static int log_in(struct span json, struct http_client *http,
		  const char *scopes, struct lease_terms *out,
		  struct error *err)
{
	SCOPED(properties_release) struct properties file = { 0 };
	struct span type;

	TRY(properties_merge_json(&file, json, err));
	TRY(setting_fill(&file, "token_uri", TOKEN_URI, err));
	type = span_of(setting_get(&file, "type"));
	if (span_is(type, "authorized_user"))
		return as_user(&file, http, out, err);
	if (span_is(type, "service_account"))
		return as_service(&file, http, scopes, out, err);
	return error_set(err, -EACCES,
			 "credentials of the type '%.*s' are not supported; "
			 "give what 'gcloud auth print-access-token' prints as "
			 "the token",
			 SPAN_ARG(type));
}

static void put_delegation(struct buffer *out, struct span json,
			   struct span scopes)
{
	struct jwrite w = { .out = out, .compact = true };

	jwrite_open(&w, NULL, '{');
	jwrite_copy(&w, "delegates", jscan_get(json, "delegates"));
	jwrite_open(&w, "scope", '[');
	while (scopes.len)
		jwrite_text(&w, NULL, span_split(&scopes, ' '));
	jwrite_close(&w, ']');
	jwrite_close(&w, '}');
}

static int impersonate(struct span json, struct http_client *http,
		       const char *scopes, struct lease_terms *out,
		       struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	SCOPED(lease_terms_release) struct lease_terms own = { 0 };

	TRY(log_in(jscan_get(json, "source_credentials"), http,
		   GOOGLE_SCOPE_ALL, &own, err));
	jscan_put_text(&request.http.url,
		       jscan_get(json, "service_account_impersonation_url"));
	TRY(http_add_bearer(&request.http,
			    span_of(setting_get(&own.values, TOKEN_SETTING)),
			    err));
	TRY(http_add_header(&request.http, "Content-Type",
			    SPAN("application/json"), err));
	put_delegation(&request.body, json, span_of(scopes));
	return token_fetch(http, &request, out, err);
}

static int log_in_with(struct span text, struct http_client *http,
		       const char *scopes, struct lease_terms *out,
		       struct error *err)
{
	struct span json;

	if (http_json_object(&json, text, err) < 0)
		return error_set(err, -EACCES, "not a JSON object");
	return span_is(jscan_get(json, "type"),
		       "\"impersonated_service_account\"") ?
		       impersonate(json, http, scopes, out, err) :
		       log_in(json, http, scopes, out, err);
}

static int as_instance(const struct properties *settings,
		       struct http_client *http, struct lease_terms *out,
		       struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	const char *host = setting_variable("GCE_METADATA_HOST");
	bool allowed = false;
	int rc;

	TRY(properties_get_flag(settings, INSTANCE_CREDENTIALS, &allowed, err));
	if (!allowed)
		return 0;
	buffer_printf(&request.http.url,
		      "http://%s/computeMetadata/v1/instance/service-accounts/"
		      "default/token",
		      host ? host : "metadata.google.internal");
	request.http.direct = true;
	TRY(http_add_header(&request.http, "Metadata-Flavor", SPAN("Google"),
			    err));
	rc = token_fetch(http, &request, out, err);
	TRY(error_wrap(err, rc, "Google's metadata service"));
	return 1;
}

/* Gives whether the user named the file, which must then exist. */
static bool put_path(struct buffer *out, const struct properties *settings)
{
	const char *named = setting_get(settings, GOOGLE_CREDENTIALS_PATH);
	const char *folder = setting_variable("CLOUDSDK_CONFIG");

	if (!named)
		named = setting_variable("GOOGLE_APPLICATION_CREDENTIALS");
	if (!folder)
		folder = "~/.config/gcloud";
	setting_put_path(out, named ? named : folder);
	buffer_puts(out, named ? "" : "/" DEFAULT_FILE);
	return named;
}

int google_login(const struct properties *settings, struct http_client *http,
		 const char *scopes, struct lease_terms *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	SCOPED(buffer_release) struct buffer text = { 0 };
	bool named = put_path(&path, settings);
	int rc;

	TRY(buffer_check(&path, err));
	/* A key pasted in place of its path must not reach a message. */
	if (strchr(buffer_text(&path), '{'))
		return error_set(err, -EACCES,
				 "Google's credentials are named by the path "
				 "of their file, and not by its text");
	rc = setting_read_file(path.data, &text, err);
	if (rc < 0 || (rc == 0 && !named))
		return rc ? rc : as_instance(settings, http, out, err);
	rc = rc ? log_in_with(buffer_span(&text), http, scopes, out, err) :
		  error_set(err, -EACCES, "there is no such file");
	TRY(error_wrap(err, rc, "Google's login in %s", path.data));
	return 1;
}
