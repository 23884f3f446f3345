#include "model/io/aws/chain.h"

#include <strings.h>

#include "model/io/aws/machine.h"
#include "model/io/aws/program.h"
#include "model/io/http/setting.h"
#include "model/io/http/token.h"

#define ROLES_MAX 16 /* in a row, each assumed with the keys of the next */
#define TOKEN_FILE "web_identity_token_file"

/* A profile that is being asked for keys: the user's, or a role's source. */
struct link {
	const struct aws_chain *chain;
	const struct profile *profile;
	const struct link *asker; /* whose source it is; NULL for the user's */
};

/* Each way to get keys gives 1, or 0 if it is not set up. */
static int from_profile(const struct link *link, struct lease_terms *out,
			struct error *err);

static int from_variables(struct lease_terms *out, struct error *err)
{
	struct aws_keys keys = { setting_variable("AWS_ACCESS_KEY_ID"),
				 setting_variable("AWS_SECRET_ACCESS_KEY"),
				 setting_variable("AWS_SESSION_TOKEN") };

	if (!keys.token)
		keys.token = setting_variable("AWS_SECURITY_TOKEN");
	return aws_keys_take(out, keys, "the AWS_* variables", err);
}

static int from_section(const struct properties *section, const char *file,
			struct lease_terms *out, struct error *err)
{
	struct aws_keys keys = { setting_get(section, "aws_access_key_id"),
				 setting_get(section, "aws_secret_access_key"),
				 setting_get(section, "aws_session_token") };

	if (!keys.token)
		keys.token = setting_get(section, "aws_security_token");
	return aws_keys_take(out, keys, file, err);
}

static int from_source_profile(const struct link *link, const char *name,
			       struct lease_terms *out, struct error *err)
{
	SCOPED(profile_release) struct profile source = { 0 };

	TRY(profile_load(&source, name, err));
	TRY(profile_check_exists(&source, err));
	return from_profile(&(struct link){ link->chain, &source, link }, out,
			    err);
}

static int from_credential_source(const struct aws_chain *chain,
				  const char *name, struct lease_terms *out,
				  struct error *err)
{
	if (!strcasecmp(name, "Environment"))
		return from_variables(out, err);
	if (!strcasecmp(name, "EcsContainer"))
		return aws_container_keys(chain->settings, out, err);
	if (!strcasecmp(name, "Ec2InstanceMetadata"))
		return aws_instance_keys(chain->settings, chain->profile, out,
					 err);
	return error_set(err, -EACCES,
			 "credential_source is Environment, EcsContainer or "
			 "Ec2InstanceMetadata, and not '%s'",
			 name);
}

static int find_source_keys(const struct link *link, struct lease_terms *out,
			    struct error *err)
{
	const char *name = profile_get(link->profile, "source_profile");
	const char *place = profile_get(link->profile, "credential_source");
	int rc;

	if (!name == !place)
		return error_set(err, -EACCES,
				 "role_arn needs either source_profile or "
				 "credential_source");
	rc = name ? from_source_profile(link, name, out, err) :
		    from_credential_source(link->chain, place, out, err);
	return rc ? rc :
		    error_set(err, -EACCES,
			      "its source '%s' has no keys to ask for the "
			      "role with",
			      name ? name : place);
}

static int check_path(const struct link *link, struct error *err)
{
	size_t roles = 1;

	for (const struct link *l = link->asker; l; l = l->asker, roles++)
		if (!strcmp(l->profile->name, link->profile->name))
			return error_set(err, -EACCES,
					 "source_profile leads in a circle");
	return roles > ROLES_MAX ?
		       error_limit(err, "the number of roles", ROLES_MAX) :
		       0;
}

static int as_role(const struct link *link, struct lease_terms *out,
		   struct error *err)
{
	SCOPED(lease_terms_release) struct lease_terms own = { 0 };
	const struct profile *profile = link->profile;
	const struct aws_role role = {
		.arn = profile_get(profile, "role_arn"),
		.session_name = profile_get(profile, "role_session_name"),
		.external_id = profile_get(profile, "external_id"),
		.duration_s = profile_get(profile, "duration_seconds"),
	};

	/* A source's own keys beat its role, so a profile can be its source. */
	if (!role.arn || profile_get(profile, TOKEN_FILE) ||
	    (link->asker && profile_get(profile, "aws_access_key_id")))
		return 0;
	/* The CLI asks for the code, and keeps the keys for the next time. */
	if (profile_get(profile, "mfa_serial"))
		return aws_cli_keys(profile, "sts get-caller-identity", out,
				    err);
	TRY(check_path(link, err));
	TRY(find_source_keys(link, &own, err));
	return sts_assume(&link->chain->sts, &role, &own.values, out, err);
}

/* EKS's variables stand in for these settings of the user's own profile. */
static const char *get_for_web(const struct link *link, const char *variable,
			       const char *name)
{
	return link->asker || link->chain->is_named ?
		       profile_get(link->profile, name) :
		       profile_get_after(link->profile, variable, name);
}

static int with_web_identity(const struct link *link, struct lease_terms *out,
			     struct error *err)
{
	const char *file =
		get_for_web(link, "AWS_WEB_IDENTITY_TOKEN_FILE", TOKEN_FILE);
	const struct aws_role role = {
		.arn = get_for_web(link, "AWS_ROLE_ARN", "role_arn"),
		.session_name = get_for_web(link, "AWS_ROLE_SESSION_NAME",
					    "role_session_name"),
	};

	if (!file)
		return 0;
	if (!role.arn)
		return error_set(err, -EACCES,
				 "a web identity needs a role: set role_arn or "
				 "AWS_ROLE_ARN");
	return sts_assume_with_token(&link->chain->sts, &role, file, out, err);
}

static int with_sso(const struct profile *profile, struct lease_terms *out,
		    struct error *err)
{
	int rc;

	if (!profile_get(profile, "sso_account_id") &&
	    !profile_get(profile, "sso_role_name"))
		return 0;
	rc = aws_cli_keys(profile, "sso login", out, err);
	/* Helpers for SSO add themselves to such a profile, and need no CLI. */
	if (rc == -EACCES && profile_get(profile, "credential_process"))
		return aws_process_keys(profile, out, err);
	return rc;
}

static int from_profile(const struct link *link, struct lease_terms *out,
			struct error *err)
{
	const struct profile *profile = link->profile;
	int rc = as_role(link, out, err);

	if (!rc)
		rc = with_web_identity(link, out, err);
	if (!rc)
		rc = with_sso(profile, out, err);
	if (!rc)
		rc = from_section(&profile->in_credentials,
				  "the credentials file", out, err);
	if (!rc && profile_get(profile, "login_session"))
		rc = aws_cli_keys(profile, "login", out, err);
	if (!rc)
		rc = aws_process_keys(profile, out, err);
	if (!rc)
		rc = from_section(&profile->in_config, "the config file", out,
				  err);
	/* A pod has its variables, and mostly no profile to speak of. */
	if (!profile->in_config.values.count &&
	    !profile->in_credentials.values.count)
		return rc;
	return error_wrap(err, rc, "the AWS profile '%s'", profile->name);
}

int aws_chain_find(const struct aws_chain *chain, struct lease_terms *out,
		   struct error *err)
{
	bool may_ask = false;
	int rc;

	TRY(profile_check_exists(chain->profile, err));
	TRY(properties_get_flag(chain->settings, INSTANCE_CREDENTIALS, &may_ask,
				err));
	rc = chain->is_named ? 0 : from_variables(out, err);
	if (!rc)
		rc = from_profile(&(struct link){ chain, chain->profile }, out,
				  err);
	if (!rc)
		rc = aws_container_keys(chain->settings, out, err);
	if (!rc && may_ask)
		rc = aws_instance_keys(chain->settings, chain->profile, out,
				       err);
	return rc;
}
