/* partitions/, and the K=V folders below it. */
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"
#include "model/base/stats.h"

/* The K=V steps that lead on from one folder. A memo. */
struct steps {
	struct memo memo;
	struct map names;
};

static int build_steps(void *value, const void *input, struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;
	const struct fileset_query *query = input;
	const struct partition *last = NULL;
	size_t taken = query->partition ? strlen(query->partition) + 1 : 0,
	       index;
	struct steps *steps = value;

	TRY(fileset_get(query, &set, err));
	for (size_t i = 0; i < set->entries.count; i++) {
		const struct partition *partition =
			set->entries.items[i]->partition;
		struct span rest;

		if (partition == last || partition->path.len <= taken)
			continue;
		last = partition;
		rest = span_after(partition->path, taken);
		TRY(map_add(&steps->names, span_split(&rest, '/'), &index,
			    err));
	}
	steps->memo.bytes = map_bytes(&steps->names);
	stats_add(COUNT_LISTINGS_BUILT, 1);
	return 0;
}

static void clear_steps(void *value)
{
	map_release(&((struct steps *)value)->names);
}

static const struct memo_kind steps_kind = { "partition steps",
					     sizeof(struct steps), build_steps,
					     clear_steps };

static struct fileset_query files_of(const struct visit *visit,
				     const struct node *node)
{
	struct fileset_query query = subject_files(&node->subject, FILES_ALL);

	query.context = visit->now->context;
	return query;
}

static int list_steps(const struct visit *visit, struct listing *listing,
		      struct error *err)
{
	SCOPED(memo_release) const struct steps *steps = NULL;
	struct fileset_query query = files_of(visit, visit->folder);

	TRY(memo_get(table_context_cache(query.context), &steps_kind,
		     fileset_identity(&query), &query, &steps, err));
	for (size_t i = 0; i < steps->names.keys.count; i++)
		TRY(listing_add(listing, steps->names.keys.items[i],
				NODE_FOLDER, err));
	return 0;
}

/*
 * From the listing if there has been one; else from just the likely manifests.
 */
static int check_step(const struct visit *visit, const struct node *child,
		      struct error *err)
{
	struct fileset_query query = files_of(visit, visit->folder);
	SCOPED(memo_release)
	const struct steps *steps =
		memo_peek(table_context_cache(query.context), &steps_kind,
			  fileset_identity(&query));
	SCOPED(memo_release) const struct fileset *set = NULL;

	if (steps)
		return map_find(&steps->names, span_of(child->name)) ==
				       MAP_ABSENT ?
			       node_absent(err) :
			       0;
	query = files_of(visit, child);
	TRY(fileset_get(&query, &set, err));
	return set->entries.count ? 0 : node_absent(err);
}

static int find_step(const struct visit *visit, struct node *child,
		     struct error *err);

static const struct node_kind partition_kind = {
	.children =
		(const struct child[]){
			{ .group = row_children },
			{ "files.tsv", &files_tsv },
			{ "data", .kind = &raw_files_kind,
			  .variant = FOLDER_DATA },
			{ 0 },
		},
	.find = find_step,
	.list = list_steps,
};

static int find_step(const struct visit *visit, struct node *child,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };

	if (!strchr(child->name, '=') &&
	    strlen(child->name) < NAME_SURELY_WHOLE)
		return node_absent(err);
	if (child->subject.partition)
		buffer_printf(&path, "%s/", child->subject.partition);
	buffer_puts(&path, child->name);
	TRY(buffer_check(&path, err));
	child->kind = &partition_kind;
	TRY(node_keep(child, buffer_span(&path), &child->subject.partition,
		      err));
	return check_step(visit, child, err);
}

static int prepare_partitions(const struct visit *visit, struct node *node,
			      struct error *err)
{
	(void)err;
	node->subject.partition_spelling =
		visit->now->context->partition_spelling;
	digest_add_number(&node->identity, node->subject.partition_spelling);
	return 0;
}

static bool is_respelled(const struct node *node, const struct metadata *now)
{
	return !now || node->subject.partition_spelling !=
			       now->context->partition_spelling;
}

const struct node_kind partitions_kind = { .prepare = prepare_partitions,
					   .has_moved = is_respelled,
					   .find = find_step,
					   .list = list_steps };
