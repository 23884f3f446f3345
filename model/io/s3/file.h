/* An object as an open file. */
#pragma once

#include "model/io/s3/request.h"

/* Keeps a reference to `s3`. Sends no request. */
MUST_CHECK int s3_file_open(struct file **out, struct s3_storage *s3,
			    const char *location, struct error *err);
