#include "model/scan/diff.h"

#include "model/manifest/multiset.h"
#include "model/scan/diff_match.h"

/* The search for rows that one snapshot has, and the other does not. */
struct side {
	struct scan *scan;
	enum change change;
	const struct delete_index *ours, *theirs;
	bool they_add_equalities;
	struct delete_match our_match, their_match;
	struct multiset unshared;
	struct memo_holds used; /* by the last file, and likely by the next */
};

static void side_release(struct side *side)
{
	delete_match_release(&side->our_match);
	delete_match_release(&side->their_match);
	multiset_release(&side->unshared);
	memo_holds_release(&side->used);
}

struct fileset_query diff_files(const struct diff_query *query,
				enum change change,
				enum fileset_content content)
{
	bool added = change == CHANGE_INSERT;

	return (struct fileset_query){
		.context = query->context,
		.snapshot = added ? query->to : query->from,
		.content = content,
		.filter = selection_filter(
			selection_for(query->selection, change)),
		.subtracts = true,
		.other = added ? query->from : query->to,
	};
}

/* A file in both snapshots counts only where their deletes go further. */
static int add_shared(struct side *side, const struct manifest_entry *entry,
		      struct error *err)
{
	SCOPED(bitmap_release) roaring_bitmap_t *ours = NULL;
	SCOPED(bitmap_release) roaring_bitmap_t *theirs = NULL;
	SCOPED(memo_holds_release) struct memo_holds used = { 0 };
	struct scan_task task = { .entry = entry,
				  .live_under = side->ours,
				  .change = side->change };

	TRY(delete_index_match(side->ours, entry, &side->our_match, err));
	TRY(delete_index_match(side->theirs, entry, &side->their_match, err));
	if (side->they_add_equalities && side->their_match.equalities.count &&
	    !digest_equal(side->our_match.equalities_identity,
			  side->their_match.equalities_identity)) {
		task.dead_under = side->theirs;
		return vector_add(&side->scan->tasks, err, task);
	}
	if (!side->their_match.positions.count ||
	    digest_equal(side->our_match.positions_identity,
			 side->their_match.positions_identity))
		return 0;
	TRY(position_deletes_of(&ours, side->scan->context, &side->our_match,
				entry, &used, err));
	TRY(position_deletes_of(&theirs, side->scan->context,
				&side->their_match, entry, &used, err));
	memo_holds_release(&side->used);
	side->used = used;
	used = (struct memo_holds){ 0 };
	roaring_bitmap_andnot_inplace(theirs, ours);
	if (roaring_bitmap_is_empty(theirs))
		return 0;
	task.only = theirs;
	TRY(vector_add(&side->scan->tasks, err, task));
	theirs = NULL;
	return 0;
}

/* Gives 1 if the two snapshots' delete files are not the same. */
static int compare_deletes(struct side *side, const struct diff_query *query,
			   struct error *err)
{
	bool differ = false;

	for (enum change change = CHANGE_DELETE; change <= CHANGE_INSERT;
	     change++) {
		SCOPED(memo_release) const struct fileset *set = NULL;
		struct fileset_query files =
			diff_files(query, change, FILES_DELETES);

		TRY(fileset_get(&files, &set, err));
		differ |= set->entries.count > 0;
		for (size_t i = 0;
		     change != side->change && i < set->entries.count; i++)
			side->they_add_equalities |=
				set->entries.items[i]->content ==
				CONTENT_EQUALITY_DELETES;
	}
	return differ;
}

static int plan_side(struct scan *scan, const struct diff_query *query,
		     enum change change, struct error *err)
{
	SCOPED(side_release) struct side side = { scan, change };
	struct fileset_query files = diff_files(query, change, FILES_DATA);
	const struct fileset *set;
	int deletes_differ = compare_deletes(&side, query, err);

	TRY(deletes_differ);
	TRY(scan_keep_files(scan, &files, &set, err));
	if (set->entries.count || deletes_differ)
		TRY(scan_keep_deletes(scan, files.snapshot, &side.ours, err));
	for (size_t i = 0; i < set->entries.count; i++) {
		TRY(vector_add(
			&scan->tasks, err,
			(struct scan_task){ .entry = set->entries.items[i],
					    .live_under = side.ours,
					    .change = change }));
		if (deletes_differ)
			TRY(multiset_add(
				&side.unshared,
				manifest_entry_identity(set->entries.items[i]),
				err));
	}
	if (!deletes_differ)
		return 0;

	TRY(scan_keep_deletes(scan, files.other, &side.theirs, err));
	TRY(scan_keep_files(scan,
			    &(struct fileset_query){ .context = query->context,
						     .snapshot = files.snapshot,
						     .content = FILES_DATA,
						     .filter = files.filter },
			    &set, err));
	for (size_t i = 0; i < set->entries.count; i++)
		if (!multiset_take_entry(&side.unshared, set->entries.items[i]))
			TRY(add_shared(&side, set->entries.items[i], err));
	return 0;
}

static bool is_under(const struct snapshot *snapshot,
		     const struct schema *schema)
{
	return !snapshot || snapshot_details(snapshot).schema_id == schema->id;
}

/* Each side of the result is that side of a diff of its own two answers. */
static int plan_by_change_type(struct scan *scan,
			       const struct diff_query *query,
			       struct error *err)
{
	for (enum change change = CHANGE_DELETE; change <= CHANGE_INSERT;
	     change++) {
		struct diff_query one = *query;
		const struct scan *whole;

		one.selection = query->selection->sides[change];
		TRY(diff_get(&one, &whole, err));
		TRY(memo_holds_add(&scan->held, whole, err));
		for (size_t i = 0; i < whole->tasks.count; i++) {
			struct scan_task task = whole->tasks.items[i];

			if (task.change != change)
				continue;
			task.only = NULL;
			TRY(vector_add(&scan->tasks, err, task));
			if (whole->tasks.items[i].only &&
			    !(scan->tasks.items[scan->tasks.count - 1].only =
				      roaring_bitmap_copy(
					      whole->tasks.items[i].only)))
				return error_memory(err);
		}
	}
	return 0;
}

static int plan(struct scan *scan, const struct diff_query *query,
		struct error *err)
{
	size_t removing;

	if (query->selection && query->selection->sides[CHANGE_DELETE])
		return plan_by_change_type(scan, query, err);
	TRY(plan_side(scan, query, CHANGE_DELETE, err));
	removing = scan->tasks.count;
	TRY(plan_side(scan, query, CHANGE_INSERT, err));
	return removing && removing < scan->tasks.count ?
		       diff_match(scan, err) :
		       0;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct diff_query *query = input;
	struct scan *scan = value;

	scan_init(scan, query->context, query->schema, query->selection);
	/* Rows from under another schema need not have what this requires. */
	if (!is_under(query->from, query->schema) ||
	    !is_under(query->to, query->schema))
		TRY(scan_make_optional(scan, err));
	TRY(plan(scan, query, err));
	scan->memo.bytes = vector_bytes(&scan->tasks) +
			   vector_bytes(&scan->held) + scan->arena.bytes;
	for (size_t i = 0; i < scan->tasks.count; i++)
		scan->memo.bytes += bitmap_bytes(scan->tasks.items[i].only);
	return 0;
}

int diff_get(const struct diff_query *query, const struct scan **out,
	     struct error *err)
{
	static const struct memo_kind kind = { "diff", sizeof(struct scan),
					       build, scan_clear };
	struct fileset_query files =
		diff_files(query, CHANGE_INSERT, FILES_ALL);
	struct digest key = fileset_identity(&files);

	digest_add(&key, query->schema->identity);
	digest_add(&key, selection_identity(query->selection));
	return memo_get(table_context_cache(query->context), &kind, key, query,
			out, err);
}
