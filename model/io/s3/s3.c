#include "model/io/s3/s3.h"

#include "model/io/s3/file.h"
#include "model/io/s3/listing.h"
#include "model/io/s3/transfer.h"

static struct s3_storage *s3_of(struct storage *storage)
{
	return (struct s3_storage *)storage;
}

static int open_object(struct storage *storage, const char *location,
		       struct file **out, struct error *err)
{
	return s3_file_open(out, s3_of(storage), location, err);
}

static int read_all(struct storage *storage, const char *location, size_t limit,
		    struct buffer *out, struct error *err)
{
	return s3_get_all(s3_of(storage), location, limit, out, err);
}

static int stat_object(struct storage *storage, const char *location,
		       struct file_status *out, struct buffer *real,
		       struct error *err)
{
	struct s3_object object = { s3_of(storage), location,
				    PTHREAD_MUTEX_INITIALIZER };

	TRY(s3_get_status(&object, err));
	*out = object.status;
	if (real)
		buffer_puts(real, location);
	return 0;
}

static int list(struct storage *storage, const struct storage_query *query,
		struct error *err)
{
	return s3_list(s3_of(storage), query, err);
}

static void client_free(struct s3_client *client)
{
	if (!client)
		return;
	http_client_free(client->http);
	aws_account_release(&client->account);
	properties_release(&client->regions);
	free(client);
}

static void destroy(struct storage *storage)
{
	struct s3_storage *s3 = s3_of(storage);

	if (s3->vendor)
		s3->vendor->destroy(s3->vendor);
	else
		client_free(s3->client);
	storage_unref(s3->base);
	free(s3);
}

static const struct storage_ops ops = { open_object, read_all, stat_object,
					list, destroy };

static int client_init(struct s3_client *client,
		       const struct properties *properties, struct error *err)
{
	const struct properties *settings = &client->account.settings;

	*client = (struct s3_client){ .address.region = S3_DEFAULT_REGION,
				      .lock = PTHREAD_MUTEX_INITIALIZER };
	TRY(aws_account_init(&client->account, properties, "s3", err));
	TRY(s3_address_update(&client->address, settings, err));
	TRY(properties_get_flag(settings, "s3.anonymous", &client->anonymous,
				err));
	return http_client_new(&client->http, settings, err);
}

int s3_storage_new(struct storage **out, const struct properties *properties,
		   struct error *err)
{
	SCOPED(storage_release) struct storage *made = NULL;
	struct s3_storage *s3 = malloc(sizeof(*s3));

	if (!s3)
		return error_memory(err);
	*s3 = (struct s3_storage){ { &ops, 1 }, malloc(sizeof(*s3->client)) };
	made = &s3->storage;
	if (!s3->client)
		return error_memory(err);
	TRY(client_init(s3->client, properties, err));
	*out = storage_ref(made);
	return 0;
}

int s3_storage_vended(struct storage **out, struct storage *base,
		      struct s3_vendor *vendor, struct error *err)
{
	struct s3_storage *s3 = malloc(sizeof(*s3));

	if (!s3) {
		vendor->destroy(vendor);
		return error_memory(err);
	}
	*s3 = (struct s3_storage){
		{ &ops, 1 }, s3_of(base)->client, storage_ref(base), vendor
	};
	*out = &s3->storage;
	return 0;
}
