/* The ways to name a snapshot. */
#pragma once

#include "model/table/metadata.h"

#define TIME_FORMS                                                            \
	"YYYY-MM-DD[(T| )HH:MM[:SS[.fff]][Z|+HH:MM|-HH:MM]], now, yesterday " \
	"or such as 90m-ago, 6h-ago, 7d-ago or 2w-ago"

#define REVISION_FORMS                                                      \
	"a ref, current, a snapshot id or its first six digits or more, a " \
	"snapshot's name or a time " TIME_FORMS ", and optionally ~N"

/* One of TIME_FORMS, or a time as a snapshot's name has it, without colons. */
bool revision_parse_time(struct span text, int64_t *time_ms);

/* Whether what a name means may change with the clock alone. */
bool revision_follows_clock(const char *name);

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

/* One of REVISION_FORMS, or -ENOENT. */
MUST_CHECK int revision_resolve(const struct metadata *metadata,
				struct span revision,
				const struct snapshot **out, struct error *err);
