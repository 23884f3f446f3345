/* An encoded variant, spelled as the one slot of a column that holds it. */
#pragma once

#include "model/format/variant.h"

static inline int unshredded_put_json(struct buffer *out, struct span metadata,
				      struct span value, struct error *err)
{
	static const struct field whole = { .name = "v",
					    .type.kind = TYPE_VARIANT },
				  fields[] = { { .name = "metadata",
						 .type.kind = TYPE_BINARY },
					       { .name = "value",
						 .type.kind = TYPE_BINARY } };
	struct projection members[] = { { &fields[0], &fields[0] },
					{ &fields[1], &fields[1] } };
	const struct projection projection = { &whole, &whole,
					       .children = members,
					       .child_count = 2 };
	struct column columns[2] = { 0 };
	const struct column column = { 1, .children = columns,
				       .child_count = 2 };
	int rc = column_append(&columns[0], fields[0].type,
			       (struct value){ .bytes = metadata }, err);

	if (rc == 0)
		rc = column_append(&columns[1], fields[1].type,
				   (struct value){ .bytes = value }, err);
	if (rc == 0)
		rc = variant_put_slot(out, &projection, &column, 0, err);
	column_release(&columns[0]);
	column_release(&columns[1]);
	return rc;
}
