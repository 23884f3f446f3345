/* A diff or a changelog in which pairs of rows with one key are updates. */
#pragma once

#include "model/scan/notebook.h"

/*
 * Turns a plan for selection_unpaired(), once diff_match() has narrowed it,
 * into one for `selection` itself. Each commit has its DELETE, UPDATE_BEFORE,
 * UPDATE_AFTER and INSERT rows, in that order. Without a key, it does nothing.
 * `notebook` is optional.
 */
MUST_CHECK int updates_mark(struct scan *scan,
			    const struct selection *selection,
			    struct notebook *notebook, struct error *err);
