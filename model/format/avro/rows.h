/* The reader of Avro data and delete files. */
#pragma once

#include "model/format/reader.h"

extern const struct reader_ops rows_reader_ops;
