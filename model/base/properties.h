/* Settings by name. Starts zeroed; a later value replaces an earlier one. */
#pragma once

#include "model/base/map.h"

struct properties {
	struct map names;
	VECTOR(const char *) values; /* by the name's number */
};

MUST_CHECK int properties_set(struct properties *p, struct span name,
			      struct span value, struct error *err);
MUST_CHECK int properties_merge(struct properties *p,
				const struct properties *from,
				struct error *err);

/* Takes the members of a validated JSON object, or of an empty span. */
MUST_CHECK int properties_merge_json(struct properties *p, struct span object,
				     struct error *err);

/* Valid as long as `p`. NULL if the name is not set. */
const char *properties_get(const struct properties *p, const char *name);

/* true, yes, on or 1, or the opposite. Leaves *out alone if it is not set. */
MUST_CHECK int properties_get_flag(const struct properties *p, const char *name,
				   bool *out, struct error *err);

static inline const char *properties_name(const struct properties *p,
					  size_t index)
{
	return p->names.keys.items[index].data;
}

void properties_release(struct properties *p);
