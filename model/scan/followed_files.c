#include "model/scan/followed_files.h"

#include "model/scan/erasures.h"

#define NO_PLACE SIZE_MAX

struct builder {
	struct followed_files *all;
	const struct table_context *context;
	struct delete_index index;
	/* Places in the index, until it is sorted. */
	struct file_places deletes;
	struct delete_match match;
};

/* An entry that a snapshot gains or loses. */
struct move {
	struct fileset_cursor at;
	enum change change;
	uint32_t snapshot;
	bool is_wanted; /* its rows count as a change */
};

static void file_places_release(struct file_places *places)
{
	digest_table_release(&places->places);
	vector_release(&places->copies);
}

static void builder_release(struct builder *b)
{
	vector_release(&b->index.items);
	file_places_release(&b->deletes);
	delete_match_release(&b->match);
}

static size_t place_of(const struct file_places *places,
		       const struct manifest_entry *entry)
{
	if (!places->places.count)
		return NO_PLACE;
	return digest_table_probe(&places->places,
				  manifest_entry_identity(entry))
		       ->value -
	       1;
}

/* Gives the entry the next place, with no copies yet. */
static int add_place(struct file_places *places,
		     const struct manifest_entry *entry, size_t *out,
		     struct error *err)
{
	*out = places->copies.count;
	TRY(digest_table_reserve(&places->places, 1, err));
	TRY(vector_add(&places->copies, err, 0));
	digest_table_claim(&places->places, manifest_entry_identity(entry))
		->value = *out + 1;
	return 0;
}

/* A snapshot may list a file twice. It lives for as long as any copy does. */
static void count_copy(size_t *copies, const struct move *move,
		       struct lifetime *life)
{
	if (move->change == CHANGE_INSERT)
		++*copies;
	else if (*copies)
		--*copies;
	life->died = *copies ? FOREVER : move->snapshot;
}

/* A delete file that comes back, as after a rollback, has a second life. */
static int move_delete(struct builder *b, const struct move *move,
		       struct error *err)
{
	size_t place = place_of(&b->deletes, move->at.entry);

	if (place == NO_PLACE || !b->deletes.copies.items[place]) {
		if (move->change == CHANGE_DELETE)
			return 0; /* a filter has pruned it before */
		TRY(add_place(&b->deletes, move->at.entry, &place, err));
		TRY(delete_index_add(&b->index, b->context, &move->at,
				     (struct lifetime){ move->snapshot }, err));
	}
	count_copy(&b->deletes.copies.items[place], move,
		   &b->index.items.items[place].life);
	return 0;
}

static int move_data(struct builder *b, const struct move *move,
		     struct error *err)
{
	struct followed_files *all = b->all;
	const struct manifest_entry *entry = move->at.entry;
	bool comes = move->change == CHANGE_INSERT;
	size_t place = place_of(&all->by_identity, entry);
	struct followed_file *file;

	if (place == NO_PLACE) {
		TRY(delete_index_match(&b->index, entry, &b->match, err));
		if (!b->match.positions.count && !b->match.equalities.count)
			return 0;
		TRY(add_place(&all->by_identity, entry, &place, err));
		TRY(vector_add(
			&all->files, err,
			(struct followed_file){
				entry, move->at.origin,
				.life.born = comes ? move->snapshot : 0 }));
	}
	file = &all->files.items[place];
	count_copy(&all->by_identity.copies.items[place], move, &file->life);
	return move->is_wanted ?
		       vector_add(&file->whole, err, move->snapshot - !comes) :
		       0;
}

static int move_files(struct builder *b, struct move move,
		      enum fileset_content content, struct error *err)
{
	while (fileset_next(&move.at)) {
		if (move.at.entry->content == CONTENT_DATA) {
			if (content == FILES_DATA)
				TRY(move_data(b, &move, err));
		} else if (content == FILES_DELETES) {
			TRY(move_delete(b, &move, err));
		}
	}
	return 0;
}

/* `first` is optional: the files that are there before the first step. */
static int move_all(struct builder *b, const struct fileset *first,
		    struct steps steps, enum fileset_content content,
		    struct error *err)
{
	if (first)
		TRY(move_files(b, (struct move){ { first }, CHANGE_INSERT },
			       content, err));
	for (uint32_t i = 0; i < steps.count; i++) {
		const struct step *step = &steps.items[i];

		for (enum change change = CHANGE_DELETE;
		     change <= CHANGE_INSERT; change++)
			TRY(move_files(b,
				       (struct move){ { step->files[change] },
						      change,
						      i + 1,
						      !step->keeps_rows },
				       content, err));
	}
	return 0;
}

/* The contents of the files that come or go, where that can change rows. */
static enum fileset_content changed_content(struct steps steps)
{
	enum fileset_content content = 0;

	for (size_t i = 0; i < steps.count; i++) {
		for (enum change change = CHANGE_DELETE;
		     !steps.items[i].keeps_rows && change <= CHANGE_INSERT;
		     change++) {
			const struct fileset *set =
				steps.items[i].files[change];

			for (size_t k = 0; k < set->entries.count; k++)
				content |= set->entries.items[k]->target ?
						   FILES_DELETES :
						   FILES_DATA;
		}
	}
	return content;
}

static struct fileset_query first_files(struct steps steps,
					enum fileset_content content)
{
	const struct diff_query *diff = &steps.items->diff;

	return (struct fileset_query){
		.context = diff->context,
		.snapshot = diff->from,
		.content = content,
		.filter = selection_filter(diff->selection),
	};
}

int followed_files_build(struct followed_files *all, struct scan *scan,
			 struct steps steps, struct error *err)
{
	SCOPED(builder_release)
	struct builder b = { all, scan->context,
			     .index.spans_snapshots = true };
	enum fileset_content changed = changed_content(steps);
	struct fileset_query query = first_files(steps, FILES_DELETES);

	if (!changed)
		return 0;
	TRY(fileset_get(&query, &all->first_deletes, err));
	TRY(move_all(&b, all->first_deletes, steps, FILES_DELETES, err));
	if (!b.index.items.count)
		return 0;
	delete_index_sort(&b.index);

	query = first_files(steps, FILES_DATA);
	if (changed & FILES_DELETES)
		TRY(scan_keep_files(scan, &query, &all->first, err));
	TRY(move_all(&b, all->first, steps, FILES_DATA, err));
	return erasures_find(
		&(struct erasure_search){
			.context = scan->context,
			.schema = scan->schema,
			/* It would judge both sides by the old row ids. */
			.filter = step_renumbers(steps.items) ?
					  NULL :
					  selection_filter(scan->selection),
			.index = &b.index,
			.files = all->files.items,
			.file_count = all->files.count,
			.memory_bytes = scan->context->io.env->memory_bytes / 4,
			.notebook = steps.notebook,
			.is_passing = steps.are_passing,
		},
		err);
}

struct followed_file *followed_files_find(const struct followed_files *all,
					  const struct manifest_entry *entry)
{
	size_t place = place_of(&all->by_identity, entry);

	return place == NO_PLACE ? NULL : &all->files.items[place];
}

void followed_files_release(struct followed_files *all)
{
	for (size_t i = 0; i < all->files.count; i++)
		followed_file_release(&all->files.items[i]);
	vector_release(&all->files);
	file_places_release(&all->by_identity);
	memo_drop(all->first_deletes);
}
