/* Deletion vectors, the one kind of Puffin blob that decides rows. */
#pragma once

#include "model/format/reader.h"

/* The columns of a position delete file. */
#define DELETE_FILE_PATH_ID 2147483546
#define DELETE_POS_ID 2147483545

/* Reads a file that is just one blob, as rows with the one column `pos`. */
extern const struct reader_ops puffin_vector_ops;
