/* The ways to name a snapshot. */
#pragma once

#include "model/table/metadata.h"

#define TIME_FORMS "YYYY-MM-DD[(T| )HH:MM[:SS[.fff]][Z|+HH:MM|-HH:MM]]"

#define REVISION_FORMS                                                  \
	"a ref, a snapshot id, a snapshot's name or a time " TIME_FORMS \
	", and optionally ~N"

/* A ref's name as a file name, which cannot be taken for REV~N or REV..REV. */
void revision_put_ref_name(struct buffer *out, const struct ref *ref);

/* The ref with that file name. -ENOENT if there is none. */
MUST_CHECK int revision_find_ref(const struct metadata *metadata,
				 struct span name, const struct ref **out,
				 struct error *err);

/* By its id or its folder's name, each spelled exactly. -ENOENT if none. */
MUST_CHECK int revision_find_snapshot(const struct metadata *metadata,
				      struct span name,
				      const struct snapshot **out,
				      struct error *err);

/* A ref, an id, a folder's name or a time, with an optional ~N. Or -ENOENT. */
MUST_CHECK int revision_resolve(const struct metadata *metadata,
				struct span revision,
				const struct snapshot **out, struct error *err);
