/*
 * A table as it changes: loads on first use, and hands out whole versions. Safe
 * from any thread, and a refresh never holds up a reader.
 */
#pragma once

#include "model/catalog/catalog.h"
#include "model/table/metadata.h"

struct table;

/* Takes over `source`, also on failure. */
MUST_CHECK int table_new(struct table **out, struct table_source *source,
			 struct error *err);

/* Asks the catalog for its source only on first use. Copies `name`. */
MUST_CHECK int table_new_named(struct table **out, struct catalog *catalog,
			       struct identifier name, struct error *err);

/* Its name in its catalog; of no levels if it has no catalog, or is NULL. */
struct identifier table_identifier(const struct table *table);

/* A reference to the version on show. */
MUST_CHECK int table_acquire(struct table *table, struct metadata **out,
			     struct error *err);

/* The same without loading, or counting as use. NULL if it is not loaded. */
struct metadata *table_peek(struct table *table);

/* The version that is current at this moment, whichever is on show. */
MUST_CHECK int table_latest(struct table *table, struct metadata **out,
			    struct error *err);

/* As table_latest(), but refuses one that may not be the last of all. */
MUST_CHECK int table_surely_latest(struct table *table, struct metadata **out,
				   struct error *err);

/*
 * Shows the latest version; gives 1 if that is news. Failure changes nothing.
 */
MUST_CHECK int table_refresh(struct table *table, struct error *err);

/* Lets go of the version if unused for that long. True if it did. */
bool table_unload_if_idle(struct table *table, int64_t idle_ms);

/* Whether there are references other than the caller's one. */
bool table_is_shared(const struct table *table);

/* Both accept NULL. */
struct table *table_ref(struct table *table);
void table_unref(struct table *table);
DEFINE_RELEASE(table_release, struct table, table_unref)
