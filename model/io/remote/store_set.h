/* The stores of one SOURCE, each set up when it is first needed. */
#pragma once

#include "model/io/environment.h"
#include "model/io/remote/vendor.h"
#include "model/io/schemes.h"

/* Safe from several threads. The arrays run parallel to `store_kinds`. */
struct store_set {
	struct properties settings;
	bool allowed[STORE_KIND_COUNT];
	struct vendor_offers offers;

	pthread_mutex_t lock; /* guards `stores`, each of which is set once */
	struct store *stores[STORE_KIND_COUNT];
};

/*
 * Unless `allow_all`, allows only the stores that the user speaks of. Those are
 * set up at once, so that a slip in their settings shows before the mount.
 */
MUST_CHECK int store_set_new(struct store_set **out,
			     const struct environment *env,
			     const struct properties *settings, bool allow_all,
			     struct error *err);
void store_set_free(struct store_set *set);
DEFINE_RELEASE(store_set_release, struct store_set, store_set_free)

/* Lends the store that holds a location. A NULL set allows none. */
MUST_CHECK int store_set_find(struct store_set *set, const char *location,
			      struct store **out, struct error *err);
