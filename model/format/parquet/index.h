/* What a row group records of its values. */
#pragma once

#include "model/format/part_index.h"

extern const struct part_index_ops parquet_index_ops;
