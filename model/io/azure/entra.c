#include "model/io/azure/entra.h"

#include <unistd.h>

#include "model/base/cancel.h"
#include "model/io/command.h"
#include "model/io/http/setting.h"
#include "model/io/http/url.h"

struct login {
	const struct properties *settings;
	struct http_client *http;
	const char *scope;
	const char *tenant;
	const char *client;
};

static const char *get(const struct properties *settings, const char *name,
		       const char *variable)
{
	const char *value = setting_get(settings, name);

	return value ? value : setting_variable(variable);
}

/* `request` has the application's proof already. */
static int as_application(const struct login *login,
			  struct token_request *request,
			  struct lease_terms *out, struct error *err)
{
	const char *authority = setting_variable("AZURE_AUTHORITY_HOST");
	struct url server;
	int rc;

	if (!login->client || !url_is_name(span_of(login->tenant)))
		return error_set(
			err, -EACCES,
			"an application needs its ids: " ENTRA_TENANT_ID
			" and " ENTRA_CLIENT_ID ", or AZURE_TENANT_ID "
			"and AZURE_CLIENT_ID");
	rc = url_parse_endpoint(
		&server, authority ? authority : "login.microsoftonline.com",
		err);
	TRY(error_wrap(err, rc, "AZURE_AUTHORITY_HOST"));
	url_put_origin(&request->http.url, &server);
	buffer_printf(&request->http.url, "/%s/oauth2/v2.0/token",
		      login->tenant);
	token_add_field(request, "grant_type", SPAN("client_credentials"));
	token_add_field(request, "client_id", span_of(login->client));
	token_add_field(request, "scope", span_of(login->scope));
	TRY(token_fetch(login->http, request, out, err));
	return 1;
}

static int with_secret(const struct login *login, struct lease_terms *out,
		       struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	const char *secret = get(login->settings, ENTRA_CLIENT_SECRET,
				 "AZURE_CLIENT_SECRET");

	if (!secret)
		return 0;
	token_add_secret(&request, "client_secret", span_of(secret));
	return as_application(login, &request, out, err);
}

/* Kubernetes replaces the file's token from time to time. */
static int as_workload(const struct login *login, struct lease_terms *out,
		       struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	SCOPED(buffer_release) struct buffer token = { 0 };
	const char *file = setting_variable("AZURE_FEDERATED_TOKEN_FILE");

	if (!file)
		return 0;
	TRY(token_read_file(file, &token, err));
	token_add_field(
		&request, "client_assertion_type",
		SPAN("urn:ietf:params:oauth:client-assertion-type:jwt-bearer"));
	token_add_secret(&request, "client_assertion",
			 span_trim(buffer_span(&token)));
	return as_application(login, &request, out, err);
}

static int as_instance(const struct login *login, struct lease_terms *out,
		       struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };
	const char *host =
		setting_variable("AZURE_POD_IDENTITY_AUTHORITY_HOST");
	struct span resource = span_of(login->scope);
	struct buffer *url = &request.http.url;
	bool allowed = false;
	int rc;

	TRY(properties_get_flag(login->settings, INSTANCE_CREDENTIALS, &allowed,
				err));
	if (!allowed)
		return 0;
	if (span_ends(resource, SPAN("/.default")))
		resource.len -= strlen("/.default");
	buffer_puts(url, host ? host : "http://169.254.169.254");
	buffer_puts(url, "/metadata/identity/oauth2/token");
	url_put_field(url, "api-version", SPAN("2018-02-01"));
	url_put_field(url, "resource", resource);
	url_put_field(url, "client_id", span_of(login->client));
	request.http.direct = true;
	TRY(http_add_header(&request.http, "Metadata", SPAN("true"), err));
	rc = token_fetch(login->http, &request, out, err);
	TRY(error_wrap(err, rc, "the machine's metadata service"));
	return 1;
}

/* The program takes a second to say that it has never been used. */
static int has_used_az(struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	const char *folder = setting_variable("AZURE_CONFIG_DIR");

	setting_put_path(&path, folder ? folder : "~/.azure");
	buffer_puts(&path, "/azureProfile.json");
	TRY(buffer_check(&path, err));
	return access(buffer_text(&path), F_OK) == 0;
}

static int from_az(const struct login *login, struct lease_terms *out,
		   struct error *err)
{
	SCOPED(buffer_release) struct buffer command = { 0 };
	SCOPED(buffer_release) struct buffer output = { 0 };
	const char *tenant = setting_get(login->settings, ENTRA_TENANT_ID);
	int64_t asked_ms = clock_wall_ms();
	int rc = has_used_az(err);

	if (rc <= 0)
		return rc;
	/* Both go through a shell. */
	if (!url_is_made_of(span_of(login->scope), "-._:/ ") ||
	    !url_is_made_of(span_of(tenant), "-._"))
		return error_set(err, -EINVAL,
				 "the scope or the tenant has characters that "
				 "none can have");
	buffer_printf(&command,
		      "az account get-access-token --output json --scope %s",
		      login->scope);
	if (tenant)
		buffer_printf(&command, " --tenant %s", tenant);
	TRY(buffer_check(&command, err));
	rc = command_run(buffer_text(&command), &output, err);
	if (rc == 0)
		rc = token_parse(out, buffer_span(&output), asked_ms, err);
	if (rc == -EACCES)
		error_format(err,
			     "%s; 'az login' renews a login that has lapsed",
			     err->message);
	TRY(error_wrap(err, rc, "az account get-access-token"));
	return 1;
}

int entra_login(const struct properties *settings, struct http_client *http,
		const char *scope, struct lease_terms *out, struct error *err)
{
	const struct login login = {
		.settings = settings,
		.http = http,
		.scope = scope,
		.tenant = get(settings, ENTRA_TENANT_ID, "AZURE_TENANT_ID"),
		.client = get(settings, ENTRA_CLIENT_ID, "AZURE_CLIENT_ID"),
	};
	int rc = with_secret(&login, out, err);

	if (!rc)
		rc = as_workload(&login, out, err);
	if (!rc)
		rc = as_instance(&login, out, err);
	if (!rc)
		rc = from_az(&login, out, err);
	return error_wrap(err, rc, "logging in to Entra");
}
