/* A namespace of a catalog or a warehouse. Nothing here loads a table. */
#include "fs/tree/kinds.h"
#include "fs/tree/tree.h"
#include "model/base/escape.h"

#define STATUS_NAME ".icebergfs"
#define MOST_LEVELS 64
#define MOST_ROUNDS_BACK 10000

struct member {
	const char *name; /* as the catalog has it */
	enum catalog_kind kind;
};

/* What the catalog said during one refresh interval. A memo. */
struct members {
	struct memo memo;
	struct map names; /* as files; numbers the members */
	VECTOR(struct member) all;
	struct arena arena;
};

struct members_query {
	const struct node *folder;
	const char *name; /* one member's, or NULL for all */
};

/* A node in a catalog keeps the catalog's name for it in `target`. */
static struct identifier identify(const struct node *folder, const char *last,
				  const char **levels)
{
	const char **at = levels + MOST_LEVELS;

	if (last)
		*--at = last;
	for (; folder->parent; folder = folder->parent)
		*--at = folder->target;
	return (struct identifier){ at, (size_t)(levels + MOST_LEVELS - at) };
}

static int add_member(void *context, struct span name, enum catalog_kind kind,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer file_name = { 0 };
	struct members *members = context;
	struct member member = { arena_copy(&members->arena, name), kind };
	size_t index;

	if (kind == CATALOG_VIEW)
		return 0;
	if (!member.name)
		return error_memory(err);
	if (!name.len || strlen(member.name) != name.len)
		return error_damaged(err, "the catalog lists a name that is "
					  "empty or holds a NUL character");
	name_escape(&file_name, name, span_is(name, STATUS_NAME) ? "." : "");
	name_shorten(&file_name, 0);
	TRY(buffer_check(&file_name, err));
	TRY(map_add(&members->names, buffer_span(&file_name), &index, err));
	return index == members->all.count ?
		       vector_add(&members->all, err, member) :
		       0;
}

static int ask(void *value, const void *input, struct error *err)
{
	const struct members_query *query = input;
	struct catalog *catalog = query->folder->tree->catalog;
	const char *levels[MOST_LEVELS];
	struct identifier identifier =
		identify(query->folder, query->name, levels);
	struct members *members = value;
	enum catalog_kind kind;
	int rc;

	if (!query->name)
		rc = catalog->ops->list(
			catalog, identifier,
			&(struct catalog_visitor){ add_member, members }, err);
	else if ((rc = catalog->ops->find(catalog, identifier, &kind, err)) ==
		 0)
		rc = add_member(members, span_of(query->name), kind, err);
	else if (rc == -ENOENT) /* worth remembering too */
		rc = 0;
	members->memo.bytes = map_bytes(&members->names) +
			      vector_bytes(&members->all) +
			      members->arena.bytes;
	return MIN(rc, 0);
}

static void clear(void *value)
{
	struct members *members = value;

	map_release(&members->names);
	vector_release(&members->all);
	arena_release(&members->arena);
}

static const struct memo_kind members_kind = { "namespace",
					       sizeof(struct members), ask,
					       clear };

static struct digest key_of(const struct members_query *query, uint64_t age)
{
	struct digest key = query->folder->identity;

	digest_add_text(&key, query->name);
	digest_add_number(&key, query->folder->tree->round - age);
	return key;
}

static bool has_member(const struct members *members, const char *name)
{
	for (size_t i = 0; i < members->all.count; i++)
		if (!strcmp(members->all.items[i].name, name))
			return true;
	return false;
}

static int get_members(const struct members_query *query,
		       const struct members **out, struct error *err)
{
	struct cache *cache = query->folder->subject.env->derived;
	int rc = memo_get(cache, &members_kind, key_of(query, 0), query, out,
			  err);

	/*
	 * While the catalog is down, a name that was there a while ago still
	 * leads on.
	 */
	for (uint64_t age = 1;
	     rc == -EIO && query->name &&
	     age <= MIN(query->folder->tree->round, MOST_ROUNDS_BACK);
	     age++) {
		SCOPED(memo_release)
		const struct members *one =
			memo_peek(cache, &members_kind, key_of(query, age));
		SCOPED(memo_release)
		const struct members *all = memo_peek(
			cache, &members_kind,
			key_of(&(struct members_query){ query->folder }, age));
		const struct members *last = one ? one : all;

		if (last && !has_member(last, query->name))
			break;
		if (last) {
			node_log(query->folder, query->name, err);
			*out = memo_hold(last);
			return 0;
		}
	}
	return rc;
}

/* The listing if it is at hand, or a shortened name needs it; else one name. */
static int get_likely_members(const struct node *folder, const char *file_name,
			      const struct members **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	struct members_query query = { folder };

	*out = memo_peek(folder->subject.env->derived, &members_kind,
			 key_of(&query, 0));
	if (*out)
		return 0;
	unescape_percent(&name, span_of(file_name));
	TRY(buffer_check(&name, err));
	if (strlen(buffer_text(&name)) != name.len)
		return node_absent(err);
	if (strlen(file_name) < NAME_SURELY_WHOLE)
		query.name = buffer_text(&name);
	return get_members(&query, out, err);
}

static int find_member(const struct visit *visit, struct node *child,
		       struct error *err)
{
	SCOPED(memo_release) const struct members *members = NULL;
	const char *levels[MOST_LEVELS];
	const struct member *member;
	size_t index;

	TRY(get_likely_members(visit->folder, child->name, &members, err));
	index = map_find(&members->names, span_of(child->name));
	if (index == MAP_ABSENT)
		return node_absent(err);
	member = &members->all.items[index];
	TRY(node_keep(child, span_of(member->name), &child->target, err));
	digest_add_number(&child->identity, member->kind);
	child->kind =
		member->kind == CATALOG_TABLE ? &table_kind : &namespace_kind;
	if (member->kind == CATALOG_TABLE)
		return tree_table(child->tree, child->identity,
				  identify(child, NULL, levels),
				  &child->subject.table, err);
	if (identify(child, NULL, levels).count == MOST_LEVELS)
		return error_limit(err, "the nesting of namespaces",
				   MOST_LEVELS - 1);
	return 0;
}

static int list_members(const struct visit *visit, struct listing *listing,
			struct error *err)
{
	SCOPED(memo_release) const struct members *members = NULL;

	TRY(get_members(&(struct members_query){ visit->folder }, &members,
			err));
	for (size_t i = 0; i < members->all.count; i++)
		TRY(listing_add(listing, members->names.keys.items[i],
				NODE_FOLDER, err));
	return 0;
}

const struct node_kind namespace_kind = {
	.children = (const struct child[]){ { STATUS_NAME, .kind = &status_kind,
					      .exists = kinds_at_root },
					    { 0 } },
	.find = find_member,
	.list = list_members,
	.changes = true,
};
