/*
 * What a table may ask of us. Each is far above what real tables have, and is
 * listed in docs/limits.md.
 */
#pragma once

#include "model/base/macros.h"

#define LIMIT_METADATA_BYTES (4 * GIB)	    /* a metadata file */
#define LIMIT_METADATA_GZIP_BYTES (1 * GIB) /* a gzipped one, unpacked */
#define LIMIT_AVRO_FIXED_BYTES (1 * MIB)    /* all fixed fields of a record */
#define LIMIT_MANIFEST_BYTES (1 * GIB)	    /* a manifest or a manifest list */
#define LIMIT_FOOTER_BYTES (256 * MIB)	    /* a file's footer or header */
#define LIMIT_EXPORT_FOOTER_BYTES (256 * MIB) /* of a rows.parquet */
#define LIMIT_BLOCK_BYTES (512 * MIB) /* a page, block or value, unpacked */
#define LIMIT_BATCH_BYTES (1 * GIB)   /* one column of a few rows */
#define LIMIT_BATCH_VALUES (32 * MIB) /* list elements in a few rows */
#define LIMIT_DEPTH 100		      /* nesting of types and values */
#define LIMIT_JSON_DEPTH 400	      /* a nested type takes three levels */
#define LIMIT_COLUMNS 100000	      /* fields of a schema, nested ones too */
#define LIMIT_FILE_ROWS UINT32_MAX    /* rows in one data file */
#define LIMIT_LOCATION_BYTES 4096
#define LIMIT_PARTITION_FIELDS 256
#define LIMIT_GRAPH_LANES 1024 /* lines of descent side by side */

/* What a catalog may say. A reply that holds a table is a metadata file. */
#define LIMIT_CATALOG_REPLY_BYTES (256 * MIB)
#define LIMIT_NAME_LEVELS 64 /* a table's name, with its namespaces */

/* What a question may ask. */
#define LIMIT_QUESTION_BYTES (64 * KIB) /* all of its steps together */
#define LIMIT_QUESTION_STEPS 64
#define LIMIT_FILTER_DEPTH 64	    /* brackets within brackets */
#define LIMIT_TREND_BYTES (1 * GIB) /* the figures of all of its commits */
