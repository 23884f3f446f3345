#include "model/catalog/metastore.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "model/base/log.h"
#include "model/catalog/identifier.h"
#include "model/catalog/pointer.h"

struct source {
	struct table_source source;
	struct metastore *metastore;
	struct identifier name;
	struct pointer pointer;
	char reason[64];
	struct arena arena;
};

static bool is_type(struct span type, const char *wanted)
{
	return type.len == strlen(wanted) &&
	       !strncasecmp(type.data, wanted, type.len);
}

/* False for what is not Iceberg's, such as a Hive or a Delta table. */
static bool classify(struct span type, enum catalog_kind *out)
{
	*out = is_type(type, METASTORE_VIEW) ? CATALOG_VIEW : CATALOG_TABLE;
	return *out == CATALOG_VIEW || is_type(type, METASTORE_TABLE);
}

int metastore_add_name(struct catalog_names *out, struct span name,
		       struct span type, struct error *err)
{
	enum catalog_kind kind;

	return classify(type, &kind) ? catalog_names_add(out, kind, name, err) :
				       0;
}

void metastore_entry_release(struct metastore_entry *entry)
{
	buffer_release(&entry->type);
	buffer_release(&entry->location);
}

static void explain_foreign(const struct metastore *metastore,
			    struct identifier name, struct buffer *type)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	identifier_put(&text, name, '.');
	log_problem("%s is in %s, but is not an Iceberg table: its table_type "
		    "is %s",
		    buffer_text(&text), metastore->ops->title,
		    type->len ? buffer_text(type) : "not set");
}

/* Gives 1 with the kind of a table or a view, or else 0. */
static int get(struct metastore *metastore, struct identifier name,
	       struct metastore_entry *out, enum catalog_kind *kind,
	       struct error *err)
{
	int rc;

	if (metastore->ops->is_flat ? name.count != 2 : !name.count)
		return 0;
	rc = metastore->ops->get(metastore, name, out, err);
	if (rc <= 0)
		return error_wrap(err, rc, "%s", metastore->ops->title);
	TRY(buffer_check(&out->type, err));
	TRY(buffer_check(&out->location, err));
	if (classify(buffer_span(&out->type), kind))
		return 1;
	explain_foreign(metastore, name, &out->type);
	return 0;
}

/* As get(), for a name that is wanted as one kind. */
static int get_as(struct metastore *metastore, struct identifier name,
		  enum catalog_kind wanted, struct metastore_entry *out,
		  struct error *err)
{
	enum catalog_kind kind;
	int rc = get(metastore, name, out, &kind, err);

	TRY(rc);
	return rc && kind == wanted ? 0 : identifier_absent(name, err);
}

static bool is_too_deep(const struct metastore *metastore,
			struct identifier namespace)
{
	return metastore->ops->is_flat && namespace.count > 1;
}

static int list(struct catalog *catalog, struct identifier namespace,
		const struct catalog_visitor *visitor, struct error *err)
{
	SCOPED(catalog_names_release) struct catalog_names names = { 0 };
	struct metastore *metastore = (struct metastore *)catalog;
	int rc =
		is_too_deep(metastore, namespace) ?
			0 :
			metastore->ops->list(metastore, namespace, &names, err);

	TRY(error_wrap(err, rc, "%s", metastore->ops->title));
	return rc ? catalog_names_visit(&names, visitor, err) :
		    identifier_absent(namespace, err);
}

static int find(struct catalog *catalog, struct identifier name,
		enum catalog_kind *out, struct error *err)
{
	SCOPED(metastore_entry_release) struct metastore_entry entry = { 0 };
	struct metastore *metastore = (struct metastore *)catalog;
	int recorded = get(metastore, name, &entry, out, err);
	int rc = !name.count;

	TRY(recorded);
	if (recorded && *out == CATALOG_TABLE)
		return 0;
	if (name.count && !is_too_deep(metastore, name))
		rc = metastore->ops->has_namespace(metastore, name, err);
	TRY(error_wrap(err, rc, "%s", metastore->ops->title));
	if (rc)
		*out = CATALOG_NAMESPACE;
	if (rc == CATALOG_ASSUMED)
		return rc;
	return rc || recorded ? 0 : identifier_absent(name, err);
}

static int load_table(struct table_source *base, const struct metadata *known,
		      struct metadata **out, struct error *err)
{
	SCOPED(metastore_entry_release) struct metastore_entry entry = { 0 };
	struct source *source = (struct source *)base;

	TRY(get_as(source->metastore, source->name, CATALOG_TABLE, &entry,
		   err));
	return pointer_follow(&source->pointer, buffer_span(&entry.location),
			      (struct span){ 0 }, known, out, err);
}

static void destroy_table(struct table_source *base)
{
	arena_release(&((struct source *)base)->arena);
	free(base);
}

static int open_table(struct catalog *catalog, struct identifier name,
		      struct table_source **out, struct error *err)
{
	static const struct table_source_ops ops = { load_table,
						     destroy_table };
	struct metastore *metastore = (struct metastore *)catalog;
	struct source *source = malloc(sizeof(*source));
	int rc;

	if (!source)
		return error_memory(err);
	*source = (struct source){
		.source = { &ops },
		.metastore = metastore,
		.pointer = { .io = metastore->io,
			     .reason = source->reason,
			     .folder = metastore->folder },
	};
	snprintf(source->reason, sizeof(source->reason), "%s points at it",
		 metastore->ops->title);
	rc = identifier_copy(&source->name, name, &source->arena, err);
	if (rc < 0)
		destroy_table(&source->source);
	else
		*out = &source->source;
	return rc;
}

static int read_view(struct catalog *catalog, struct identifier name,
		     struct buffer *out, struct error *err)
{
	SCOPED(metastore_entry_release) struct metastore_entry entry = { 0 };
	struct metastore *metastore = (struct metastore *)catalog;
	const struct pointer pointer = { .io = metastore->io,
					 .folder = metastore->folder };

	TRY(get_as(metastore, name, CATALOG_VIEW, &entry, err));
	return pointer_read_view(&pointer, buffer_span(&entry.location), out,
				 err);
}

static void destroy(struct catalog *catalog)
{
	struct metastore *metastore = (struct metastore *)catalog;

	metastore->ops->release(metastore);
	storage_unref(metastore->io.remote);
	free(metastore->folder);
	free(metastore);
}

int metastore_new(struct catalog **out, const struct metastore_ops *ops,
		  const struct file_io *io, const struct properties *settings,
		  struct error *err)
{
	static const struct catalog_ops catalog_ops = {
		.list = list,
		.find = find,
		.open_table = open_table,
		.read_view = read_view,
		.destroy = destroy,
	};
	struct metastore *metastore = calloc(1, ops->struct_bytes);
	int rc;

	if (!metastore)
		return error_memory(err);
	*metastore = (struct metastore){
		.catalog = { &catalog_ops },
		.ops = ops,
		.io = { io->env, storage_ref(io->remote) },
		.folder = getcwd(NULL, 0),
	};
	rc = ops->start(metastore, settings, err);
	if (rc < 0)
		destroy(&metastore->catalog);
	else
		*out = &metastore->catalog;
	return MIN(rc, 0);
}
