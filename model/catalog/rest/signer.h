/*
 * Remote signing: a catalog that hands out no keys signs each request to
 * storage instead. Safe from several threads.
 */
#pragma once

#include "model/catalog/rest/session.h"
#include "model/io/remote/store.h"

#define REST_SIGNATURES_KEPT 16

/* For one table. Set the first three; the rest start zeroed. */
struct rest_signer {
	struct rest_session *session; /* both borrowed */
	const char *table_route;

	pthread_mutex_t lock; /* guards `kept` */
	struct rest_signature {
		struct digest request;
		int64_t until_ms;
		struct buffer reply;
	} kept[REST_SIGNATURES_KEPT];
	atomic_bool uses_old_route;
};

/* See `struct vendor_ops`. */
MUST_CHECK int rest_sign(struct rest_signer *signer,
			 struct store_attempt *attempt, bool afresh,
			 struct error *err);

/* Gives `request` the URL and the headers of a signer's reply. */
MUST_CHECK int rest_apply_signature(struct http_request *request,
				    struct span body, struct error *err);

void rest_signer_release(struct rest_signer *signer);
