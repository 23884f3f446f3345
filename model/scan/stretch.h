/* Commits of a walk that are planned together. A memo. */
#pragma once

#include "model/scan/changelog.h"

/* A stretch that is smaller than this part of `memory=` is always cached. */
#define PASSING_STRETCHES_IN_MEMORY 16

struct stretch {
	struct scan scan;
	size_t count;
	size_t old_files; /* as steps_plan() counts them */
	bool renumbers;	  /* its one commit does: see step_renumbers() */
};

/*
 * Holds the plan of as many commits from `start` on as the walk's allowance
 * pays for, and of one at least.
 */
MUST_CHECK int stretch_get(const struct changelog *walk, size_t start,
			   const struct stretch **out, struct error *err);

/* Judges all the walk's commits by a stretch that has filled its allowance. */
bool stretches_outgrow_cache(const struct changelog *walk,
			     const struct stretch *sample);
