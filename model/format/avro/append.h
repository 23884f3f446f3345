/* From libavro-c's values to columns. */
#pragma once

#include "model/format/avro/libavro.h"
#include "model/format/reader.h"

/* Appends a value, or a null for NULL. Each source's origin is its member. */
MUST_CHECK int append_datum(struct column *column,
			    const struct projection *projection,
			    const struct datum_schema *schema,
			    const avro_value_t *datum, struct error *err);
