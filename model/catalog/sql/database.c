#include "model/catalog/sql/database.h"

#include <strings.h>

#include "model/base/limits.h"
#include "model/catalog/sql/address.h"

#define JAVA_PREFIX "jdbc."

struct work {
	const struct database_ops *ops;
	struct sql_query *query;
};

int database_init(struct database *database, const struct database_ops *ops,
		  const struct environment *env,
		  const struct properties *settings, struct error *err)
{
	database->ops = ops;
	database->env = env;
	pool_init(&database->pool, &ops->pool, database);
	TRY(setting_get_timeouts(settings, &database->timeouts, err));
	return ops->prepare(database, settings, err);
}

void database_release(struct database *database)
{
	pool_release(&database->pool);
	properties_release(&database->address);
}

int database_take_address(struct database *database,
			  const struct properties *settings, struct error *err)
{
	TRY(sql_address_parse(&database->address, setting_get(settings, "uri"),
			      err));
	for (size_t i = 0; i < settings->values.count; i++) {
		struct span name = span_of(properties_name(settings, i));

		if (span_skip(&name, SPAN(JAVA_PREFIX)))
			TRY(properties_set(&database->address, name,
					   span_of(settings->values.items[i]),
					   err));
	}
	return 0;
}

int database_fix_path(struct database *database, const char *name,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	const char *given = setting_get(&database->address, name);

	if (!given)
		return 0;
	setting_put_path(&path, given);
	TRY(buffer_check(&path, err));
	return properties_set(&database->address, span_of(name),
			      buffer_span(&path), err);
}

static int run(void *connection, void *context, struct error *err)
{
	const struct work *work = context;

	work->query->rows.count =
		0; /* a broken connection may have left some */
	return work->ops->query(connection, work->query, err);
}

int database_query(struct database *database, struct sql_query *query,
		   struct error *err)
{
	return pool_run(&database->pool, run,
			&(struct work){ database->ops, query }, err);
}

int sql_add_row(struct sql_query *query, struct error *err)
{
	if (query->arena.bytes + vector_bytes(&query->rows) >
	    LIMIT_CATALOG_REPLY_BYTES)
		return error_limit(err, "the reply's size",
				   LIMIT_CATALOG_REPLY_BYTES);
	return vector_add(&query->rows, err, (struct sql_row){ 0 });
}

int sql_set_cell(struct sql_query *query, const char *column, struct span value,
		 struct error *err)
{
	static const char *const names[SQL_COLUMNS] = {
		[SQL_CATALOG_NAME] = "catalog_name",
		[SQL_NAMESPACE] = "table_namespace",
		[SQL_TABLE_NAME] = "table_name",
		[SQL_METADATA_LOCATION] = "metadata_location",
		[SQL_ICEBERG_TYPE] = "iceberg_type",
	};
	struct sql_row *row = &query->rows.items[query->rows.count - 1];

	for (size_t i = 0; i < SQL_COLUMNS; i++) {
		if (strcasecmp(column, names[i]) != 0)
			continue;
		row->cells[i] = (struct span){ arena_copy(&query->arena, value),
					       value.len };
		if (!row->cells[i].data)
			return error_memory(err);
	}
	return 0;
}

void sql_query_release(struct sql_query *query)
{
	vector_release(&query->rows);
	arena_release(&query->arena);
}
