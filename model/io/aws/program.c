#include "model/io/aws/program.h"

#include "model/io/command.h"

#define EXPORT "aws configure export-credentials"

static int run(const char *command, struct lease_terms *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer output = { 0 };

	TRY(command_run(command, &output, err));
	return aws_keys_parse(out, buffer_span(&output), err);
}

int aws_process_keys(const struct profile *profile, struct lease_terms *out,
		     struct error *err)
{
	const char *command = profile_get(profile, "credential_process");
	int rc = command ? run(command, out, err) : 0;

	return error_wrap(err, rc, "credential_process");
}

/* The shell's status for a missing program, or version 1's usage. */
static bool lacks_export(const struct error *err)
{
	return strstr(err->message, "status 127") ||
	       strstr(err->message, ": usage: ");
}

int aws_cli_keys(const struct profile *profile, const char *log_in,
		 struct lease_terms *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer command = { 0 };
	int rc;

	buffer_puts(&command, EXPORT " --profile ");
	command_put_word(&command, profile->name);
	TRY(buffer_check(&command, err));
	rc = run(buffer_text(&command), out, err);
	if (rc == -EACCES && lacks_export(err))
		return error_set(err, rc,
				 "its login needs version 2 of the AWS CLI, "
				 "and PATH leads to no such 'aws'; install it");
	if (rc == -EACCES)
		error_format(err,
			     "%s; if the login has lapsed, run 'aws %s "
			     "--profile %s'",
			     err->message, log_in, profile->name);
	return error_wrap(err, rc, EXPORT);
}
