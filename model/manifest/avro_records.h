/*
 * The records of a manifest or a manifest list, by way of the content cache.
 * Nothing else enters that cache.
 */
#pragma once

#include "model/format/avro/container.h"
#include "model/format/avro/datum.h"
#include "model/table/table_context.h"

/* Where the content cache has a file's bytes. */
struct content_place {
	struct cache *cache; /* NULL if there is none */
	struct digest key;
};

void content_forget(struct content_place place);

/* Starts zeroed. */
struct avro_records {
	const struct datum_schema *schema;
	struct cursor in; /* at the current record, for the caller to decode */
	struct container container;
	uint64_t count; /* begun so far */
	/*
	 * The latest block is not full. A writer ends a block early only when
	 * it is, so a file that ends with this one has not been cut.
	 */
	bool has_room;

	bool sound; /* the caller sets it, or the bytes leave the cache */

	struct content_place place;
	struct cached_bytes *content;
	struct parsed_schema *parsed;
	uint64_t left_in_block;
	uint64_t fewest_records, fewest_bytes; /* in a block so far */
};

/* `location` has been resolved. */
MUST_CHECK int avro_records_open(struct avro_records *r,
				 const struct table_context *context,
				 const char *location, struct error *err);

/* Gives 1, or 0 at the end. Fails if decoding the last record failed `in`. */
MUST_CHECK int avro_records_next(struct avro_records *r, struct error *err);

/* The error for a record that has failed `in`. */
MUST_CHECK int avro_records_corrupt(const struct avro_records *r,
				    struct error *err);

void avro_records_release(struct avro_records *r);
