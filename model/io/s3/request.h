/* Sending S3 one request: where to, with whose keys, and how many times. */
#pragma once

#include "model/io/aws/account.h"
#include "model/io/http/client.h"
#include "model/io/s3/address.h"
#include "model/io/s3/s3.h"

/* What the user has set up. Safe from several threads. */
struct s3_client {
	struct aws_account account;
	struct s3_address address;
	bool anonymous;
	struct http_client *http;

	pthread_mutex_t lock;
	struct properties regions; /* by bucket, as servers have told us */
};

struct s3_storage {
	struct storage storage;
	struct s3_client *client;
	/* Both NULL in the storage that owns `client`. */
	struct storage *base;
	struct s3_vendor *vendor;
};

struct s3_request {
	const char *location;
	/* If set, a canonical query for the location's bucket. */
	const char *query;
	/* Optional: adds a range and a sink, anew for each attempt. */
	int (*prepare)(void *context, struct http_request *request,
		       struct error *err);
	void *context;
};

/* Succeeds for a status of 2xx, and for a range that cannot be satisfied. */
MUST_CHECK int s3_send(const struct s3_storage *s3,
		       const struct s3_request *request,
		       struct http_reply *reply, struct error *err);
