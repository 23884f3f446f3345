/* Field ids for manifests and manifest lists that were written without. */
#pragma once

#include "model/format/avro/schema.h"

/*
 * Gives each field that has no id the one that the specification has for its
 * name. `root` is the schema of either kind of file, and not yet shared.
 */
void field_ids_supply(const struct datum_schema *root);
