/* What every fuzz target defines, for libFuzzer or for replaying kept inputs. */
#pragma once

#include "model/base/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads all the rows of a data file, and spells them. */
void fuzz_data_file(const char *format, struct span bytes);
