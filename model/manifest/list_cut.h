/*
 * Telling that a manifest list was cut between two blocks, where it looks
 * whole. Nothing records its length, and totals prove nothing, so the evidence
 * is what the commit itself did: see "Damage" in docs/formats.md.
 */
#pragma once

#include "model/manifest/manifest_list.h"

/* Whether the list counts fewer live files than its snapshot's totals. */
bool list_cut_is_possible(const struct manifest_list *list,
			  const struct snapshot *snapshot);

/*
 * For a list of which that holds: fails if it lacks what the commit must have
 * put there. `before` is the parent's list, or NULL if that cannot be had.
 */
MUST_CHECK int list_cut_check(const struct manifest_list *list,
			      const struct snapshot *snapshot,
			      const struct manifest_list *before,
			      struct error *err);
