/*
 * Keys that a catalog hands out for a table.
 *
 * What is cached of a table outlives the name under which it was loaded, and
 * keys are renewed by that name. So a table's storage holds no keys, but only
 * says which table it is for. Each request asks whoever offers keys for that
 * table at that moment.
 */
#pragma once

#include "model/io/remote/store.h"

struct vendor {
	const struct vendor_ops *ops;
	atomic_uint refs;
};

/* From any thread. */
struct vendor_ops {
	/* Fills `out` with a store's settings and keys, for one request. */
	int (*grant)(struct vendor *vendor, const char *location,
		     struct lease_ticket *ticket, struct properties *out,
		     struct error *err);
	/*
	 * Has the catalog sign a request, in place of keys. Unless `afresh`, an
	 * earlier signature may serve.
	 */
	int (*sign)(struct vendor *vendor, struct store_attempt *attempt,
		    bool afresh, struct error *err);
	void (*destroy)(struct vendor *vendor);
};

/* Accepts NULL. */
void vendor_unref(struct vendor *vendor);

/* Who offers keys for which table. Safe from several threads. */
struct vendor_offers {
	pthread_mutex_t lock; /* guards the rest */
	VECTOR(struct vendor_offer) all;
	uint64_t serial;
};

/* Adds an offer, or makes it the latest. It takes no reference. */
MUST_CHECK int vendor_offers_add(struct vendor_offers *offers,
				 struct digest table, struct vendor *vendor,
				 struct error *err);
void vendor_offers_remove(struct vendor_offers *offers,
			  const struct vendor *vendor);

/*
 * A reference to the vendor of the latest offer for `table` that is older than
 * *serial, which becomes that offer's. NULL if there is none.
 */
struct vendor *vendor_offers_next(struct vendor_offers *offers,
				  struct digest table, uint64_t *serial);

/* The setting that leads the set of keys that `name` is in, or else `name`. */
const char *vendor_leading_key(const char *name);

/*
 * Lays a JSON object of storage settings over `out`. Keys come as a set, so no
 * part of an earlier set stays beside a new one.
 */
MUST_CHECK int vendor_merge_settings(struct properties *out, struct span object,
				     struct error *err);

/* When the first key in a JSON object of settings lapses, or INT64_MAX. */
int64_t vendor_expiry_ms(struct span object);
