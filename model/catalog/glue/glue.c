#include "model/catalog/glue/glue.h"

#include "model/catalog/glue/client.h"
#include "model/catalog/glue/reply.h"
#include "model/catalog/pages.h"

#define NAME_MAX_BYTES 255

struct glue {
	struct metastore metastore;
	struct glue_client client;
};

/* The databases, or the tables of one. */
struct listing {
	struct glue_client *client;
	const char *database;
	struct catalog_names *names;
};

static struct glue_client *client_of(struct metastore *metastore)
{
	return &((struct glue *)metastore)->client;
}

/* Glue calls the question about any other name a bad one. */
static bool could_exist(struct identifier name)
{
	for (size_t i = 0; i < name.count; i++) {
		if (strlen(name.levels[i]) > NAME_MAX_BYTES)
			return false;
		for (const char *at = name.levels[i]; *at; at++)
			if ((uint8_t)*at < ' ' && *at != '\t')
				return false;
	}
	return true;
}

static int get_page(void *context, struct buffer *token, struct error *err)
{
	const struct listing *listing = context;
	SCOPED(glue_call_release)
	struct glue_call call = {
		.action = listing->database ? "GetTables" : "GetDatabases",
		.database = listing->database,
		.next_token = token->len ? buffer_text(token) : NULL,
	};
	int rc = glue_send(listing->client, &call, err);

	if (rc <= 0)
		return rc ? rc : -ENOENT;
	token->len = 0;
	return (listing->database ? glue_parse_tables : glue_parse_databases)(
		listing->names, token, buffer_span(&call.reply.body), err);
}

static int list(struct metastore *metastore, struct identifier namespace,
		struct catalog_names *out, struct error *err)
{
	struct listing listing = {
		.client = client_of(metastore),
		.database = namespace.count ? namespace.levels[0] : NULL,
		.names = out,
	};
	int rc = pages_follow(get_page, &listing, err);

	if (rc == -ENOENT)
		return namespace.count ? 0 : -EIO;
	return rc < 0 ? rc : 1;
}

/*
 * A policy may allow a database's tables to be read, and nothing more. If we
 * may not list the databases either, any name can be entered.
 */
static int may_exist(struct metastore *metastore, const char *database,
		     struct error *err)
{
	SCOPED(catalog_names_release) struct catalog_names all = { 0 };
	int rc = list(metastore, (struct identifier){ 0 }, &all, err);

	if (rc < 0)
		return rc == -EACCES ? CATALOG_ASSUMED : rc;
	return map_find(&all.of[CATALOG_NAMESPACE], span_of(database)) !=
	       MAP_ABSENT;
}

static int has_namespace(struct metastore *metastore,
			 struct identifier namespace, struct error *err)
{
	SCOPED(glue_call_release)
	struct glue_call call = { "GetDatabase", .name = namespace.levels[0] };
	int rc = could_exist(namespace) ?
			 glue_send(client_of(metastore), &call, err) :
			 0;

	if (call.forbidden)
		return may_exist(metastore, call.name, err);
	return rc <= 0 ? rc :
			 glue_parse_database(
				 call.name, buffer_span(&call.reply.body), err);
}

static int get(struct metastore *metastore, struct identifier name,
	       struct metastore_entry *out, struct error *err)
{
	SCOPED(glue_call_release)
	struct glue_call call = { "GetTable", .database = name.levels[0],
				  .name = name.levels[1] };
	int rc = could_exist(name) ?
			 glue_send(client_of(metastore), &call, err) :
			 0;

	return rc <= 0 ? rc :
			 glue_parse_table(out, call.name,
					  buffer_span(&call.reply.body), err);
}

static int start(struct metastore *metastore, const struct properties *settings,
		 struct error *err)
{
	SCOPED(catalog_names_release) struct catalog_names names = { 0 };
	SCOPED(buffer_release) struct buffer token = { 0 };
	SCOPED(glue_call_release)
	struct glue_call call = { "GetDatabases", .only_one = true };
	int rc;

	TRY(glue_client_init(client_of(metastore), settings, err));
	rc = glue_send(client_of(metastore), &call, err);
	/* Without the right to list, tables can still be named. */
	if (call.forbidden)
		return 0;
	if (rc <= 0)
		return rc ? rc : -EIO;
	return glue_parse_databases(&names, &token,
				    buffer_span(&call.reply.body), err);
}

static void release(struct metastore *metastore)
{
	glue_client_release(client_of(metastore));
}

const struct metastore_ops glue_metastore = {
	.title = "the Glue catalog",
	.is_flat = true,
	.list = list,
	.has_namespace = has_namespace,
	.get = get,
	.start = start,
	.release = release,
	.struct_bytes = sizeof(struct glue),
};
