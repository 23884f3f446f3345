/* All the object stores as one back end. Nothing here sends a request. */
#pragma once

#include "model/io/environment.h"
#include "model/io/remote/vendor.h"

enum remote_reach {
	/* For a local SOURCE: only the stores that the user speaks of. */
	REMOTE_IF_ASKED,
	REMOTE_ALWAYS
};

MUST_CHECK int remote_storage_new(struct storage **out,
				  const struct environment *env,
				  const struct properties *settings,
				  enum remote_reach reach, struct error *err);

/*
 * Fails unless `storage`, which may be NULL, has a store for the location, and
 * that store's settings are sound.
 */
MUST_CHECK int remote_storage_check(struct storage *storage,
				    const char *location, struct error *err);

/*
 * Offers `vendor`'s keys for a table, which `table` tells from all others
 * whatever its name. *storage, which starts as NULL, becomes that table's: it
 * has the connections of `base`, and what a vendor grants comes first. The
 * user's own keys go to no endpoint but the user's own.
 */
MUST_CHECK int remote_storage_offer(struct storage *base, struct vendor *vendor,
				    struct digest table,
				    struct storage **storage,
				    struct error *err);

/* Ends a vendor's offers. It must come before the vendor's last unref. */
void remote_storage_withdraw(struct storage *base, const struct vendor *vendor);
