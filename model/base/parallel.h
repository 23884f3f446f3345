/* A loop whose steps run side by side. */
#pragma once

#include "model/base/crew.h"
#include "model/base/error.h"

#define PARALLEL_MAX CREW_MAX

/*
 * Calls `step` for each index below `count`, on up to `threads` threads with
 * the caller's among them, as the budget allows. Gives the failure with the
 * lowest index.
 */
MUST_CHECK int parallel_for(size_t count, size_t threads,
			    int (*step)(void *context, size_t index,
					struct error *err),
			    void *context, struct error *err);
