#include "fs/tree/tree.h"

#include "fs/tree/kinds.h"
#include "model/base/budget.h"

#define LOCAL_REFRESH_MS 2000
#define REMOTE_REFRESH_MS 30000

static size_t place_of(const struct tree *tree, struct digest identity)
{
	size_t low = 0, high = tree->tables.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (memcmp(&tree->tables.items[middle]->identity, &identity,
			   sizeof(identity)) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int insert(struct tree *tree, size_t at, struct digest identity,
		  struct table *table, struct error *err)
{
	SCOPED(pointer_release)
	struct tree_table *entry = malloc(sizeof(*entry));
	struct tree_table **items;

	if (!entry)
		return error_memory(err);
	TRY(vector_add(&tree->tables, err, NULL));
	*entry = (struct tree_table){ .identity = identity,
				      .table = table_ref(table) };
	items = tree->tables.items;
	memmove(items + at + 1, items + at,
		(tree->tables.count - 1 - at) * sizeof(*items));
	items[at] = entry;
	entry = NULL;
	return 0;
}

int tree_table(struct tree *tree, struct digest identity,
	       struct identifier name, struct table **out, struct error *err)
{
	size_t at;
	int rc = 0;

	pthread_mutex_lock(&tree->lock);
	at = place_of(tree, identity);
	if (at < tree->tables.count &&
	    digest_equal(tree->tables.items[at]->identity, identity))
		*out = table_ref(tree->tables.items[at]->table);
	else if ((rc = table_new_named(out, tree->catalog, name, err)) == 0)
		rc = insert(tree, at, identity, *out, err);
	pthread_mutex_unlock(&tree->lock);
	return rc;
}

int tree_connect(struct tree *tree, struct environment *env, const char *source,
		 struct error *err)
{
	SCOPED(table_release) struct table *table = NULL;
	SCOPED(metadata_release) struct metadata *first = NULL;
	struct connection connection = { 0 };

	pthread_mutex_init(&tree->lock, NULL);
	pthread_mutex_init(&tree->journals.lock, NULL);
	tree->env = env;
	budget_set(env->memory_bytes, env->threads);
	TRY(environment_start(env, err));
	TRY(catalog_connect(&connection, env, source, err));
	tree->catalog = connection.catalog;
	if (connection.table) {
		TRY(table_new(&table, connection.table, err));
		TRY(insert(tree, 0, (struct digest){ 0 }, table, err));
		TRY(table_acquire(table, &first, err));
	}
	if (env->refresh_ms == UNKNOWN)
		env->refresh_ms = connection.remote ? REMOTE_REFRESH_MS :
						      LOCAL_REFRESH_MS;
	return 0;
}

int tree_make_root(struct tree *tree, bool spreadsheet, struct error *err)
{
	struct table *table =
		tree->catalog ? NULL : tree->tables.items[0]->table;
	struct subject subject = { .env = tree->env,
				   .table = table,
				   .spreadsheet = spreadsheet };

	TRY(buffer_check(&tree->settings, err));
	subject.settings = buffer_text(&tree->settings);
	return node_new_root(&tree->root, tree,
			     table ? &table_kind : &namespace_kind, &subject,
			     err);
}

static int step_into(struct node **at, struct span step, struct error *err)
{
	SCOPED(string_release) char *name = strndup(step.data, step.len);
	struct node *next;

	if (!name)
		return error_memory(err);
	if (!*name || !strcmp(name, "."))
		return 0;
	if (!strcmp(name, ".."))
		next = node_ref((*at)->parent ? (*at)->parent : *at);
	else
		TRY(node_lookup(*at, name, &next, err));
	node_unref(*at);
	*at = next;
	return 0;
}

/* Our links never lead to another link, so this cannot go round. */
static int walk(struct node **at, struct span path, struct error *err)
{
	while (path.len) {
		SCOPED(node_release) struct node *link = NULL;

		TRY(step_into(at, span_split(&path, '/'), err));
		if ((*at)->kind->type != NODE_LINK)
			continue;
		link = *at;
		*at = node_ref(link->parent);
		TRY(walk(at, span_of(link->target), err));
	}
	return 0;
}

int tree_resolve(struct tree *tree, const char *path, struct node **out,
		 struct error *err)
{
	SCOPED(node_release) struct node *at = node_ref(tree->root);

	TRY(walk(&at, span_of(path), err));
	*out = node_ref(at);
	return 0;
}

void tree_release(struct tree *tree)
{
	node_unref(tree->root);
	for (size_t i = 0; i < tree->tables.count; i++)
		tree_table_free(tree->tables.items[i]);
	vector_release(&tree->tables);
	/* Cached values hold storage, which may lean on the catalog. */
	if (tree->env && tree->env->derived)
		environment_drop_caches(tree->env);
	if (tree->catalog)
		tree->catalog->ops->destroy(tree->catalog);
	journals_release(&tree->journals);
	buffer_release(&tree->settings);
}
