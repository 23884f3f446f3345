/* Sending a store one request: with whose keys, and how many times. */
#pragma once

#include "model/io/remote/store_set.h"

struct remote_storage {
	struct storage storage;
	struct store_set *stores;
	/* Of a table with a vendor. Without a `base`, it owns `stores`. */
	struct storage *base;
	struct digest table;
};

struct remote_request {
	const char *location;
	/* NULL to read the object at `location`. */
	const struct store_request *page;
	/* Optional: adds a range and a sink, anew for each attempt. */
	int (*prepare)(void *context, struct http_request *request,
		       struct error *err);
	void *context;
};

/* Succeeds for a status of 2xx, and for a range that cannot be satisfied. */
MUST_CHECK int remote_send(const struct remote_storage *storage,
			   const struct remote_request *request,
			   struct http_reply *reply, struct error *err);
