/* What a stripe records of its values. */
#pragma once

#include "model/format/part_index.h"

extern const struct part_index_ops orc_index_ops;
