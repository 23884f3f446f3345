/*
 * Credentials that lapse: a token, or storage keys. They are renewed shortly
 * before their time, or once a server has refused them, by one thread for all.
 */
#pragma once

#include <pthread.h>

#include "model/base/failure.h"
#include "model/base/properties.h"

struct lease_terms {
	struct properties values;
	int64_t expires_ms; /* on the wall clock; 0 if not known */
};

struct lease {
	/* Fills zeroed terms. Called without the lock. */
	int (*renew)(void *context, struct lease_terms *out, struct error *err);
	void *context;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t renewed;
	struct lease_terms terms;
	uint64_t serial;  /* of `terms`; 0 before the first */
	int64_t renew_ms; /* when to look for the next */
	bool renewing;
	struct failure failure; /* of a renewal */
};

/* Which terms a request was sent with. Starts zeroed. */
struct lease_ticket {
	uint64_t serial;
	bool refused; /* set by the holder, to be given newer ones */
};

void lease_init(struct lease *lease,
		int (*renew)(void *context, struct lease_terms *out,
			     struct error *err),
		void *context);

/* Merges the current values into `out`. */
MUST_CHECK int lease_get(struct lease *lease, struct lease_ticket *ticket,
			 struct properties *out, struct error *err);

/* Swaps in terms that came some other way. The caller releases the old. */
void lease_put(struct lease *lease, struct lease_terms *terms);

void lease_terms_release(struct lease_terms *terms);
void lease_release(struct lease *lease);
