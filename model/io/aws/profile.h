/* AWS's shared files, ~/.aws/config and ~/.aws/credentials. */
#pragma once

#include "model/base/properties.h"

/* Starts zeroed. Nested settings have dotted names: "s3.endpoint_url". */
struct profile {
	const char *name; /* borrowed */
	bool exists;	  /* the default always does */
	/* Apart, since the keys of one file never join those of the other. */
	struct properties in_config, in_credentials;
};

/* Without a name, it is the one that AWS_PROFILE names, or else the default. */
MUST_CHECK int profile_load(struct profile *out, const char *name,
			    struct error *err);
MUST_CHECK int profile_check_exists(const struct profile *profile,
				    struct error *err);

/* From either file. NULL for what is unset or empty. */
const char *profile_get(const struct profile *profile, const char *name);

/* The same, unless an environment variable has it. */
const char *profile_get_after(const struct profile *profile,
			      const char *variable, const char *name);

void profile_release(struct profile *profile);

/*
 * Takes the section "[kind name]" of a file's text; `kind` may be empty. Gives
 * 1 if it is there, and otherwise 0.
 */
MUST_CHECK int profile_parse(struct properties *out, struct span text,
			     const char *kind, const char *name,
			     struct error *err);
