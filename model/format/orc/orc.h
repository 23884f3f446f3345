/* The ORC reader. */
#pragma once

#include "model/format/reader.h"

extern const struct reader_ops orc_reader_ops;
