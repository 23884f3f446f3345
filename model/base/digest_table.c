#include "model/base/digest_table.h"

#include <stdlib.h>

int digest_table_reserve(struct digest_table *table, size_t more,
			 struct error *err)
{
	struct digest_table grown = { .slot_count = MAX(table->slot_count, 16),
				      .count = table->count };

	while (grown.slot_count / 3 * 2 <= table->count + more)
		grown.slot_count *= 2;
	if (grown.slot_count == table->slot_count)
		return 0;
	grown.slots = calloc(grown.slot_count, sizeof(*grown.slots));
	if (!grown.slots)
		return error_memory(err);
	for (size_t i = 0; i < table->slot_count; i++)
		if (table->slots[i].value)
			*digest_table_probe(&grown, table->slots[i].digest) =
				table->slots[i];
	free(table->slots);
	*table = grown;
	return 0;
}

void digest_table_release(struct digest_table *table)
{
	free(table->slots);
	*table = (struct digest_table){ 0 };
}
