#include "model/io/storage.h"

#include "model/base/refcount.h"

struct storage *storage_ref(struct storage *storage)
{
	if (storage)
		refcount_take(&storage->refs);
	return storage;
}

void storage_unref(struct storage *storage)
{
	if (storage && refcount_drop(&storage->refs))
		storage->ops->destroy(storage);
}
