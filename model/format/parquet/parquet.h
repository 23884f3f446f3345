/* The Parquet reader. */
#pragma once

#include "model/format/reader.h"

extern const struct reader_ops parquet_reader_ops;
