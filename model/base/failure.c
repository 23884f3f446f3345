#include "model/base/failure.h"

#include "model/base/cancel.h"

/*
 * The kernel sends lookups of one name one after another, so some who waited
 * reach us only after the failure. A slow one stands a moment longer for them.
 */
#define SLOW_NS 900000000
#define MOMENT_NS 250000000

int failure_note(struct failure *failure, int64_t began_ns, int rc,
		 const struct error *err)
{
	int64_t now_ns;

	if (rc >= 0 || cancel_is_cause(rc))
		return rc;
	now_ns = clock_steady_ns();
	failure->rc = error_set(&failure->problem, rc, "%s", err->message);
	failure->until_ns =
		now_ns - began_ns < SLOW_NS ? now_ns : now_ns + MOMENT_NS;
	return rc;
}

int failure_recall(const struct failure *failure, int64_t asked_ns,
		   struct error *err)
{
	return asked_ns < failure->until_ns ?
		       error_set(err, failure->rc, "%s",
				 failure->problem.message) :
		       0;
}
