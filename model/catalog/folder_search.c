#include "model/catalog/folder_search.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/io/location.h"
#include "model/table/metadata_name.h"

struct searcher {
	struct search *search;
	const struct file_io *io;
	const char *folder;
	const struct folder_listing *listing;
	bool local;
	struct span hinted_stem;
	int64_t hinted_number; /* where the hint is a bare number; else -1 */
};

static int64_t parse_number(struct span text)
{
	int64_t number;

	return span_to_int64(text, &number) && number >= 0 &&
			       number < INT64_MAX ?
		       number :
		       -1;
}

/* Of "v3" or "00003-UUID". A bare UUID can start with digits, but is none. */
static int64_t number_of(struct span stem)
{
	bool is_uuid =
		stem.len == 36 && stem.data[8] == '-' && stem.data[13] == '-';

	if (span_skip(&stem, SPAN("v")))
		return parse_number(stem);
	return is_uuid ? -1 : parse_number(span_split(&stem, '-'));
}

static int note(void *context, const struct storage_entry *entry,
		struct error *err)
{
	struct searcher *s = context;
	struct span stem = metadata_name_stem(entry->name);
	struct candidate found = { .number = number_of(stem),
				   .stamp = entry->status.stamp };

	if (entry->status.is_folder || !metadata_is_file_name(entry->name))
		return 0;
	found.hinted = span_equal(stem, s->hinted_stem) ||
		       (found.number >= 0 && found.number == s->hinted_number &&
			stem.data[0] == 'v');
	found.name = arena_copy(&s->search->arena, entry->name);
	return found.name ? vector_add(&s->search->candidates, err, found) :
			    error_memory(err);
}

static int stat_name(struct searcher *s, const char *name,
		     struct file_status *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	int rc;

	TRY(location_join(&location, s->folder, name, err));
	rc = file_io_stat(s->io, buffer_text(&location), out, NULL, err);
	return error_wrap(err, rc, "%s", buffer_text(&location));
}

/* Notes the files of version `number`, and gives how many there are. */
static int probe(struct searcher *s, int64_t number, struct error *err)
{
	size_t before = s->search->candidates.count;
	char name[64];

	snprintf(name, sizeof(name), "v%" PRId64 ".", number);
	if (!s->local) /* one request, whatever the suffix */
		TRY(folder_listing_list(
			s->listing, s->io,
			&(struct storage_query){ .folder = s->folder,
						 .prefix = name,
						 .visit = note,
						 .context = s },
			err));
	for (size_t i = 0; s->local && i < METADATA_SUFFIXES; i++) {
		struct storage_entry entry;
		int rc;

		snprintf(name, sizeof(name), "v%" PRId64 "%s", number,
			 metadata_suffixes[i]);
		entry.name = span_of(name);
		rc = stat_name(s, name, &entry.status, err);
		if (rc != -ENODATA)
			TRY(rc < 0 ? rc : note(s, &entry, err));
	}
	return (int)(s->search->candidates.count - before);
}

static int follow_hint(struct searcher *s, struct error *err)
{
	int64_t number = span_starts(s->hinted_stem, SPAN("v")) ?
				 number_of(s->hinted_stem) :
				 s->hinted_number;
	int found = number >= 0;

	while (found > 0 && number < INT64_MAX)
		found = probe(s, number++, err);
	return MIN(found, 0);
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return x->number != y->number ? COMPARE(y->number, x->number) :
					strcmp(y->name, x->name);
}

/*
 * Keeps the highest number; the highest that repeats, which is where a table
 * made again in the same folder has got to; and the hinted file.
 */
static void shortlist(struct search *search)
{
	struct candidate *all = search->candidates.items;
	int64_t highest = all[0].number, repeated = -1;
	size_t kept = 0;

	for (size_t i = 1; repeated < 0 && i < search->candidates.count; i++)
		if (all[i].number == all[i - 1].number)
			repeated = all[i].number;
	for (size_t i = 0; i < search->candidates.count; i++) {
		if (all[i].hinted || all[i].number == highest ||
		    (repeated >= 0 && all[i].number == repeated))
			all[kept++] = all[i];
		else if (all[i].number < 0)
			search->unnumbered = all[i].name;
	}
	search->candidates.count = kept;
}

int search_folder(struct search *search, const struct file_io *io,
		  const char *folder, const struct folder_listing *listing,
		  struct span hint, struct error *err)
{
	struct searcher s = { search, io, folder, listing,
			      location_is_local(span_of(folder)) };

	span_skip(&hint, SPAN("\xef\xbb\xbf"));
	s.hinted_stem = metadata_name_stem(location_name(span_trim(hint)));
	s.hinted_number = parse_number(s.hinted_stem);
	TRY(follow_hint(&s, err));
	search->listed = !search->candidates.count;
	if (search->listed)
		TRY(folder_listing_list(
			listing, io,
			&(struct storage_query){ .folder = folder,
						 .visit = note,
						 .context = &s },
			err));
	if (!search->candidates.count)
		return error_set(err, -ENOENT,
				 "no *.metadata.json file is there");
	vector_sort(&search->candidates, compare_candidates);
	shortlist(search);

	search->hint_names_nothing = s.hinted_stem.len > 0;
	for (size_t i = 0; i < search->candidates.count; i++) {
		struct candidate *candidate = &search->candidates.items[i];
		struct file_status status;

		search->hint_names_nothing &= !candidate->hinted;
		if (s.local && search->listed) {
			TRY(stat_name(&s, candidate->name, &status, err));
			candidate->stamp = status.stamp;
		}
	}
	search->hint_is_ahead =
		search->hint_names_nothing &&
		number_of(s.hinted_stem) > search->candidates.items[0].number;
	return 0;
}

void search_release(struct search *search)
{
	vector_release(&search->candidates);
	arena_release(&search->arena);
}
