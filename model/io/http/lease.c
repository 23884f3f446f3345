#include "model/io/http/lease.h"

#include "model/base/cancel.h"

#define MARGIN_MAX_MS 60000

void lease_init(struct lease *lease,
		int (*renew)(void *context, struct lease_terms *out,
			     struct error *err),
		void *context)
{
	*lease = (struct lease){ .renew = renew,
				 .context = context,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .renewed = PTHREAD_COND_INITIALIZER };
}

static void schedule(struct lease *lease)
{
	int64_t now = clock_wall_ms(), *expires = &lease->terms.expires_ms;

	/* Unknown, or the clocks disagree: wait for a refusal instead. */
	if (*expires <= now)
		*expires = INT64_MAX;
	lease->renew_ms = *expires - MIN((*expires - now) / 2, MARGIN_MAX_MS);
}

static void install(struct lease *lease, struct lease_terms *terms)
{
	struct lease_terms old = lease->terms;

	lease->terms = *terms;
	*terms = old;
	lease->serial++;
	schedule(lease);
}

void lease_put(struct lease *lease, struct lease_terms *terms)
{
	pthread_mutex_lock(&lease->lock);
	install(lease, terms);
	pthread_mutex_unlock(&lease->lock);
}

static bool is_usable(const struct lease *lease,
		      const struct lease_ticket *ticket)
{
	return lease->serial && clock_wall_ms() < lease->terms.expires_ms &&
	       !(ticket->refused && ticket->serial == lease->serial);
}

/* Lets go of the lock meanwhile. */
static int renew(struct lease *lease, struct error *err)
{
	SCOPED(lease_terms_release) struct lease_terms terms = { 0 };
	int64_t began_ns = clock_steady_ns();
	int rc;

	lease->renewing = true;
	pthread_mutex_unlock(&lease->lock);
	rc = lease->renew(lease->context, &terms, err);
	pthread_mutex_lock(&lease->lock);
	lease->renewing = false;
	pthread_cond_broadcast(&lease->renewed);
	if (rc >= 0)
		install(lease, &terms);
	return failure_note(&lease->failure, began_ns, rc, err);
}

static int make_current(struct lease *lease, const struct lease_ticket *ticket,
			struct error *err)
{
	int64_t asked_ns = clock_steady_ns();
	int rc;

	while (lease->renewing && !is_usable(lease, ticket)) {
		TRY(cancel_wait(&lease->renewed, &lease->lock, err));
		TRY(failure_recall(&lease->failure, asked_ns, err));
	}
	if (is_usable(lease, ticket) &&
	    (lease->renewing || clock_wall_ms() < lease->renew_ms))
		return 0;
	rc = renew(lease, err);
	if (rc >= 0 || !is_usable(lease, ticket))
		return rc;
	schedule(lease); /* the old terms will do for a little longer */
	return 0;
}

int lease_get(struct lease *lease, struct lease_ticket *ticket,
	      struct properties *out, struct error *err)
{
	int rc;

	pthread_mutex_lock(&lease->lock);
	rc = make_current(lease, ticket, err);
	if (rc >= 0) {
		*ticket = (struct lease_ticket){ .serial = lease->serial };
		rc = properties_merge(out, &lease->terms.values, err);
	}
	pthread_mutex_unlock(&lease->lock);
	return rc;
}

void lease_terms_release(struct lease_terms *terms)
{
	properties_release(&terms->values);
}

void lease_release(struct lease *lease)
{
	lease_terms_release(&lease->terms);
}
