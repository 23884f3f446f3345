/* Looking for the user's keys wherever botocore does, and in its order. */
#pragma once

#include "model/io/aws/profile.h"
#include "model/io/aws/sts.h"

struct aws_chain {
	const struct properties *settings;
	const struct profile *profile;
	/* The profile was asked for by an option, so it beats the variables. */
	bool is_named;
	struct sts sts;
};

/* Gives 1, or 0 if there are none. Everything is read afresh. */
MUST_CHECK int aws_chain_find(const struct aws_chain *chain,
			      struct lease_terms *out, struct error *err);
