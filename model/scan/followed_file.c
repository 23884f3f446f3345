#include "model/scan/followed_file.h"

/* A snapshot at which something happens to the file. */
struct moment {
	uint32_t snapshot;
	const struct erasure *born; /* or NULL */
	bool is_upheaval;	    /* an erasure ends, or may be overruled */
	bool is_whole;
};

struct replay {
	struct followed_file *file;
	VECTOR(struct moment) moments;
	roaring_bitmap_t *dead; /* in the snapshot that was last replayed */
	bool has_vector;
};

static void replay_release(struct replay *replay)
{
	vector_release(&replay->moments);
	bitmap_free(replay->dead);
}

static int compare_moments(const void *a, const void *b)
{
	return COMPARE(((const struct moment *)a)->snapshot,
		       ((const struct moment *)b)->snapshot);
}

static int add_moment(struct replay *replay, struct moment moment,
		      struct error *err)
{
	return lifetime_has(replay->file->life, moment.snapshot) ?
		       vector_add(&replay->moments, err, moment) :
		       0;
}

static int list_moments(struct replay *replay, struct error *err)
{
	const struct followed_file *file = replay->file;

	TRY(add_moment(replay,
		       (struct moment){ file->life.born, .is_upheaval = true },
		       err));
	for (size_t i = 0; i < file->whole.count; i++)
		TRY(add_moment(replay,
			       (struct moment){ file->whole.items[i],
						.is_whole = true },
			       err));
	for (size_t i = 0; i < file->erasures.count; i++) {
		const struct erasure *erasure = &file->erasures.items[i];

		TRY(add_moment(
			replay,
			(struct moment){ erasure->life.born, erasure,
					 erasure->by == ERASED_BY_VECTOR },
			err));
		TRY(add_moment(replay,
			       (struct moment){ erasure->life.died,
						.is_upheaval = true },
			       err));
	}
	vector_sort(&replay->moments, compare_moments);
	return 0;
}

static bool counts(const struct replay *replay, const struct erasure *erasure)
{
	return erasure->by != ERASED_BY_POSITION || !replay->has_vector;
}

/* Gives the rows of `a` that `b` lacks, leaving NULL if there are none. */
static int subtract(roaring_bitmap_t **out, const roaring_bitmap_t *a,
		    const roaring_bitmap_t *b, struct error *err)
{
	if (!a || !b)
		return bitmap_add(out, a, err);
	if (roaring_bitmap_is_subset(a, b))
		return 0;
	*out = roaring_bitmap_andnot(a, b);
	return *out ? 0 : error_memory(err);
}

/* Works out the dead rows anew, from every erasure. */
static int start_over(struct replay *replay, struct row_turn *turn,
		      struct error *err)
{
	SCOPED(bitmap_release) roaring_bitmap_t *before = replay->dead;
	const struct followed_file *file = replay->file;
	const struct erasure *erasures = file->erasures.items;

	replay->dead = NULL;
	replay->has_vector = false;
	for (size_t i = 0; i < file->erasures.count; i++)
		replay->has_vector |=
			erasures[i].by == ERASED_BY_VECTOR &&
			lifetime_has(erasures[i].life, turn->snapshot);
	for (size_t i = 0; i < file->erasures.count; i++)
		if (lifetime_has(erasures[i].life, turn->snapshot) &&
		    counts(replay, &erasures[i]))
			TRY(bitmap_add(&replay->dead, erasures[i].rows, err));
	if (turn->snapshot == file->life.born)
		return 0;
	TRY(subtract(&turn->deleted, replay->dead, before, err));
	return subtract(&turn->restored, before, replay->dead, err);
}

/* The usual commit only adds erasures, and costs no more than those. */
static int go_on(struct replay *replay, const struct moment *moments,
		 size_t count, struct row_turn *turn, struct error *err)
{
	SCOPED(bitmap_release) roaring_bitmap_t *named = NULL;

	for (size_t i = 0; i < count; i++)
		if (moments[i].born && counts(replay, moments[i].born))
			TRY(bitmap_add(&named, moments[i].born->rows, err));
	TRY(subtract(&turn->deleted, named, replay->dead, err));
	return bitmap_add(&replay->dead, turn->deleted, err);
}

/* `moments` are all of one snapshot. */
static int take_turn(struct replay *replay, const struct moment *moments,
		     size_t count, struct error *err)
{
	struct followed_file *file = replay->file;
	bool is_upheaval = false, is_whole = false;
	struct row_turn *turn;

	for (size_t i = 0; i < count; i++) {
		is_upheaval |= moments[i].is_upheaval;
		is_whole |= moments[i].is_whole;
	}
	TRY(vector_add(&file->turns, err,
		       (struct row_turn){ moments->snapshot }));
	turn = &file->turns.items[file->turns.count - 1];
	TRY(is_upheaval ? start_over(replay, turn, err) :
			  go_on(replay, moments, count, turn, err));
	if (is_whole)
		TRY(bitmap_add(&turn->dead, replay->dead, err));
	if (!turn->deleted && !turn->restored && !turn->dead)
		file->turns.count--;
	return 0;
}

static void release_turns(struct followed_file *file)
{
	for (size_t i = 0; i < file->turns.count; i++) {
		bitmap_free(file->turns.items[i].deleted);
		bitmap_free(file->turns.items[i].restored);
		bitmap_free(file->turns.items[i].dead);
	}
	vector_release(&file->turns);
}

int followed_file_replay(struct followed_file *file, struct error *err)
{
	SCOPED(replay_release) struct replay replay = { file };
	const struct moment *moments;

	release_turns(file);
	if (!file->erasures.count)
		return 0;
	TRY(list_moments(&replay, err));
	moments = replay.moments.items;
	for (size_t first = 0, end = 0; first < replay.moments.count;
	     first = end) {
		while (end < replay.moments.count &&
		       moments[end].snapshot == moments[first].snapshot)
			end++;
		TRY(take_turn(&replay, moments + first, end - first, err));
	}
	return 0;
}

static int compare_turn(const void *snapshot, const void *turn)
{
	return COMPARE(*(const uint32_t *)snapshot,
		       ((const struct row_turn *)turn)->snapshot);
}

const struct row_turn *followed_file_turn(const struct followed_file *file,
					  uint32_t snapshot)
{
	return file->turns.count ?
		       bsearch(&snapshot, file->turns.items, file->turns.count,
			       sizeof(struct row_turn), compare_turn) :
		       NULL;
}

void followed_file_release(struct followed_file *file)
{
	for (size_t i = 0; i < file->erasures.count; i++)
		bitmap_free(file->erasures.items[i].rows);
	vector_release(&file->erasures);
	release_turns(file);
	vector_release(&file->whole);
}
