#include "model/manifest/fileset.h"

#include "model/base/stats.h"
#include "model/manifest/file_pruning.h"
#include "model/manifest/multiset.h"
#include "model/manifest/partition_runs.h"
#include "model/manifest/shortfall.h"

static const struct filter *pruning_filter(const struct fileset_query *query)
{
	return query->context->io.env->no_pruning ? NULL : query->filter;
}

struct digest fileset_identity(const struct fileset_query *query)
{
	struct digest key = query->context->identity;

	digest_add(&key, snapshot_identity(query->snapshot));
	digest_add_number(&key, query->content * 2 + query->subtracts);
	digest_add_text(&key, query->partition);
	digest_add_text(&key, query->manifest);
	digest_add(&key, snapshot_identity(query->other));
	if (query->file)
		digest_add_text(&key, query->file);
	else if (pruning_filter(query))
		digest_add(&key, query->filter->identity);
	return key;
}

static bool wants(const struct fileset_query *query,
		  const struct manifest_file *file)
{
	const struct partition_type *spec =
		table_context_spec(query->context, file->spec_id);

	if (!(query->content &
	      (file->holds_deletes ? FILES_DELETES : FILES_DATA)))
		return false;
	if (query->manifest && !span_is(file->path, query->manifest))
		return false;
	if (pruning_filter(query) &&
	    !pruning_keeps_manifest(query->filter, query->context, file))
		return false;
	return !query->partition || !spec ||
	       partition_may_match(spec,
				   file->summary_count ==
						   spec->spec->field_count ?
					   file->summaries :
					   NULL,
				   span_of(query->partition));
}

/*
 * Lists the wanted manifests of `own`, but none that `except` has too. Most of
 * those are found without a search, as a commit keeps the old rows in order.
 */
static int list_group(struct manifest_group *group,
		      const struct fileset_query *query,
		      const struct list_front *own,
		      const struct list_front *except, struct error *err)
{
	SCOPED(multiset_release) struct multiset shared = { 0 };
	struct digest identity = { 0 };

	for (size_t i = 0; i < list_front_rows(except); i++) {
		const struct manifest_file *file =
			&except->list->files.items[i];

		if (i >= except->ends[file->holds_deletes])
			continue;
		TRY(manifest_identity(query->context, file, &identity, err));
		TRY(multiset_add(&shared, identity, err));
	}
	for (size_t i = list_front_rows(own); i-- > 0;) {
		const struct manifest_file *file = &own->list->files.items[i];

		if (i >= own->ends[file->holds_deletes] || !wants(query, file))
			continue;
		if (shared.copies.count)
			TRY(manifest_identity(query->context, file, &identity,
					      err));
		if (!multiset_take(&shared, identity))
			TRY(vector_add(&group->files, err, file));
	}
	return 0;
}

static int load_manifests(struct fileset *set,
			  const struct fileset_query *query,
			  struct kept_files *kept, struct multiset *others,
			  struct error *err)
{
	SCOPED(memo_release) const struct manifest_list *other = NULL;
	SCOPED(manifest_group_release) struct manifest_group theirs = { 0 };
	struct list_front own_front, other_front;

	if (query->snapshot)
		TRY(manifest_list_get(query->context, query->snapshot,
				      &set->list, err));
	if (query->subtracts && query->other)
		TRY(manifest_list_get(query->context, query->other, &other,
				      err));
	own_front.list = set->list;
	other_front.list = other;
	list_fronts_find(&own_front, &other_front);
	TRY(list_group(&set->group, query, &own_front, &other_front, err));
	set->manifests_read = set->group.files.count;
	TRY(pruning_filter(query) ?
		    pruning_load(query->filter, query->context, &set->group,
				 kept, err) :
		    manifest_group_load(&set->group, query->context, err));
	/* The few manifests that a commit changed say nothing of its totals. */
	if (query->snapshot &&
	    (!other || set->group.files.count == set->list->files.count)) {
		struct file_tally tally = file_tally_of(&set->group);

		/* Unlike a total, what a commit added is its own count. */
		if (tally.open_ended && !tally.found[0] &&
		    set->group.files.count == set->list->files.count &&
		    !tally.open_ended->holds_deletes &&
		    snapshot_summary(query->snapshot).added_data_files > 0)
			return error_damaged(
				err,
				"manifest %s: cut short: no manifest has the "
				"files that its snapshot added",
				tally.open_ended->path.data);
		shortfall_log(query->snapshot, set->list, &tally);
	}
	if (!other || !set->group.files.count)
		return 0;
	/*
	 * Their copy of a file may have other metrics, so those do not count.
	 */
	TRY(list_group(&theirs, query, &other_front, &own_front, err));
	TRY(manifest_group_load(&theirs, query->context, err));
	for (size_t i = 0; i < theirs.files.count; i++)
		for (size_t k = 0; k < theirs.manifests[i]->entries.count; k++)
			TRY(multiset_add(
				others,
				manifest_entry_identity(
					&theirs.manifests[i]->entries.items[k]),
				err));
	return 0;
}

static struct span location_at(const void *entries, size_t index)
{
	return manifest_entry_path(
		((const struct manifest_entry *const *)entries)[index]);
}

int fileset_add(struct fileset *set, const struct manifest_entry *entry,
		struct error *err)
{
	set->record_count = count_add(set->record_count, entry->record_count);
	set->size_bytes = count_add(set->size_bytes, entry->size_bytes);
	return vector_add(&set->entries, err, entry);
}

/* `marks` is optional, and has a zero for each entry that is pruned. */
static int add_run(struct fileset *set, const struct manifest *manifest,
		   struct entry_run run, const char *marks,
		   struct multiset *others, struct error *err)
{
	for (size_t i = run.start; i < run.end; i++) {
		const struct manifest_entry *entry =
			&manifest->entries.items[i];
		bool is_shared = multiset_take_entry(others, entry);

		if (marks && !marks[i])
			continue;
		if (is_shared)
			set->shared_row_ids +=
				hash_number((uint64_t)entry->first_row_id);
		else
			TRY(fileset_add(set, entry, err));
	}
	return 0;
}

static int add_files(struct fileset *set, const struct fileset_query *query,
		     struct error *err)
{
	SCOPED(kept_files_release) struct kept_files kept = { 0 };
	SCOPED(multiset_release) struct multiset others = { 0 };
	SCOPED(vector_release) struct entry_runs runs = { 0 };

	TRY(load_manifests(set, query, &kept, &others, err));
	for (size_t i = 0; i < set->group.files.count; i++) {
		const struct manifest *manifest = set->group.manifests[i];
		const char *marks = kept.marks ? kept.marks[i].data : NULL;

		TRY(partition_runs_find(query->context, manifest,
					span_of(query->partition), &runs, err));
		for (size_t k = 0; k < runs.count; k++)
			TRY(add_run(set, manifest, runs.items[k], marks,
				    &others, err));
	}
	return 0;
}

/* Picks from the set of all files, which the folders of single files share. */
static int add_one_file(struct fileset *set, const struct fileset_query *query,
			struct error *err)
{
	struct fileset_query all = *query;
	const struct manifest_entry *const *entries;
	size_t first;

	all.content = FILES_ALL;
	all.file = NULL;
	all.filter = NULL;
	TRY(fileset_get(&all, &set->whole, err));
	TRY(file_names_find_location(&set->whole->names, span_of(query->file),
				     &first, err));
	set->list = memo_hold(set->whole->list);
	entries = set->whole->entries.items;
	if (!(query->content &
	      (entries[first]->content == CONTENT_DATA ? FILES_DATA :
							 FILES_DELETES)))
		return 0;
	set->manifests_read = 1;
	for (size_t i = first; i < set->whole->entries.count; i++)
		if (i == first ||
		    (file_names_is_repeat(&set->whole->names, i) &&
		     entries[i]->content == entries[first]->content &&
		     !strcmp(entries[i]->path, query->file)))
			TRY(fileset_add(set, entries[i], err));
	return 0;
}

int fileset_finish(struct fileset *set, struct error *err)
{
	set->names = (struct file_names){ set->entries.items,
					  set->entries.count, location_at };
	TRY(file_names_build(&set->names, err));
	set->memo.bytes = vector_bytes(&set->entries) +
			  file_names_bytes(&set->names) +
			  2 * vector_bytes(&set->group.files);
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct fileset_query *query = input;
	struct fileset *set = value;

	TRY(query->file ? add_one_file(set, query, err) :
			  add_files(set, query, err));
	TRY(fileset_finish(set, err));
	stats_add(COUNT_LISTINGS_BUILT, !query->file);
	return 0;
}

void fileset_clear(void *value)
{
	struct fileset *set = value;

	file_names_release(&set->names);
	vector_release(&set->entries);
	manifest_group_release(&set->group);
	memo_drop(set->list);
	memo_drop(set->whole);
}

int fileset_get(const struct fileset_query *query, const struct fileset **out,
		struct error *err)
{
	static const struct memo_kind kind = { "fileset",
					       sizeof(struct fileset), build,
					       fileset_clear };

	return memo_get(table_context_cache(query->context), &kind,
			fileset_identity(query), query, out, err);
}

void fileset_pass_by(const struct fileset *set)
{
	memo_pass_by(set);
	manifest_list_pass_by(set->list);
}

const struct manifest_file *
fileset_manifest_of(const struct fileset *set,
		    const struct manifest_entry *entry)
{
	size_t i = 0;

	set = set->whole ? set->whole : set;
	while ((uintptr_t)entry -
		       (uintptr_t)set->group.manifests[i]->entries.items >=
	       set->group.manifests[i]->entries.count * sizeof(*entry))
		i++;
	return set->group.files.items[i];
}
