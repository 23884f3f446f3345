#include "model/table/locator.h"

#include "model/io/location.h"

static int keep(struct span location, struct arena *arena, const char **out,
		struct error *err)
{
	SCOPED(buffer_release) struct buffer normal = { 0 };

	location_normalise(&normal, location);
	while (normal.len > 1 && span_ends(buffer_span(&normal), SPAN("/")))
		normal.len--;
	*out = normal.failed ? NULL : arena_copy(arena, buffer_span(&normal));
	return *out ? 0 : error_memory(err);
}

/* Gives 1 if `recorded` is the folder `found`, perhaps by way of links. */
static int is_folder(const struct file_io *io, const char *recorded,
		     struct span found, struct error *err)
{
	SCOPED(buffer_release) struct buffer real = { 0 };
	struct file_status status;
	int rc;

	if (span_is(found, recorded))
		return 1;
	if (recorded[0] != '/' || !location_is_local(found))
		return 0;
	rc = file_io_stat(io, recorded, &status, &real, err);
	return rc == -ENOMEM ? rc :
			       rc == 0 && span_equal(buffer_span(&real), found);
}

/* The table's folder, if `file` lies directly in its metadata folder. */
static bool root_of(struct span file, struct span *root)
{
	struct span folder = location_folder(file);

	*root = location_folder(folder);
	return span_is(location_name(folder), "metadata");
}

int locator_init(struct locator *locator, const struct metadata_origin *origin,
		 const struct locator_clues *clues, struct arena *arena,
		 struct error *err)
{
	struct span file = span_of(origin->location), root;
	const char *custom;
	int at_home;

	*locator = (struct locator){ .env = origin->io.env };
	TRY(keep(span_of(clues->location), arena, &locator->recorded_root,
		 err));
	locator->root = locator->recorded_root;
	if (!origin->in_place || !root_of(file, &root))
		return 0;
	at_home = is_folder(&origin->io, locator->recorded_root, root, err);
	if (at_home == 0 && clues->metadata_path) {
		TRY(keep(span_of(clues->metadata_path), arena, &custom, err));
		at_home = is_folder(&origin->io, custom, location_folder(file),
				    err);
	}
	if (at_home)
		return MIN(at_home, 0);

	locator->moved = true;
	TRY(keep(root.len ? root : SPAN("/"), arena, &locator->root, err));
	/* Recorded paths need not start with `location` at all. */
	if (root_of(span_of(clues->manifest_list), &root) && root.len)
		TRY(keep(root, arena, &locator->other_root, err));
	return 0;
}

/* As location_within(), but a bare path matches under any scheme and host. */
static bool lies_under(struct span location, const char *root,
		       struct span *rest)
{
	struct location file = location_split(location),
			folder = location_split(span_of(root));

	if (!root)
		return false;
	if (file.scheme.len && folder.scheme.len)
		return location_within(location, span_of(root), rest);
	return folder.path.len && location_within(file.path, folder.path, rest);
}

int locator_resolve(const struct locator *locator, struct span recorded,
		    struct buffer *out, struct error *err)
{
	struct span location, rest;

	out->len = 0;
	location_normalise(out, recorded);
	location = buffer_span(out);
	if (!environment_remap(locator->env, out) && locator->moved &&
	    (lies_under(location, locator->recorded_root, &rest) ||
	     lies_under(location, locator->other_root, &rest)))
		location_reroot(out, rest, span_of(locator->root));
	return buffer_check(out, err);
}

bool locator_redirects(const struct locator *locator)
{
	return locator->moved || locator->env->remaps.count;
}
