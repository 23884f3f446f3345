/*
 * A storage back end. Safe from several threads. Locations arrive normalised.
 * A file or folder that is not there is -ENODATA, and a refusal -EACCES; errors
 * give the cause alone.
 */
#pragma once

#include "model/base/hash.h"
#include "model/io/file.h"

struct file_status {
	bool is_folder;
	uint64_t size;
	int64_t modified_ms;
	struct digest stamp; /* changes whenever the content does */
};

struct storage_entry {
	struct span name; /* below the listed folder; lent for the call */
	/* A shallow local listing gives `is_folder` alone. */
	struct file_status status;
};

struct storage_query {
	const char *folder;
	const char *prefix; /* optional: only names that start so */
	/* All files below the folder, and no folders. Follows no links. */
	bool deep;
	/* Negative ends the listing with that error, positive with success. */
	int (*visit)(void *context, const struct storage_entry *entry,
		     struct error *err);
	void *context;
};

struct storage {
	const struct storage_ops *ops;
	atomic_uint refs;
};

struct storage_ops {
	/* Remote storage may leave all checks to the first read. */
	int (*open)(struct storage *storage, const char *location,
		    struct file **out, struct error *err);
	/* Optional: a whole file in one request. Past `limit` is -EFBIG. */
	int (*read_all)(struct storage *storage, const char *location,
			size_t limit, struct buffer *out, struct error *err);
	/*
	 * An object store has no folders to find this way. `real`, if given,
	 * gains the file's name with links resolved.
	 */
	int (*stat)(struct storage *storage, const char *location,
		    struct file_status *out, struct buffer *real,
		    struct error *err);
	/* In no particular order. A folder without objects lists as empty. */
	int (*list)(struct storage *storage, const struct storage_query *query,
		    struct error *err);
	void (*destroy)(struct storage *storage);
};

/* Both accept NULL. */
struct storage *storage_ref(struct storage *storage);
void storage_unref(struct storage *storage);
DEFINE_RELEASE(storage_release, struct storage, storage_unref)
