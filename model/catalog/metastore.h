/*
 * A catalog that only records where each table's metadata file is: Glue, Hive
 * or a SQL database. Such a back end answers three questions, and this makes a
 * catalog of it.
 */
#pragma once

#include "model/catalog/names.h"

/* What is recorded under a name. Starts zeroed. */
struct metastore_entry {
	/* The parameter table_type, as in Hive; empty if there is none. */
	struct buffer type;
	struct buffer location; /* of the metadata file */
};

#define METASTORE_TABLE "iceberg"
#define METASTORE_VIEW "iceberg-view"

/* The first member of a back end's own struct, which calloc() has made. */
struct metastore {
	struct catalog catalog;
	const struct metastore_ops *ops;
	struct file_io io;
	char *folder; /* where we were started */
};

/*
 * The three questions give 1, or 0 if there is no such name. Names are to match
 * byte for byte, although most servers ignore their case.
 */
struct metastore_ops {
	const char *title; /* as in "the Glue catalog" */
	/* Namespaces have one level, and the root holds no table. */
	bool is_flat;

	int (*list)(struct metastore *metastore, struct identifier namespace,
		    struct catalog_names *out, struct error *err);
	/* May also give CATALOG_ASSUMED. */
	int (*has_namespace)(struct metastore *metastore,
			     struct identifier namespace, struct error *err);
	int (*get)(struct metastore *metastore, struct identifier name,
		   struct metastore_entry *out, struct error *err);

	/* Sets the back end up, and checks that it answers. */
	int (*start)(struct metastore *metastore,
		     const struct properties *settings, struct error *err);
	/* Of what start() has set up, also if it failed. */
	void (*release)(struct metastore *metastore);
	size_t struct_bytes; /* of the back end's own struct */
};

/* Keeps its own reference to the storage of `io`. */
MUST_CHECK int metastore_new(struct catalog **out,
			     const struct metastore_ops *ops,
			     const struct file_io *io,
			     const struct properties *settings,
			     struct error *err);

/* For back ends: adds a name, if its table_type is one of Iceberg's. */
MUST_CHECK int metastore_add_name(struct catalog_names *out, struct span name,
				  struct span type, struct error *err);

void metastore_entry_release(struct metastore_entry *entry);
