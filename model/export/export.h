/*
 * The rows of a scan as one Parquet file, made by reference. A column chunk
 * holds no absolute offset, so one that needs no change stays where it is, and
 * the export notes only its range. The rest is encoded once, and kept.
 */
#pragma once

#include "model/io/spill.h"
#include "model/scan/scan.h"

/* Where the bytes of an extent are. */
enum store {
	STORE_DATA_FILE,
	STORE_PAGES,
	STORE_FOOTER
};

/* A run of the export's bytes: a borrowed chunk, or an encoded page, say. */
struct extent {
	uint64_t offset; /* in the export */
	struct file_range from;
	uint64_t file_size; /* of a data file, when it was borrowed from */
	uint32_t task;	    /* whose data file that is */
	enum store store;
};

/* A memo. */
struct export
{
	struct memo memo;
	const struct scan *scan;
	uint64_t size;
	struct spill extents; /* in order, without gaps */
	struct spill pages;
	struct spill footer; /* its row groups alone */
};

struct export_query {
	const struct scan *scan;
	struct digest identity;	 /* stands for the scan and what follows */
	const char *change_name; /* optional: a first column, for a diff */
};

/* Holds the export, until memo_drop(). Its bytes depend on the query alone. */
MUST_CHECK int export_get(const struct export_query *query,
			  const struct export **out, struct error *err);

/* A file of those bytes, which has a hold of its own on the export. */
MUST_CHECK int export_open(struct file **out, const struct export *export,
			   struct error *err);
