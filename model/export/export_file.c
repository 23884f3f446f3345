/* Reading an export: from an offset to its extents, and on to their bytes. */
#include "model/export/sources.h"

struct export_file {
	struct file file;
	const struct export *export;
	struct sources sources;
};

static int extent_at(const struct export *export, uint64_t index,
		     struct extent *out, struct error *err)
{
	return spill_read(&export->extents, index * sizeof(*out), sizeof(*out),
			  out, err);
}

/* Finds the last extent that starts at or before `offset`. */
static int find_extent(const struct export *export, uint64_t offset,
		       uint64_t *index, struct error *err)
{
	uint64_t end = spill_len(&export->extents) / sizeof(struct extent);

	for (*index = 0; end - *index > 1;) {
		uint64_t middle = *index + (end - *index) / 2;
		struct extent extent;

		TRY(extent_at(export, middle, &extent, err));
		*(extent.offset <= offset ? index : &end) = middle;
	}
	return 0;
}

static bool follows_in_file(const struct extent *a, const struct extent *b)
{
	return a->store == STORE_DATA_FILE && b->store == STORE_DATA_FILE &&
	       a->task == b->task &&
	       a->from.offset + a->from.len == b->from.offset;
}

/* Moves on over the extents up to `end` that one read of a file can cover. */
static int join_extents(const struct export *export, uint64_t end,
			uint64_t *index, struct extent *last, struct error *err)
{
	while (last->offset + last->from.len < end) {
		struct extent next;

		TRY(extent_at(export, *index + 1, &next, err));
		if (!follows_in_file(last, &next))
			break;
		*last = next;
		++*index;
	}
	return 0;
}

static int read_export(struct file *file, uint64_t offset, size_t len,
		       char *out, struct error *err)
{
	struct export_file *f = (struct export_file *)file;
	const struct export *export = f->export;
	uint64_t index, end = offset + len;

	TRY(find_extent(export, offset, &index, err));
	for (; offset < end; index++) {
		struct file_range range;
		struct extent extent;

		TRY(extent_at(export, index, &extent, err));
		range.offset = extent.from.offset + (offset - extent.offset);
		TRY(join_extents(export, end, &index, &extent, err));
		range.len = MIN(end, extent.offset + extent.from.len) - offset;
		if (extent.store == STORE_DATA_FILE)
			TRY(sources_read(&f->sources, &extent, range, out,
					 err));
		else
			TRY(spill_read(extent.store == STORE_PAGES ?
					       &export->pages :
					       &export->footer,
				       range.offset, range.len, out, err));
		offset += range.len;
		out += range.len;
	}
	return 0;
}

static void destroy(struct file *file)
{
	struct export_file *f = (struct export_file *)file;

	sources_release(&f->sources);
	memo_drop(f->export);
	free(f);
}

int export_open(struct file **out, const struct export *export,
		struct error *err)
{
	static const struct file_ops ops = { .read = read_export,
					     .destroy = destroy };
	struct export_file *f = malloc(sizeof(*f));

	if (!f)
		return error_memory(err);
	*f = (struct export_file){ { &ops, 1, export->size, -1 },
				   memo_hold(export),
				   { export->scan } };
	*out = &f->file;
	return 0;
}
