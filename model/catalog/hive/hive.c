/*
 * The numbers of fields are those of Hive's hive_metastore.thrift. Hive 2.3
 * added methods whose names end in "_req", and 4.0.1 dropped the ones that they
 * replace, so both are spoken.
 */
#include "model/catalog/hive/hive.h"

#include <stdatomic.h>

#include "model/catalog/hive/client.h"

/* Tables come whole, with all their columns, so few are asked for at once. */
#define BATCH_TABLES 100

#define DATABASE_NAME 1
#define TABLE_NAME 1
#define TABLE_PARAMETERS 9
#define REQUEST_CAPABILITIES 3
#define INSERT_ONLY_TABLES 2 /* a capability */

struct hive {
	struct metastore metastore;
	struct hive_client client;
	atomic_bool is_old; /* it has no "_req" methods */
};

/* A method that gives tables, in its two forms. */
struct getter {
	const char *method, *old_method;
	enum wire_type result;
	int absent_id;
};

/* Without it, one such table makes Hive 3 refuse a whole batch. */
static void put_capabilities(struct buffer *out)
{
	wire_put_field(out, WIRE_STRUCT, REQUEST_CAPABILITIES);
	wire_put_field(out, WIRE_LIST, 1);
	wire_put_list(out, WIRE_I32, 1);
	wire_put_int32(out, INSERT_ONLY_TABLES);
	wire_put_stop(out);
}

/* The newer form wraps both the arguments and the result in a struct. */
static int send_wrapped(struct hive *hive, const struct getter *getter,
			struct span fields, struct hive_call *call,
			struct error *err)
{
	int rc;

	call->method = getter->method;
	wire_put_field(&call->arguments, WIRE_STRUCT, 1);
	buffer_put(&call->arguments, fields);
	put_capabilities(&call->arguments);
	wire_put_stop(&call->arguments);
	rc = hive_send(&hive->client, call, WIRE_STRUCT, err);
	if (rc <= 0)
		return rc;
	call->result = wire_field(call->result, 1);
	if (call->result.type != getter->result)
		return error_damaged(err, "%s: the reply has no table",
				     call->method);
	return 1;
}

static int send_getter(struct hive *hive, const struct getter *getter,
		       const struct buffer *fields, struct hive_call *call,
		       struct error *err)
{
	TRY(buffer_check(fields, err));
	call->absent_id = getter->absent_id;
	if (!hive->is_old) {
		int rc = send_wrapped(hive, getter, buffer_span(fields), call,
				      err);

		if (rc != -ENOSYS)
			return rc;
		hive->is_old = true;
	}
	call->method = getter->old_method;
	call->arguments.len = 0;
	buffer_put(&call->arguments, buffer_span(fields));
	return hive_send(&hive->client, call, getter->result, err);
}

static struct span parameter(struct wire_value table, const char *name)
{
	return wire_lookup(wire_field(table, TABLE_PARAMETERS), name);
}

static int get(struct metastore *metastore, struct identifier name,
	       struct metastore_entry *out, struct error *err)
{
	static const struct getter getter = { "get_table_req", "get_table",
					      WIRE_STRUCT, .absent_id = 2 };
	SCOPED(hive_call_release) struct hive_call call = { 0 };
	SCOPED(buffer_release) struct buffer fields = { 0 };
	int rc;

	wire_put_text_field(&fields, 1, span_of(name.levels[0]));
	wire_put_text_field(&fields, 2, span_of(name.levels[1]));
	rc = send_getter((struct hive *)metastore, &getter, &fields, &call,
			 err);
	if (rc <= 0)
		return rc;
	buffer_put(&out->type, parameter(call.result, "table_type"));
	buffer_put(&out->location, parameter(call.result, "metadata_location"));
	return span_is(wire_text(wire_field(call.result, TABLE_NAME)),
		       name.levels[1]);
}

static int has_namespace(struct metastore *metastore,
			 struct identifier namespace, struct error *err)
{
	SCOPED(hive_call_release)
	struct hive_call call = { "get_database", .absent_id = 1 };
	int rc;

	wire_put_text_field(&call.arguments, 1, span_of(namespace.levels[0]));
	rc = hive_send(&((struct hive *)metastore)->client, &call, WIRE_STRUCT,
		       err);
	return rc <= 0 ? rc :
			 span_is(wire_text(wire_field(call.result,
						      DATABASE_NAME)),
				 namespace.levels[0]);
}

/* Takes a batch off `names`, and adds those that are Iceberg's. */
static int add_batch(struct hive *hive, const char *database,
		     struct wire_value *names, struct catalog_names *out,
		     struct error *err)
{
	static const struct getter getter = { "get_table_objects_by_name_req",
					      "get_table_objects_by_name",
					      WIRE_LIST, .absent_id = 3 };
	SCOPED(hive_call_release) struct hive_call call = { 0 };
	SCOPED(buffer_release) struct buffer fields = { 0 };
	const char *first = names->bytes.data;
	struct wire_value item, tables;
	size_t count = 0;
	int rc;

	while (count < BATCH_TABLES && wire_next(names, &item))
		count++;
	wire_put_text_field(&fields, 1, span_of(database));
	wire_put_field(&fields, WIRE_LIST, 2);
	wire_put_list(&fields, names->type, count);
	buffer_put(&fields, span_between(first, names->bytes.data));
	rc = send_getter(hive, &getter, &fields, &call, err);
	if (rc <= 0)
		return rc;
	for (tables = wire_items(call.result); wire_next(&tables, &item);)
		TRY(metastore_add_name(out,
				       wire_text(wire_field(item, TABLE_NAME)),
				       parameter(item, "table_type"), err));
	return 1;
}

static int list_tables(struct hive *hive, struct identifier namespace,
		       struct catalog_names *out, struct error *err)
{
	SCOPED(hive_call_release) struct hive_call call = { "get_all_tables" };
	struct wire_value names;
	int rc = 1;

	wire_put_text_field(&call.arguments, 1, span_of(namespace.levels[0]));
	TRY(hive_send(&hive->client, &call, WIRE_LIST, err));
	names = wire_items(call.result);
	/* A database that does not exist has no tables either. */
	if (!names.bytes.len)
		return has_namespace(&hive->metastore, namespace, err);
	while (rc > 0 && names.bytes.len)
		rc = add_batch(hive, namespace.levels[0], &names, out, err);
	return rc;
}

static int list(struct metastore *metastore, struct identifier namespace,
		struct catalog_names *out, struct error *err)
{
	SCOPED(hive_call_release)
	struct hive_call call = { "get_all_databases" };
	struct hive *hive = (struct hive *)metastore;
	struct wire_value names, name;

	if (namespace.count)
		return list_tables(hive, namespace, out, err);
	TRY(hive_send(&hive->client, &call, WIRE_LIST, err));
	for (names = wire_items(call.result); wire_next(&names, &name);)
		TRY(catalog_names_add(out, CATALOG_NAMESPACE, wire_text(name),
				      err));
	return 1;
}

static int start(struct metastore *metastore, const struct properties *settings,
		 struct error *err)
{
	SCOPED(catalog_names_release) struct catalog_names names = { 0 };
	int rc;

	TRY(hive_client_init(&((struct hive *)metastore)->client, settings,
			     err));
	rc = list(metastore, (struct identifier){ 0 }, &names, err);
	/* Without the right to list, tables can still be named. */
	return rc == -EACCES ? 0 : rc;
}

static void release(struct metastore *metastore)
{
	hive_client_release(&((struct hive *)metastore)->client);
}

const struct metastore_ops hive_metastore = {
	.title = "the Hive metastore",
	.is_flat = true,
	.list = list,
	.has_namespace = has_namespace,
	.get = get,
	.start = start,
	.release = release,
	.struct_bytes = sizeof(struct hive),
};
