/*
 * The local file system. It opens only regular files, none under our own
 * mountpoint, and none that the environment forbids.
 */
#pragma once

#include "model/io/environment.h"

MUST_CHECK int local_storage_new(struct storage **out,
				 const struct environment *env,
				 struct error *err);

/* Reads all `len` bytes of a descriptor, or fails. */
MUST_CHECK int local_read(int fd, uint64_t offset, size_t len, char *out,
			  struct error *err);
