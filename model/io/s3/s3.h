/* S3 and stores that speak its protocol. */
#pragma once

#include "model/io/environment.h"

/*
 * Settings come from `properties`, then the AWS_* variables, then the profile.
 * Sends no request.
 */
MUST_CHECK int s3_storage_new(struct storage **out,
			      const struct properties *properties,
			      struct error *err);
