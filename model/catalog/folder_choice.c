#include "model/catalog/folder_choice.h"

#include "model/io/location.h"
#include "model/table/metadata_name.h"

struct contender {
	const struct candidate *candidate;
	struct metadata *metadata; /* NULL if it could not be read */
};

struct contest {
	VECTOR(struct contender) contenders; /* highest number first */
};

static void contest_release(struct contest *contest)
{
	for (size_t i = 0; i < contest->contenders.count; i++)
		metadata_unref(contest->contenders.items[i].metadata);
	vector_release(&contest->contenders);
}

/*
 * Numbers start again when a table goes from vN to a catalog's names, or back.
 */
static bool same_series(const struct contender *a, const struct contender *b)
{
	return (a->candidate->name[0] == 'v') == (b->candidate->name[0] == 'v');
}

static bool same_table(const struct contender *a, const struct contender *b)
{
	return !strcmp(a->metadata->uuid, b->metadata->uuid);
}

/* An earlier version of a table that another contender has taken further. */
static bool is_superseded(const struct contest *contest,
			  const struct contender *c)
{
	for (const struct contender *other = contest->contenders.items;
	     other < c; other++)
		if (other->metadata && same_table(other, c) &&
		    other->candidate->number > c->candidate->number &&
		    (same_series(other, c) ||
		     other->metadata->last_updated_ms >=
			     c->metadata->last_updated_ms))
			return true;
	return false;
}

/* Between two tables or equal numbers. The list's order settles the rest. */
static bool beats(const struct contender *a, const struct contender *b)
{
	int64_t x = a->metadata->last_updated_ms,
		y = b->metadata->last_updated_ms;

	if (x != y && x != UNKNOWN && y != UNKNOWN)
		return x > y;
	return a->candidate->hinted && !b->candidate->hinted;
}

static int explain(const struct search *search, const struct contest *contest,
		   const struct contender *winner, struct error *err)
{
	struct metadata *metadata = winner->metadata;
	struct error note;

	for (size_t i = 0; i < contest->contenders.count; i++) {
		const struct contender *rival = &contest->contenders.items[i];

		if (rival == winner ||
		    (rival->metadata && is_superseded(contest, rival)))
			continue;
		error_format(&note,
			     "the current version is ambiguous: chose %s over "
			     "%s, which %s",
			     winner->candidate->name, rival->candidate->name,
			     !rival->metadata ? "cannot be read" :
			     same_table(rival, winner) ?
						"is of the same table" :
						"has another table UUID");
		TRY(metadata_warn(metadata, note.message, err));
		metadata->ambiguous = true;
	}
	if (search->unnumbered) {
		error_format(&note,
			     "passed over %s, whose name has no version "
			     "number; name it as SOURCE to read it",
			     search->unnumbered);
		TRY(metadata_warn(metadata, note.message, err));
	}
	if (search->hint_names_nothing)
		TRY(metadata_warn(
			metadata,
			search->hint_is_ahead ?
				"version-hint.text names a later version, "
				"which is not there" :
				"version-hint.text names no metadata file",
			err));
	metadata->ambiguous |= search->unnumbered || search->hint_is_ahead;

	if (contest->contenders.count > 1 && metadata->ambiguous)
		metadata->reason = "the last updated of several candidates";
	else if (winner->candidate->hinted)
		metadata->reason = "version-hint.text names it, and no later "
				   "version exists";
	else if (!search->listed)
		metadata->reason = "the last of the versions that follow the "
				   "one in version-hint.text";
	return 0;
}

static int enter(struct contest *contest, const struct candidate *candidate,
		 const struct file_io *io, const char *folder,
		 const struct metadata *previous, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	struct metadata_origin origin = {
		.io = *io,
		.reason = "the highest version number in the folder",
		.in_place = true
	};

	TRY(location_join(&location, folder, candidate->name, err));
	origin.location = buffer_text(&location);
	TRY(vector_add(&contest->contenders, err,
		       (struct contender){ candidate }));
	return metadata_load(
		&contest->contenders.items[contest->contenders.count - 1]
			 .metadata,
		&origin, previous, err);
}

int choice_load(struct metadata **out, const struct search *search,
		const struct file_io *io, const char *folder,
		const struct metadata *previous, struct error *err)
{
	SCOPED(contest_release) struct contest contest = { 0 };
	const struct candidate *candidates = search->candidates.items;
	const struct contender *winner = NULL;

	for (size_t i = 0; i < search->candidates.count; i++) {
		int rc = enter(&contest, &candidates[i], io, folder, previous,
			       err);

		/*
		 * An older version must never pass for a newest one that is
		 * broken.
		 */
		if (rc < 0 && (rc != -EBADMSG ||
			       candidates[i].number == candidates[0].number))
			return rc;
		if (!previous && contest.contenders.count)
			previous = contest.contenders.items[0].metadata;
	}
	for (size_t i = 0; i < contest.contenders.count; i++) {
		const struct contender *c = &contest.contenders.items[i];

		if (c->metadata && !is_superseded(&contest, c) &&
		    (!winner || beats(c, winner)))
			winner = c;
	}
	if (!winner)
		return error_set(err, -ENOENT, "no metadata file is there");
	TRY(explain(search, &contest, winner, err));
	*out = metadata_ref(winner->metadata);
	return 0;
}
