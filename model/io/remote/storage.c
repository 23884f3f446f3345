#include "model/io/remote/storage.h"

#include "model/io/remote/file.h"
#include "model/io/remote/listing.h"
#include "model/io/remote/transfer.h"

static struct remote_storage *remote_of(struct storage *storage)
{
	return (struct remote_storage *)storage;
}

static int open_object(struct storage *storage, const char *location,
		       struct file **out, struct error *err)
{
	return remote_file_open(out, remote_of(storage), location, err);
}

static int read_all(struct storage *storage, const char *location, size_t limit,
		    struct buffer *out, struct error *err)
{
	return object_get_all(remote_of(storage), location, limit, out, err);
}

static int stat_object(struct storage *storage, const char *location,
		       struct file_status *out, struct buffer *real,
		       struct error *err)
{
	struct object object = { remote_of(storage), location,
				 PTHREAD_MUTEX_INITIALIZER };

	TRY(object_get_status(&object, err));
	*out = object.status;
	if (real)
		buffer_puts(real, location);
	return 0;
}

static int list(struct storage *storage, const struct storage_query *query,
		struct error *err)
{
	return remote_list(remote_of(storage), query, err);
}

static void destroy(struct storage *storage)
{
	struct remote_storage *remote = remote_of(storage);

	if (remote->base)
		storage_unref(remote->base);
	else
		store_set_free(remote->stores);
	free(remote);
}

static const struct storage_ops ops = { open_object, read_all, stat_object,
					list, destroy };

int remote_storage_new(struct storage **out, const struct environment *env,
		       const struct properties *settings,
		       enum remote_reach reach, struct error *err)
{
	SCOPED(storage_release) struct storage *made = NULL;
	struct remote_storage *remote = malloc(sizeof(*remote));

	if (!remote)
		return error_memory(err);
	*remote = (struct remote_storage){ .storage = { &ops, 1 } };
	made = &remote->storage;
	TRY(store_set_new(&remote->stores, env, settings,
			  reach == REMOTE_ALWAYS, err));
	*out = storage_ref(made);
	return 0;
}

int remote_storage_check(struct storage *storage, const char *location,
			 struct error *err)
{
	struct store *store;

	return store_set_find(storage ? remote_of(storage)->stores : NULL,
			      location, &store, err);
}

int remote_storage_offer(struct storage *base, struct vendor *vendor,
			 struct digest table, struct storage **storage,
			 struct error *err)
{
	struct store_set *stores = remote_of(base)->stores;
	struct remote_storage *remote;

	TRY(vendor_offers_add(&stores->offers, table, vendor, err));
	if (*storage && digest_equal(remote_of(*storage)->table, table))
		return 0;
	remote = malloc(sizeof(*remote));
	if (!remote)
		return error_memory(err);
	*remote = (struct remote_storage){ .storage = { &ops, 1 },
					   .stores = stores,
					   .base = storage_ref(base),
					   .table = table };
	storage_unref(*storage);
	*storage = &remote->storage;
	return 0;
}

void remote_storage_withdraw(struct storage *base, const struct vendor *vendor)
{
	vendor_offers_remove(&remote_of(base)->stores->offers, vendor);
}
