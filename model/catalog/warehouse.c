#include "model/catalog/warehouse.h"

#include "model/base/parallel.h"
#include "model/catalog/folder.h"
#include "model/catalog/identifier.h"
#include "model/io/location.h"
#include "model/table/metadata_name.h"

/* How far to look for a first table. */
#define SEARCH_DEPTH 6
#define SEARCH_LOCAL_FOLDERS 20000
#define SEARCH_REMOTE_FOLDERS 50
/* So many manifests mark a table, with no need to page on to its metadata. */
#define MANIFESTS_ENOUGH 500

struct warehouse {
	struct catalog catalog;
	struct file_io io;
	char root[];
};

enum verdict {
	IS_NOTHING,
	IS_NAMESPACE,
	IS_TABLE
};

/* The folders in one folder. */
struct children {
	const struct warehouse *warehouse;
	const char *folder;
	bool occupied; /* by anything at all */
	struct map names;
	enum verdict *verdicts; /* by the name's number */
};

struct probe {
	size_t manifests;
	bool found;
};

/* For a first table, to tell a warehouse from any other folder. */
struct search {
	const struct warehouse *warehouse;
	size_t budget;	      /* of folders still to try */
	struct error refusal; /* the latest, if there has been one */
};

/* Finding a table costs requests, so that waits for its first load. */
struct warehouse_table {
	struct table_source source;
	const struct warehouse *warehouse;
	char *folder;
	struct table_source *found;
};

static char *join(const char *folder, const char *name)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/%s", strcmp(folder, "/") ? folder : "", name);
	return buffer_detach(&path);
}

static int locate(const struct warehouse *w, struct identifier name, char **out,
		  struct error *err)
{
	struct buffer path = { 0 };

	TRY(identifier_check(name, "/", err));
	for (size_t i = 0; i < name.count; i++)
		if (name.levels[i][0] == '.')
			return identifier_absent(name, err);
	buffer_puts(&path, w->root);
	if (name.count && !span_is(buffer_span(&path), "/"))
		buffer_putc(&path, '/');
	identifier_put(&path, name, '/');
	*out = buffer_detach(&path);
	return *out ? 0 : error_memory(err);
}

static int spot_metadata(void *context, const struct storage_entry *entry,
			 struct error *err)
{
	struct probe *probe = context;

	(void)err;
	if (entry->status.is_folder)
		return 0;
	probe->manifests += span_ends(entry->name, SPAN(".avro"));
	probe->found = metadata_is_file_name(entry->name) ||
		       probe->manifests == MANIFESTS_ENOUGH;
	return probe->found;
}

/* Gives 1 for a table, and 0 for anything else. */
static int is_table(const struct warehouse *w, const char *folder,
		    struct error *err)
{
	SCOPED(string_release) char *metadata = join(folder, "metadata");
	struct probe probe = { 0 };
	const struct storage_query query = { metadata, .visit = spot_metadata,
					     .context = &probe };
	int rc = metadata ? file_io_list(&w->io, &query, err) :
			    error_memory(err);

	return rc < 0 && rc != -ENODATA ? error_wrap(err, rc, "%s", folder) :
					  probe.found;
}

/* Gives 1 if a link leads back to a folder on the way to it. */
static int is_loop(const struct warehouse *w, const char *folder,
		   struct error *err)
{
	SCOPED(buffer_release) struct buffer target = { 0 };
	SCOPED(buffer_release) struct buffer above = { 0 };
	SCOPED(buffer_release) struct buffer real = { 0 };
	struct file_status status;

	if (!location_is_local(span_of(folder)))
		return 0;
	TRY(file_io_stat(&w->io, folder, &status, &target, err));
	if (span_is(buffer_span(&target), folder))
		return 0;
	buffer_puts(&above, folder);
	TRY(buffer_check(&above, err));
	while (above.len > strlen(w->root)) {
		above.len = MAX(location_folder(buffer_span(&above)).len, 1);
		real.len = 0;
		TRY(file_io_stat(&w->io, buffer_text(&above), &status, &real,
				 err));
		if (location_within(buffer_span(&real), buffer_span(&target),
				    NULL))
			return 1;
	}
	return 0;
}

static void children_release(struct children *children)
{
	map_release(&children->names);
	free(children->verdicts);
}

static int add_child(void *context, const struct storage_entry *entry,
		     struct error *err)
{
	struct children *children = context;
	size_t index;

	children->occupied = true;
	if (entry->status.is_folder && entry->name.data[0] != '.')
		TRY(map_add(&children->names, entry->name, &index, err));
	return 0;
}

/* An object store's folders exist only by what they hold. */
static int find_children(struct children *children, struct error *err)
{
	const struct storage_query query = { children->folder,
					     .visit = add_child,
					     .context = children };

	TRY(file_io_list(&children->warehouse->io, &query, err));
	if (!children->occupied && !location_is_local(span_of(query.folder)))
		return error_set(err, -ENODATA, "no object lies below it");
	return 0;
}

/*
 * For a folder whose metadata/ may not be listed. Being refused does not show
 * that there is one: a policy can allow some prefixes of a namespace alone.
 */
static int shows_metadata(const struct warehouse *w, const char *folder,
			  struct error *err)
{
	SCOPED(children_release) struct children children = { w, folder };
	int rc = find_children(&children, err);

	TRY(error_wrap(err, rc, "%s", folder));
	return map_find(&children.names, SPAN("metadata")) != MAP_ABSENT;
}

/* Gives an `enum verdict`. */
static int classify(const struct warehouse *w, const char *folder,
		    struct error *err)
{
	int rc = is_table(w, folder, err);

	if (rc == -EACCES)
		rc = shows_metadata(w, folder, err);
	if (rc > 0)
		return IS_TABLE;
	if (rc == 0)
		rc = is_loop(w, folder, err);
	if (rc > 0 || rc == -ENODATA || rc == -ENOTSUP)
		return IS_NOTHING;
	/* One closed folder must not hide the others; entering it says why. */
	return rc == 0 || rc == -EACCES ? IS_NAMESPACE : rc;
}

static int classify_child(void *context, size_t index, struct error *err)
{
	struct children *children = context;
	SCOPED(string_release)
	char *folder =
		join(children->folder, children->names.keys.items[index].data);
	int rc = folder ? classify(children->warehouse, folder, err) :
			  error_memory(err);

	if (rc >= 0)
		children->verdicts[index] = (enum verdict)rc;
	return MIN(rc, 0);
}

static int list(struct catalog *catalog, struct identifier namespace,
		const struct catalog_visitor *visitor, struct error *err)
{
	const struct warehouse *w = (struct warehouse *)catalog;
	SCOPED(children_release) struct children children = { w };
	SCOPED(string_release) char *folder = NULL;
	size_t count;
	int rc;

	TRY(locate(w, namespace, &folder, err));
	children.folder = folder;
	rc = find_children(&children, err);
	if (rc == -ENODATA && namespace.count)
		return identifier_absent(namespace, err);
	TRY(error_wrap(err, rc, "%s", folder));
	count = children.names.keys.count;
	children.verdicts = calloc(count + 1, sizeof(*children.verdicts));
	if (!children.verdicts)
		return error_memory(err);
	TRY(parallel_for(count, file_io_threads(&w->io, folder), classify_child,
			 &children, err));
	for (size_t i = 0; i < count; i++)
		if (children.verdicts[i] != IS_NOTHING)
			TRY(visitor->visit(visitor->context,
					   children.names.keys.items[i],
					   children.verdicts[i] == IS_TABLE ?
						   CATALOG_TABLE :
						   CATALOG_NAMESPACE,
					   err));
	return 0;
}

static int spot_anything(void *context, const struct storage_entry *entry,
			 struct error *err)
{
	(void)entry, (void)err;
	*(bool *)context = true;
	return 1;
}

/* Gives 1 if the folder is there. */
static int exists(const struct warehouse *w, const char *folder,
		  struct error *err)
{
	bool found = location_is_local(span_of(folder));
	const struct storage_query query = { folder, .visit = spot_anything,
					     .context = &found };
	int rc = file_io_list(&w->io, &query, err);

	if (rc == -ENODATA)
		return 0;
	return rc < 0 ? error_wrap(err, rc, "%s", folder) : found;
}

static int find(struct catalog *catalog, struct identifier name,
		enum catalog_kind *out, struct error *err)
{
	const struct warehouse *w = (struct warehouse *)catalog;
	SCOPED(string_release) char *folder = NULL;
	int rc;

	TRY(locate(w, name, &folder, err));
	rc = classify(w, folder, err);
	*out = rc == IS_TABLE ? CATALOG_TABLE : CATALOG_NAMESPACE;
	if (rc == IS_NAMESPACE)
		rc = exists(w, folder, err);
	return rc ? MIN(rc, 0) : identifier_absent(name, err);
}

static int load_table(struct table_source *source, const struct metadata *known,
		      struct metadata **out, struct error *err)
{
	struct warehouse_table *table = (struct warehouse_table *)source;

	if (!table->found)
		TRY(folder_source_new(&table->found, &table->warehouse->io,
				      table->folder, err));
	return table->found->ops->load(table->found, known, out, err);
}

static void destroy_table(struct table_source *source)
{
	struct warehouse_table *table = (struct warehouse_table *)source;

	if (table->found)
		table->found->ops->destroy(table->found);
	free(table->folder);
	free(table);
}

static int open_table(struct catalog *catalog, struct identifier name,
		      struct table_source **out, struct error *err)
{
	static const struct table_source_ops ops = { load_table,
						     destroy_table };
	const struct warehouse *w = (struct warehouse *)catalog;
	struct warehouse_table *table;
	char *folder;

	TRY(locate(w, name, &folder, err));
	table = malloc(sizeof(*table));
	if (!table) {
		free(folder);
		return error_memory(err);
	}
	*table = (struct warehouse_table){ { &ops }, w, folder };
	*out = &table->source;
	return 0;
}

static void destroy(struct catalog *catalog)
{
	storage_unref(((struct warehouse *)catalog)->io.remote);
	free(catalog);
}

/* Gives 1 on finding a table. */
static int search_below(struct search *search, const char *folder,
			unsigned depth, struct error *err)
{
	const struct warehouse *w = search->warehouse;
	SCOPED(children_release) struct children children = { w, folder };

	TRY(find_children(&children, err));
	for (size_t i = 0; search->budget && i < children.names.keys.count;
	     i++) {
		SCOPED(string_release)
		char *child = join(folder, children.names.keys.items[i].data);
		int rc = child ? is_table(w, child, err) : error_memory(err);

		search->budget--;
		if (rc == 0 && depth > 1)
			rc = search_below(search, child, depth - 1, err);
		if (rc == -EACCES)
			error_format(&search->refusal, "%s", err->message);
		else if (rc && rc != -ENODATA)
			return rc;
	}
	return 0;
}

static int check_for_tables(const struct warehouse *w, struct error *err)
{
	bool local = location_is_local(span_of(w->root));
	struct search search = { w, local ? SEARCH_LOCAL_FOLDERS :
					    SEARCH_REMOTE_FOLDERS };
	int rc = search_below(&search, w->root, SEARCH_DEPTH, err);

	/* Requests are too slow to settle it: a large bucket may pass. */
	if ((rc && rc != -ENODATA) || (!search.budget && !local))
		return MIN(rc, 0);
	if (*search.refusal.message)
		return error_set(err, -EACCES,
				 "no Iceberg table was found, but not all may "
				 "be listed: %s",
				 search.refusal.message);
	return error_set(err, -ENOENT,
			 "no Iceberg table is here or near below; give a "
			 "table's folder (the one that holds metadata/), a "
			 "*.metadata.json file, or a folder of tables");
}

int warehouse_new(struct catalog **out, const struct file_io *io,
		  const char *root, struct error *err)
{
	static const struct catalog_ops ops = { list, find, open_table,
						destroy };
	size_t root_bytes = strlen(root) + 1;
	struct warehouse *w = malloc(sizeof(*w) + root_bytes);
	int rc;

	if (!w)
		return error_memory(err);
	*w = (struct warehouse){ { &ops },
				 { io->env, storage_ref(io->remote) } };
	memcpy(w->root, root, root_bytes);
	rc = check_for_tables(w, err);
	if (rc < 0)
		destroy(&w->catalog);
	else
		*out = &w->catalog;
	return rc;
}
