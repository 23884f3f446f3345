/* The keys of a group of equality delete files, in one table. A memo. */
#pragma once

#include "model/base/digest_table.h"
#include "model/scan/delete_index.h"
#include "model/scan/row_digest.h"

struct equality_table {
	struct memo memo;
	struct row_key key;
	struct field columns; /* a struct with a child for each id of the key */
	/* Each value is the newest sequence number that deletes the key. */
	struct digest_table keys;
	uint64_t *filter; /* a bit for each key, which spares most probes */
	size_t filter_bits;
	struct table_context *context; /* owns what `columns` points to */
	struct arena arena;
};

/*
 * The columns of an equality delete file, each inside just the structs that
 * hold it. They have the types of `schema`, or else of the newest that has
 * them.
 */
MUST_CHECK int equality_columns(struct field *out,
				const struct table_context *context,
				const struct schema *schema,
				const struct manifest_entry *entry,
				struct arena *arena, struct error *err);

/* Holds the table, until memo_drop(). */
MUST_CHECK int equality_table_get(const struct table_context *context,
				  const struct schema *schema,
				  const struct delete_group *group,
				  const struct equality_table **out,
				  struct error *err);

/* Whether it deletes a row with that key from data of that age. */
static inline bool equality_table_deletes(const struct equality_table *table,
					  struct digest key,
					  int64_t sequence_number)
{
	size_t bit = key.high & (table->filter_bits - 1);

	return (table->filter[bit / 64] >> (bit % 64) & 1) &&
	       (int64_t)digest_table_probe(&table->keys, key)->value >
		       sequence_number;
}
