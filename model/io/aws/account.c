#include "model/io/aws/account.h"

#include <stdio.h>

#include "model/base/calendar.h"
#include "model/base/jscan.h"
#include "model/io/aws/command.h"
#include "model/io/aws/profile.h"
#include "model/io/http/setting.h"

#define USE_A_PROCESS                                                      \
	"which is not supported; name a profile whose credential_process " \
	"is 'aws configure export-credentials --profile NAME'"

/* Where else a setting may be given, in order. */
static const struct fallback {
	const char *name, *property, *variable, *in_profile;
} fallbacks[] = {
	{ S3_ENDPOINT, NULL, "AWS_ENDPOINT_URL_S3", NULL },
	{ S3_ENDPOINT, NULL, "AWS_ENDPOINT_URL", "s3.endpoint_url" },
	{ S3_ENDPOINT, NULL, NULL, "endpoint_url" },
	{ S3_REGION, "client.region", "AWS_REGION", NULL },
	{ S3_REGION, NULL, "AWS_DEFAULT_REGION", "region" },
	{ "http.ca-bundle", NULL, "AWS_CA_BUNDLE", "ca_bundle" },
	{ "http.proxy", "s3.proxy-uri", NULL, NULL },
	{ "http.connect-timeout", "s3.connect-timeout", NULL, NULL },
	{ "http.stall-timeout", "s3.request-timeout", NULL, NULL },
	{ "http.retries", "s3.retry.num-retries", NULL, NULL },
};

static const char *get_in(const struct aws_account *account, const char *family,
			  const char *name)
{
	char full[64];

	snprintf(full, sizeof(full), "%s.%s", family, name);
	return setting_get(&account->settings, full);
}

static const char *get(const struct aws_account *account, const char *name)
{
	const char *value = get_in(account, account->family, name);

	return value ? value : get_in(account, "client", name);
}

/* Keys come as a set, from one place. Gives 1 if this place has them. */
static int take_keys(struct lease_terms *out, const char *id,
		     const char *secret, const char *token, const char *place,
		     struct error *err)
{
	if (!id && !secret)
		return 0;
	if (!id || !secret)
		return error_set(err, -EACCES, "%s: the %s is missing", place,
				 id ? "secret access key" : "access key id");
	TRY(setting_fill(&out->values, S3_ACCESS_KEY_ID, id, err));
	TRY(setting_fill(&out->values, S3_SECRET_ACCESS_KEY, secret, err));
	TRY(setting_fill(&out->values, S3_SESSION_TOKEN, token, err));
	return 1;
}

static int keys_in_properties(const struct aws_account *account,
			      const char *family, struct lease_terms *out,
			      struct error *err)
{
	return take_keys(out, get_in(account, family, "access-key-id"),
			 get_in(account, family, "secret-access-key"),
			 get_in(account, family, "session-token"),
			 "the keys among the options", err);
}

static int keys_in_variables(struct lease_terms *out, struct error *err)
{
	return take_keys(out, setting_variable("AWS_ACCESS_KEY_ID"),
			 setting_variable("AWS_SECRET_ACCESS_KEY"),
			 setting_variable("AWS_SESSION_TOKEN"),
			 "the AWS_* variables", err);
}

static int keys_from_process(const char *command, struct lease_terms *out,
			     struct error *err)
{
	SCOPED(buffer_release) struct buffer output = { 0 };
	SCOPED(properties_release) struct properties said = { 0 };
	struct span json;
	int rc = command_run(command, &output, err);

	TRY(error_wrap(err, rc, "credential_process"));
	json = span_trim(buffer_span(&output));
	if (jscan_value(json.data, json.data + json.len))
		TRY(properties_merge_json(&said, json, err));
	if (!calendar_parse_instant(span_of(setting_get(&said, "Expiration")),
				    &out->expires_ms))
		out->expires_ms = 0;
	rc = take_keys(out, setting_get(&said, "AccessKeyId"),
		       setting_get(&said, "SecretAccessKey"),
		       setting_get(&said, "SessionToken"), "credential_process",
		       err);
	return rc ? rc :
		    error_set(err, -EACCES,
			      "credential_process: printed no JSON with "
			      "AccessKeyId and SecretAccessKey");
}

static int keys_in_profile(const char *name, struct lease_terms *out,
			   struct error *err)
{
	static const char *const lacking[] = { "role_arn", "sso_session",
					       "sso_start_url" };
	SCOPED(properties_release) struct properties profile = { 0 };
	const char *command;
	int rc;

	TRY(profile_load(&profile, name, err));
	command = setting_get(&profile, "credential_process");
	for (size_t i = 0; i < COUNT_OF(lacking); i++)
		if (setting_get(&profile, lacking[i]) && (i == 0 || !command))
			return error_set(
				err, -EACCES,
				"the AWS profile uses %s, " USE_A_PROCESS,
				lacking[i]);
	rc = take_keys(out, setting_get(&profile, "aws_access_key_id"),
		       setting_get(&profile, "aws_secret_access_key"),
		       setting_get(&profile, "aws_session_token"),
		       "the AWS profile", err);
	return rc || !command ? rc : keys_from_process(command, out, err);
}

/* Looks afresh each time, so that keys replaced in a file are picked up. */
static int find_keys(void *context, struct lease_terms *out, struct error *err)
{
	const struct aws_account *account = context;
	const char *profile = get(account, "profile-name");
	int rc;

	if (get(account, "role-arn"))
		return error_set(err, -EACCES,
				 "role-arn asks for a role, " USE_A_PROCESS);
	rc = keys_in_properties(account, account->family, out, err);
	if (!rc)
		rc = keys_in_properties(account, "client", out, err);
	if (!rc && !profile)
		rc = keys_in_variables(out, err);
	return rc ? rc : keys_in_profile(profile, out, err);
}

static int fill(struct properties *settings, const struct fallback *from,
		const struct properties *profile, struct error *err)
{
	const char *value = NULL;

	if (from->property)
		value = setting_get(settings, from->property);
	if (!value && from->variable)
		value = setting_variable(from->variable);
	if (!value && from->in_profile)
		value = setting_get(profile, from->in_profile);
	return setting_fill(settings, from->name, value, err);
}

int aws_account_init(struct aws_account *account,
		     const struct properties *given, const char *family,
		     struct error *err)
{
	SCOPED(properties_release) struct properties profile = { 0 };
	struct span style;

	*account = (struct aws_account){ .family = family };
	lease_init(&account->keys, find_keys, account);
	TRY(properties_merge(&account->settings, given, err));
	TRY(profile_load(&profile, get(account, "profile-name"), err));
	for (size_t i = 0; i < COUNT_OF(fallbacks); i++)
		TRY(fill(&account->settings, &fallbacks[i], &profile, err));
	style = span_of(setting_get(&profile, "s3.addressing_style"));
	if (span_is(style, "path") || span_is(style, "virtual"))
		TRY(setting_fill(&account->settings, S3_PATH_STYLE,
				 span_is(style, "path") ? "true" : "false",
				 err));
	return 0;
}

void aws_account_release(struct aws_account *account)
{
	lease_release(&account->keys);
	properties_release(&account->settings);
}
