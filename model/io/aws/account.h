/*
 * The user's own AWS settings and keys: from Iceberg's properties, and then
 * from where the AWS CLI would take them.
 */
#pragma once

#include "model/io/aws/keys.h"

#define S3_ENDPOINT "s3.endpoint"
#define S3_REGION "s3.region"
#define S3_PATH_STYLE "s3.path-style-access"

/* For a user who has none. */
#define AWS_WHERE_KEYS_ARE                                        \
	"the AWS_* variables or an AWS profile; on EC2, give -o " \
	"instance-credentials"

/* Not to be moved once it is set up. */
struct aws_account {
	/* As given, with s3.* and http.* filled in from the other places. */
	struct properties settings;
	const char *family;
	/* Under the names of keys.h; empty if the user has none. */
	struct lease keys;
};

/*
 * `family` is a constant: "s3", "glue" or "rest", whose properties name the
 * keys before those of "client" do. Keys are not looked for until they are
 * needed. Release the account also on failure.
 */
MUST_CHECK int aws_account_init(struct aws_account *account,
				const struct properties *given,
				const char *family, struct error *err);
void aws_account_release(struct aws_account *account);
