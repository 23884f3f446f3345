/*
 * Where one thread loads something for all, its failure answers those who
 * waited for it. Otherwise each would try in turn, and the last of six readers
 * of a server that hangs would sit through six timeouts.
 */
#pragma once

#include "model/base/error.h"

/* The latest failure of a load. Starts zeroed, and its owner guards it. */
struct failure {
	int rc;
	int64_t until_ns; /* it answers whoever asked before this */
	struct error problem;
};

/*
 * Notes how a load ended that began at `began_ns` on clock_steady_ns(), and
 * gives `rc`. A loader that merely gave up leaves the others to try.
 */
int failure_note(struct failure *failure, int64_t began_ns, int rc,
		 const struct error *err);

/* The failure, if it answers one who asked at `asked_ns`. Otherwise 0. */
MUST_CHECK int failure_recall(const struct failure *failure, int64_t asked_ns,
			      struct error *err);
