/* The bridge to libavro-c, which decodes whole records. */
#pragma once

#include <avro.h>

#include "model/base/cursor.h"
#include "model/format/avro/schema.h"

/* One thread's decoder. Starts zeroed. */
struct libavro_decoder {
	const struct datum_schema *schema;
	avro_value_iface_t *class;
	avro_reader_t reader;
	avro_value_t record; /* members are found by index, not by name */
};

MUST_CHECK int libavro_decoder_init(struct libavro_decoder *g,
				    const struct datum_schema *schema,
				    struct error *err);

/* Decodes the next record into `g->record`. */
MUST_CHECK int libavro_decoder_read(struct libavro_decoder *g,
				    struct cursor *in, struct error *err);

void libavro_decoder_release(struct libavro_decoder *g);
