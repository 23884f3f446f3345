/* An object as an open file. */
#pragma once

#include "model/io/remote/request.h"

/* Keeps a reference to `storage`. Sends no request. */
MUST_CHECK int remote_file_open(struct file **out,
				struct remote_storage *storage,
				const char *location, struct error *err);
