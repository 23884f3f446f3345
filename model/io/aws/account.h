/*
 * The user's own AWS settings and keys: from Iceberg's properties, then the
 * AWS_* variables, then a profile. No instance metadata service is ever asked.
 */
#pragma once

#include "model/io/http/lease.h"

#define S3_ACCESS_KEY_ID "s3.access-key-id"
#define S3_SECRET_ACCESS_KEY "s3.secret-access-key"
#define S3_SESSION_TOKEN "s3.session-token"
#define S3_ENDPOINT "s3.endpoint"
#define S3_REGION "s3.region"
#define S3_PATH_STYLE "s3.path-style-access"

/* Not to be moved once it is set up. */
struct aws_account {
	/* As given, with s3.* and http.* filled in from the other places. */
	struct properties settings;
	const char *family;
	/* Under the three names above; empty if the user has none. */
	struct lease keys;
};

/*
 * `family` is a constant: "s3" or "rest", whose properties name the keys before
 * those of "client" do. Keys are not looked for until they are needed. Release
 * the account also on failure.
 */
MUST_CHECK int aws_account_init(struct aws_account *account,
				const struct properties *given,
				const char *family, struct error *err);
void aws_account_release(struct aws_account *account);
