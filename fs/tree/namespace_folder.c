/* A namespace of a catalog or a warehouse. Nothing here loads a table. */
#include "fs/report/lake.h"
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"
#include "fs/tree/tree.h"
#include "model/base/escape.h"
#include "model/base/limits.h"
#include "model/catalog/identifier.h"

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
	bool partial; /* the catalog withheld some, which may still be named */
	struct arena arena;
};

struct members_query {
	const struct node *folder;
	const char *name; /* one member's, or NULL for all */
};

/* A table or a namespace of the same name hides one of these. */
static const struct child own_files[] = {
	{ "README", &namespace_readme },
	{ "tables.tsv", &tables_tsv },
};

static const struct node_kind view_kind = {
	.children = (const struct child[]){ { "view.sql", &view_sql },
					    { "view.json", &view_json },
					    { 0 } },
};

static const struct report *find_own_file(struct span name)
{
	for (size_t i = 0; i < COUNT_OF(own_files); i++)
		if (span_is(name, own_files[i].name))
			return own_files[i].report;
	return NULL;
}

static int add_member(void *context, struct span name, enum catalog_kind kind,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer file_name = { 0 };
	struct members *members = context;
	struct member member = { arena_copy(&members->arena, name), kind };
	size_t index;

	if (!member.name)
		return error_memory(err);
	if (!name.len || strlen(member.name) != name.len)
		return error_damaged(err, "the catalog lists a name that is "
					  "empty or holds a NUL character");
	lake_put_name(&file_name, name);
	TRY(buffer_check(&file_name, err));
	TRY(map_add(&members->names, buffer_span(&file_name), &index, err));
	return index == members->all.count ?
		       vector_add(&members->all, err, member) :
		       0;
}

static int ask_for_all(const struct node *folder, struct members *members,
		       struct error *err)
{
	struct catalog *catalog = folder->tree->catalog;
	int rc = catalog->ops->list(
		catalog, folder->subject.name,
		&(struct catalog_visitor){ add_member, members }, err);

	members->partial = rc > 0;
	if (members->partial)
		node_log(folder, NULL, err);
	return MIN(rc, 0);
}

static int ask_for_one(const struct node *folder, struct span last,
		       struct members *members, struct error *err)
{
	SCOPED(arena_release) struct arena arena = { 0 };
	struct catalog *catalog = folder->tree->catalog;
	struct identifier name;
	enum catalog_kind kind;
	int rc;

	TRY(identifier_extend(&name, folder->subject.name, last, &arena, err));
	rc = catalog->ops->find(catalog, name, &kind, err);
	/* An absence is worth remembering too. A mere guess hides no file. */
	if (rc == -ENOENT || (rc == CATALOG_ASSUMED && find_own_file(last)))
		return 0;
	return rc < 0 ? rc : add_member(members, last, kind, err);
}

static int ask(void *value, const void *input, struct error *err)
{
	const struct members_query *query = input;
	struct members *members = value;
	int rc = query->name ? ask_for_one(query->folder, span_of(query->name),
					   members, err) :
			       ask_for_all(query->folder, members, err);

	members->memo.bytes = map_bytes(&members->names) +
			      vector_bytes(&members->all) +
			      members->arena.bytes;
	return rc;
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
	if (*out &&
	    (!(*out)->partial ||
	     map_find(&(*out)->names, span_of(file_name)) != MAP_ABSENT))
		return 0;
	memo_drop(*out);
	*out = NULL;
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
	struct subject *subject = &child->subject;
	const struct member *member;
	size_t index;

	TRY(get_likely_members(visit->folder, child->name, &members, err));
	index = map_find(&members->names, span_of(child->name));
	if (index == MAP_ABSENT)
		return node_absent(err);
	member = &members->all.items[index];
	TRY(identifier_extend(&subject->name, subject->name,
			      span_of(member->name), &child->arena, err));
	digest_add_number(&child->identity, member->kind);
	if (member->kind == CATALOG_TABLE) {
		child->kind = &table_kind;
		child->modified_ms =
			0; /* until it is loaded, and has its own */
		return tree_table(child->tree, child->identity, subject->name,
				  &subject->table, err);
	}
	child->kind =
		member->kind == CATALOG_VIEW ? &view_kind : &namespace_kind;
	if (child->kind == &namespace_kind &&
	    subject->name.count == LIMIT_NAME_LEVELS)
		return error_limit(err, "the nesting of namespaces",
				   LIMIT_NAME_LEVELS - 1);
	return 0;
}

static int find_child(const struct visit *visit, struct node *child,
		      struct error *err)
{
	const struct report *report = find_own_file(span_of(child->name));
	int rc;

	child->subject.catalog = child->tree->catalog;
	rc = find_member(visit, child, err);
	/* Some catalogs forbid every name that we have no right to, real or
	 * not. */
	if (!report || (rc != -ENOENT && rc != -EACCES))
		return rc;
	node_bind_report(child, NULL, report);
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
	for (size_t i = 0; i < COUNT_OF(own_files); i++)
		TRY(listing_add(listing, span_of(own_files[i].name), NODE_FILE,
				err));
	return 0;
}

const struct node_kind namespace_kind = {
	.children =
		(const struct child[]){ { STATUS_FOLDER, .kind = &status_kind,
					  .exists = kinds_at_root },
					{ 0 } },
	.find = find_child,
	.list = list_members,
	.changes = true,
};
