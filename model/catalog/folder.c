#include "model/catalog/folder.h"

#include "model/base/cancel.h"
#include "model/catalog/folder_choice.h"
#include "model/io/location.h"
#include "model/table/metadata_name.h"

#define LONGEST_HINT_BYTES (8 * KIB)
/* A change this soon after the last can leave a time stamp as it was. */
#define SETTLED_MS 2000

struct folder_source {
	struct table_source source;
	struct file_io io;
	char *location; /* the metadata folder, or the pinned file */
	struct folder_listing listing; /* serves the first load only */

	/*
	 * What was seen last, so that a check of an idle table opens nothing.
	 */
	struct buffer hint;
	struct digest hint_stamp;
	struct digest folder_stamp; /* zero unless the folder had settled */
	struct digest candidates_stamp;
	struct digest file_stamp; /* of the file that was chosen */
};

static bool is_local(const struct folder_source *f)
{
	return location_is_local(span_of(f->location));
}

static int read_hint(struct folder_source *f, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	struct file_status status = { 0 };
	int rc = 0;

	TRY(location_join(&location, f->location, HINT_NAME, err));
	if (is_local(f)) {
		rc = file_io_stat(&f->io, buffer_text(&location), &status, NULL,
				  err);
		if (rc == 0 && digest_equal(status.stamp, f->hint_stamp))
			return 0;
	}
	buffer_release(&f->hint);
	f->hint_stamp = (struct digest){ 0 };
	if (rc == 0)
		rc = file_io_read_all(&f->io, buffer_text(&location),
				      LONGEST_HINT_BYTES, &f->hint, err);
	if (rc == 0)
		f->hint_stamp = status.stamp;
	/*
	 * It is only a hint: without one that makes sense, the folder is
	 * listed.
	 */
	if (rc == -ENODATA || rc == -EFBIG || rc == -ENOTSUP || rc == -EBADMSG)
		return 0;
	return error_wrap(err, rc, "%s", buffer_text(&location));
}

/* Zero if the stamp cannot be had. */
static struct digest local_stamp(const struct folder_source *f,
				 const char *location, int64_t settled_ms)
{
	struct file_status status;
	struct error ignored; /* the search that follows will report it */

	if (!is_local(f) ||
	    file_io_stat(&f->io, location, &status, NULL, &ignored) < 0 ||
	    (settled_ms && clock_wall_ms() - status.modified_ms < settled_ms))
		return (struct digest){ 0 };
	return status.stamp;
}

static bool still(struct digest before, struct digest now)
{
	return now.low && digest_equal(before, now);
}

static struct digest stamp_candidates(const struct search *search)
{
	struct digest stamp = { search->hint_names_nothing };

	digest_add_text(&stamp, search->unnumbered);
	for (size_t i = 0; i < search->candidates.count; i++) {
		digest_add_text(&stamp, search->candidates.items[i].name);
		digest_add(&stamp, search->candidates.items[i].stamp);
		digest_add_number(&stamp, search->candidates.items[i].hinted);
	}
	return stamp;
}

static int run_search(struct folder_source *f, struct search *search,
		      struct error *err)
{
	struct span hint = buffer_span(&f->hint);
	bool listed_first = f->listing.whole;
	int rc = search_folder(search, &f->io, f->location, &f->listing, hint,
			       err);

	folder_listing_release(&f->listing);
	if (rc < 0 || !listed_first || !search->hint_names_nothing)
		return rc;
	/* The hint was read later, and may tell of a commit made since. */
	search_release(search);
	*search = (struct search){ 0 };
	return search_folder(search, &f->io, f->location, &f->listing, hint,
			     err);
}

static int find_current(struct folder_source *f, const struct metadata *known,
			struct metadata **out, struct error *err)
{
	SCOPED(search_release) struct search search = { 0 };
	struct digest folder = local_stamp(f, f->location, SETTLED_MS),
		      hint = f->hint_stamp;
	struct digest file = { 0 }, candidates;
	int rc;

	TRY(read_hint(f, err));
	if (known)
		file = local_stamp(f, known->file, 0);
	if (still(f->folder_stamp, folder) && still(f->file_stamp, file) &&
	    digest_equal(hint, f->hint_stamp))
		return 0;
	f->folder_stamp = (struct digest){ 0 };
	rc = run_search(f, &search, err);
	rc = rc == -ENODATA ? -ENOENT : rc;
	TRY(error_wrap(err, rc, "%s", f->location));

	candidates = stamp_candidates(&search);
	if (known && digest_equal(candidates, f->candidates_stamp)) {
		f->folder_stamp = folder;
		f->file_stamp = file;
		return 0;
	}
	TRY(choice_load(out, &search, &f->io, f->location, known, err));
	f->candidates_stamp = candidates;
	return 1;
}

static int load_current(struct table_source *source,
			const struct metadata *known, struct metadata **out,
			struct error *err)
{
	struct folder_source *f = (struct folder_source *)source;
	int rc = find_current(f, known, out, err);

	/* Even if it went unused: the next try may come much later. */
	folder_listing_release(&f->listing);
	return rc;
}

static int load_pinned(struct table_source *source,
		       const struct metadata *known, struct metadata **out,
		       struct error *err)
{
	struct folder_source *f = (struct folder_source *)source;
	const struct metadata_origin origin = { .io = f->io,
						.location = f->location,
						.reason = "SOURCE names it",
						.in_place = true };

	if (known)
		return 0;
	TRY(metadata_load(out, &origin, NULL, err));
	(*out)->pinned = true;
	return 1;
}

static void destroy(struct table_source *source)
{
	struct folder_source *f = (struct folder_source *)source;

	storage_unref(f->io.remote);
	folder_listing_release(&f->listing);
	buffer_release(&f->hint);
	free(f->location);
	free(f);
}

/* Gives 1 for a file, and 0 for what may be a folder. */
static int is_file(const struct file_io *io, const char *location,
		   struct error *err)
{
	struct span text = span_of(location);
	bool local = location_is_local(text);
	struct file_status status;
	int rc;

	if (!local && !span_ends(text, SPAN(".json")) &&
	    !span_ends(text, SPAN(".gz")))
		return 0;
	rc = file_io_stat(io, location, &status, NULL, err);
	if (rc != -ENODATA)
		return rc < 0 ? rc : !status.is_folder;
	/* A table called "events.json" is a prefix, which is no object. */
	return local || metadata_is_file_name(location_name(text)) ? -ENOENT :
								     0;
}

/* Gives 1 for a file and 0 for a metadata folder, which it puts in `found`. */
static int locate(const struct file_io *io, const char *location,
		  struct buffer *found, struct folder_listing *listing,
		  struct error *err)
{
	int rc = is_file(io, location, err);

	if (rc) {
		buffer_puts(found, location);
		return rc;
	}
	TRY(location_join(found, location, "metadata", err));
	rc = folder_listing_take(listing, io, buffer_text(found), err);
	if (rc == 0) {
		found->len = 0;
		buffer_puts(found, location);
		rc = folder_listing_take(listing, io, location, err);
	}
	return rc ? MIN(rc, 0) :
		    error_set(err, -ENOENT, "no Iceberg table is there");
}

int folder_source_new(struct table_source **out, const struct file_io *io,
		      const char *location, struct error *err)
{
	static const struct table_source_ops current = { load_current,
							 destroy },
					     pinned = { load_pinned, destroy };
	SCOPED(buffer_release) struct buffer found = { 0 };
	SCOPED(folder_listing_release) struct folder_listing listing = { 0 };
	int rc = locate(io, location, &found, &listing, err);
	struct folder_source *f;

	TRY(error_wrap(err, rc, "%s", location));
	f = calloc(1, sizeof(*f));
	if (!f)
		return error_memory(err);
	f->source.ops = rc ? &pinned : &current;
	f->io = (struct file_io){ io->env, storage_ref(io->remote) };
	f->listing = listing;
	listing = (struct folder_listing){ 0 };
	f->location = buffer_detach(&found);
	if (!f->location) {
		destroy(&f->source);
		return error_memory(err);
	}
	*out = &f->source;
	return 0;
}
