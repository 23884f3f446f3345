/* What every catalog does with the names of namespaces and tables. */
#pragma once

#include "model/catalog/catalog.h"

/* All but the last level, which must exist. */
static inline struct identifier identifier_parent(struct identifier name)
{
	return (struct identifier){ name.levels, name.count - 1 };
}

static inline const char *identifier_last(struct identifier name)
{
	return name.levels[name.count - 1];
}

/* Copies the levels too. */
MUST_CHECK int identifier_copy(struct identifier *out, struct identifier name,
			       struct arena *arena, struct error *err);

/* A name in `parent`. It copies `last`, and borrows the other levels. */
MUST_CHECK int identifier_extend(struct identifier *out,
				 struct identifier parent, struct span last,
				 struct arena *arena, struct error *err);

void identifier_put(struct buffer *out, struct identifier name, char separator);

void identifier_report(struct identifier name, struct error *err);

/* Says that there is no such name. A macro, as error_set() is. */
#define identifier_absent(name, err) (identifier_report(name, err), -ENOENT)

/* As identifier_absent(), if a level is empty or holds the separator. */
MUST_CHECK int identifier_check(struct identifier name, const char *separator,
				struct error *err);
