/* AWS's shared files, ~/.aws/config and ~/.aws/credentials. */
#pragma once

#include "model/base/properties.h"

/*
 * Fills `out` from the profile called `name`; if that is NULL, from the one
 * that AWS_PROFILE names, or else the default, which need not exist. Nested
 * settings have dotted names, as in "s3.endpoint_url".
 */
MUST_CHECK int profile_load(struct properties *out, const char *name,
			    struct error *err);

/*
 * Takes the section "[kind name]" of a file's text; `kind` may be empty. Gives
 * 1 if it is there, and otherwise 0.
 */
MUST_CHECK int profile_parse(struct properties *out, struct span text,
			     const char *kind, const char *name,
			     struct error *err);
