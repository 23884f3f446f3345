/* Looking ahead at lengths, so that rows that turn large make short batches. */
#pragma once

#include "model/format/orc/decoder.h"

/* Lowers *slots to as many of the column's next as are not heavy: maybe 0. */
MUST_CHECK int orc_fit(struct orc_decoder *decoder, size_t *slots,
		       struct error *err);
