/* Variant values as JSON, whether shredded or not. */
#pragma once

#include "model/format/reader.h"

/*
 * Appends a slot, not null, of a variant column. The children of `projection`
 * and `column` are the file's own: metadata, value and typed_value, by name.
 * Shredding does not show: an object's members come in the order of their
 * names. Typed leaves are spelled as columns are.
 */
MUST_CHECK int variant_put_slot(struct buffer *out,
				const struct projection *projection,
				const struct column *column, size_t slot,
				struct error *err);
