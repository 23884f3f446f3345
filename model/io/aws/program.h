/* The keys that a program prints for a profile. Both give 1. */
#pragma once

#include "model/io/aws/keys.h"
#include "model/io/aws/profile.h"

/* Runs its credential_process, or gives 0 if it has none. */
MUST_CHECK int aws_process_keys(const struct profile *profile,
				struct lease_terms *out, struct error *err);

/*
 * Runs the AWS CLI, which keeps and renews the tokens of logins. `log_in` is
 * what follows "aws" in the command that mends a lapsed one.
 */
MUST_CHECK int aws_cli_keys(const struct profile *profile, const char *log_in,
			    struct lease_terms *out, struct error *err);
