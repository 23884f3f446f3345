#include "model/io/azure/account.h"

#include <stdio.h>
#include <strings.h>

#include "model/io/azure/entra.h"
#include "model/io/http/setting.h"
#include "model/io/http/url.h"

#define NAME_MAX_BYTES 512

/*
 * A table can name any host, and a token from Entra opens every account. So
 * only these are reached without the user's word.
 */
static const char *const public_domains[] = {
	"core.windows.net",
	"core.chinacloudapi.cn",
	"core.usgovcloudapi.net",
	"fabric.microsoft.com",
};

static const struct {
	const char *name, *variable;
} variables[] = {
	{ AZURE_CONNECTION_STRING, "AZURE_STORAGE_CONNECTION_STRING" },
	{ AZURE_ACCOUNT_KEY, "AZURE_STORAGE_ACCOUNT_KEY" },
	{ AZURE_ACCOUNT_KEY, "AZURE_STORAGE_KEY" },
	{ AZURE_SAS_TOKEN, "AZURE_STORAGE_SAS_TOKEN" },
	{ AZURE_ACCOUNT_NAME, "AZURE_STORAGE_ACCOUNT_NAME" },
	{ AZURE_ACCOUNT_NAME, "AZURE_STORAGE_ACCOUNT" },
};

bool azure_bucket_parse(struct azure_bucket *out, struct span authority)
{
	struct span host = authority;

	*out = (struct azure_bucket){ .container = span_split(&host, '@') };
	if (!url_is_name(out->container))
		return false;
	if (out->container.len == authority.len)
		return true;
	out->account = span_split(&host, '.');
	if (!span_skip(&host, SPAN("dfs.")))
		span_skip(&host, SPAN("blob."));
	out->domain = host;
	return url_is_name(out->account) && url_is_made_of(host, "-._");
}

/* One of a connection string's NAME=VALUE; empty if it has none. */
static struct span field_of(struct span text, const char *name)
{
	while (text.len) {
		struct span value = span_trim(span_split(&text, ';'));
		struct span key = span_split(&value, '=');

		if (key.len == strlen(name) &&
		    !strncasecmp(key.data, name, key.len))
			return value;
	}
	return (struct span){ 0 };
}

struct span azure_stated_account(const struct properties *settings)
{
	struct span name = span_of(setting_get(settings, AZURE_ACCOUNT_NAME));
	const char *connection = setting_get(settings, AZURE_CONNECTION_STRING);

	return name.len ? name : field_of(span_of(connection), "AccountName");
}

/*
 * NAME.HOST or NAME.ACCOUNT, or else NAME alone, unless the settings say that
 * they are for another account.
 */
static struct span get(const struct properties *settings, const char *name,
		       const struct azure_bucket *bucket)
{
	struct span domain = bucket->domain.len ? bucket->domain :
						  span_of(public_domains[0]);
	struct span stated = azure_stated_account(settings);
	const char *const services[] = { ".dfs.", ".blob.", "" };

	for (size_t i = 0; i < COUNT_OF(services); i++) {
		char full[NAME_MAX_BYTES];

		snprintf(full, sizeof(full), "%s.%.*s%s%.*s", name,
			 SPAN_ARG(bucket->account), services[i],
			 SPAN_ARG(*services[i] ? domain : SPAN("")));
		if (setting_get(settings, full))
			return span_trim(span_of(setting_get(settings, full)));
	}
	if (stated.len && !span_equal(stated, bucket->account))
		return (struct span){ 0 };
	return span_trim(span_of(setting_get(settings, name)));
}

static struct span get_connection(const struct properties *settings,
				  const struct azure_bucket *bucket)
{
	struct span text = get(settings, AZURE_CONNECTION_STRING, bucket);
	struct span stated = field_of(text, "AccountName");

	return !stated.len || span_equal(stated, bucket->account) ?
		       text :
		       (struct span){ 0 };
}

struct azure_keys azure_find_keys(const struct properties *settings,
				  const struct azure_bucket *bucket)
{
	struct span connection = get_connection(settings, bucket);
	struct azure_keys keys = { .sas = get(settings, AZURE_SAS_TOKEN,
					      bucket) };

	if (!keys.sas.len)
		keys.sas = field_of(connection, "SharedAccessSignature");
	if (keys.sas.len)
		return keys;
	keys.shared_key = get(settings, AZURE_ACCOUNT_KEY, bucket);
	if (!keys.shared_key.len)
		keys.shared_key = field_of(connection, "AccountKey");
	if (!keys.shared_key.len)
		keys.token =
			span_trim(span_of(setting_get(settings, AZURE_TOKEN)));
	return keys;
}

/* As in Arrow: a domain that starts with a dot, or a host for all accounts. */
static void put_authority(struct buffer *out, struct span scheme,
			  struct span authority, struct span account)
{
	buffer_put(out, scheme.len ? scheme : SPAN("https"));
	if (span_starts(authority, SPAN(".")))
		buffer_printf(out, "://%.*s%.*s", SPAN_ARG(account),
			      SPAN_ARG(authority));
	else
		buffer_printf(out, "://%.*s/%.*s", SPAN_ARG(authority),
			      SPAN_ARG(account));
}

bool azure_put_stated_url(struct buffer *out, const struct properties *settings,
			  const struct azure_bucket *bucket)
{
	struct span host = get(settings, AZURE_ACCOUNT_HOST, bucket);
	struct span authority = span_of(setting_get(settings, AZURE_AUTHORITY));
	struct span connection = get_connection(settings, bucket);
	struct span endpoint = field_of(connection, "BlobEndpoint");
	struct span domain = field_of(connection, "EndpointSuffix");

	if (url_origin(connection).len) /* Java takes a bare URL for one */
		endpoint = connection;
	if (host.len)
		buffer_put(out, host);
	else if (authority.len)
		put_authority(out, span_of(setting_get(settings, AZURE_SCHEME)),
			      authority, bucket->account);
	else if (endpoint.len)
		buffer_put(out, endpoint);
	else if (domain.len)
		buffer_printf(out, "https://%.*s.blob.%.*s",
			      SPAN_ARG(bucket->account), SPAN_ARG(domain));
	return host.len || authority.len || endpoint.len || domain.len;
}

bool azure_put_public_url(struct buffer *out, const struct azure_bucket *bucket)
{
	for (size_t i = 0; i < COUNT_OF(public_domains); i++) {
		if (bucket->domain.len &&
		    !span_is(bucket->domain, public_domains[i]))
			continue;
		buffer_printf(out, "https://%.*s.blob.%s",
			      SPAN_ARG(bucket->account), public_domains[i]);
		return true;
	}
	return false;
}

bool azure_has_any_keys(const struct properties *settings)
{
	for (size_t i = 0; i < settings->values.count; i++) {
		struct span name = span_of(properties_name(settings, i));
		struct span value = span_of(settings->values.items[i]);

		if (span_starts(name, SPAN(AZURE_CONNECTION_STRING)) &&
		    (field_of(value, "AccountKey").len ||
		     field_of(value, "SharedAccessSignature").len))
			return true;
		if (value.len && (span_starts(name, SPAN(AZURE_SAS_TOKEN)) ||
				  span_starts(name, SPAN(AZURE_ACCOUNT_KEY)) ||
				  span_is(name, AZURE_TOKEN)))
			return true;
	}
	return false;
}

int azure_fill_settings(struct properties *settings, struct error *err)
{
	TRY(setting_fill(
		settings, AZURE_ACCOUNT_NAME,
		setting_get(settings, "adls.auth.shared-key.account.name"),
		err));
	TRY(setting_fill(
		settings, AZURE_ACCOUNT_KEY,
		setting_get(settings, "adls.auth.shared-key.account.key"),
		err));
	/* Keys come from one place, along with the account that they open. */
	if (azure_has_any_keys(settings) ||
	    setting_get(settings, ENTRA_CLIENT_SECRET))
		return 0;
	for (size_t i = 0; i < COUNT_OF(variables); i++)
		TRY(setting_fill(settings, variables[i].name,
				 setting_variable(variables[i].variable), err));
	return 0;
}
