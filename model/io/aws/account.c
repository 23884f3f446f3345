#include "model/io/aws/account.h"

#include <stdio.h>

#include "model/base/cancel.h"
#include "model/io/aws/chain.h"
#include "model/io/aws/endpoint.h"
#include "model/io/http/setting.h"

/* Where else a setting may be given, in order. */
static const struct fallback {
	const char *name, *property, *variable, *in_profile;
} fallbacks[] = {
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

static int keys_in_properties(const struct aws_account *account,
			      const char *family, struct lease_terms *out,
			      struct error *err)
{
	const struct aws_keys keys = {
		get_in(account, family, "access-key-id"),
		get_in(account, family, "secret-access-key"),
		get_in(account, family, "session-token"),
	};

	return aws_keys_take(out, keys, "the keys among the options", err);
}

static int find_own_keys(const struct aws_account *account,
			 const struct aws_chain *chain, struct lease_terms *out,
			 struct error *err)
{
	int rc = keys_in_properties(account, account->family, out, err);

	if (!rc)
		rc = keys_in_properties(account, "client", out, err);
	return rc ? rc : aws_chain_find(chain, out, err);
}

/* STS is asked in the region of the service that the keys are for. */
static const char *find_region(const struct aws_account *account)
{
	const char *region = get_in(account, account->family, "signing-region");

	if (!region)
		region = get(account, "region");
	if (!region)
		region = setting_get(&account->settings, S3_REGION);
	return region ? region : "us-east-1";
}

static int find_keys(const struct aws_account *account, struct lease_terms *out,
		     struct error *err)
{
	SCOPED(lease_terms_release) struct lease_terms own = { 0 };
	SCOPED(profile_release) struct profile profile = { 0 };
	const char *name = get(account, "profile-name");
	const struct aws_role role = { get(account, "role-arn"),
				       get(account, "role-session-name") };
	struct aws_chain chain = { &account->settings, &profile, name != NULL };
	int rc;

	TRY(profile_load(&profile, name, err));
	chain.sts = (struct sts){ &account->settings,
				  aws_endpoint_find(&profile, "sts"),
				  find_region(account) };
	if (!role.arn)
		return find_own_keys(account, &chain, out, err);
	rc = find_own_keys(account, &chain, &own, err);
	if (rc > 0)
		return sts_assume(&chain.sts, &role, &own.values, out, err);
	return rc ? rc :
		    error_set(err, -EACCES,
			      "role-arn needs keys to ask for the role with, "
			      "and none were found in " AWS_WHERE_KEYS_ARE);
}

/* A login that is damaged or wrongly set up says nothing about the table. */
static int renew(void *context, struct lease_terms *out, struct error *err)
{
	int rc = find_keys(context, out, err);

	return rc >= 0 || rc == -EIO || rc == -ENOMEM || cancel_is_cause(rc) ?
		       rc :
		       -EACCES;
}

static int fill(struct properties *settings, const struct fallback *from,
		const struct profile *profile, struct error *err)
{
	const char *value = NULL;

	if (from->property)
		value = setting_get(settings, from->property);
	if (!value && from->variable)
		value = setting_variable(from->variable);
	if (!value && from->in_profile)
		value = profile_get(profile, from->in_profile);
	return setting_fill(settings, from->name, value, err);
}

int aws_account_init(struct aws_account *account,
		     const struct properties *given, const char *family,
		     struct error *err)
{
	SCOPED(profile_release) struct profile profile = { 0 };
	struct span style;

	*account = (struct aws_account){ .family = family };
	lease_init(&account->keys, renew, account);
	TRY(properties_merge(&account->settings, given, err));
	TRY(profile_load(&profile, get(account, "profile-name"), err));
	/* A stale AWS_PROFILE does no harm until its keys are needed. */
	if (get(account, "profile-name"))
		TRY(profile_check_exists(&profile, err));
	TRY(setting_fill(&account->settings, S3_ENDPOINT,
			 aws_endpoint_find(&profile, "s3"), err));
	for (size_t i = 0; i < COUNT_OF(fallbacks); i++)
		TRY(fill(&account->settings, &fallbacks[i], &profile, err));
	style = span_of(profile_get(&profile, "s3.addressing_style"));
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
