/* The bridge to libavro-c, which decodes whole records. */
#pragma once

#include <avro.h>

#include "model/base/cursor.h"
#include "model/format/avro/schema.h"

/* One thread's decoder. Starts zeroed. */
struct generic {
	const struct shape *shape;
	avro_value_iface_t *class;
	avro_reader_t reader;
	avro_value_t record; /* members are found by index, not by name */
};

MUST_CHECK int generic_init(struct generic *g, const struct shape *shape,
			    struct error *err);

/* Decodes the next record into `g->record`. */
MUST_CHECK int generic_read(struct generic *g, struct cursor *in,
			    struct error *err);

void generic_release(struct generic *g);
