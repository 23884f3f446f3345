#include "model/catalog/pointer.h"

#include "model/base/jscan.h"
#include "model/base/limits.h"
#include "model/format/codec.h"
#include "model/io/location.h"

static int locate(const struct pointer *pointer, struct span recorded,
		  struct buffer *out, bool *relative, struct error *err)
{
	SCOPED(buffer_release) struct buffer normal = { 0 };
	bool remapped;

	if (!recorded.len || memchr(recorded.data, '\0', recorded.len))
		return error_damaged(err, "the catalog names no metadata file");
	location_normalise(&normal, recorded);
	remapped = environment_remap(pointer->io.env, &normal);
	TRY(buffer_check(&normal, err));
	*relative = !remapped && location_is_local(buffer_span(&normal)) &&
		    normal.data[0] != '/';
	if (*relative && pointer->folder)
		buffer_printf(out, "%s/", pointer->folder);
	buffer_put(out, buffer_span(&normal));
	return buffer_check(out, err);
}

/*
 * Where files are called v1, v2 and so on, a table that is made again takes the
 * same names. The whole text would not do: some servers shuffle its members.
 */
static struct digest identify(struct span recorded, struct span text)
{
	struct digest digest = digest_of(recorded);
	struct span uuid = { 0 }, updated = { 0 };
	const struct jscan_field fields[] = {
		{ SPAN("table-uuid"), &uuid },
		{ SPAN("last-updated-ms"), &updated },
	};

	if (text.len)
		jscan_object(text.data, text.data + text.len, fields,
			     COUNT_OF(fields));
	digest_add_span(&digest, uuid);
	digest_add_span(&digest, updated);
	return digest;
}

int pointer_follow(struct pointer *pointer, struct span recorded,
		   struct span text, const struct metadata *known,
		   struct metadata **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	SCOPED(file_release) struct file *content = NULL;
	struct metadata_origin origin = { pointer->io,
					  .reason = pointer->reason };
	struct digest digest = identify(recorded, text);

	if (known && digest_equal(digest, pointer->loaded))
		return 0;
	/* A table recorded by relative paths is wherever we found it. */
	TRY(locate(pointer, recorded, &location, &origin.in_place, err));
	if (text.len) {
		struct buffer copy = { 0 };

		buffer_put(&copy, text);
		TRY(file_from_memory(&content, &copy, err));
	}
	origin.location = buffer_text(&location);
	origin.content = content;
	TRY(metadata_load(out, &origin, known, err));
	pointer->loaded = digest;
	return 1;
}

/* Java gzips a view's metadata unless it is told not to. */
static int read_text(const struct file_io *io, const char *location,
		     struct buffer *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };

	TRY(file_io_read_all(io, location, LIMIT_CATALOG_REPLY_BYTES, &bytes,
			     err));
	if (span_starts(buffer_span(&bytes), SPAN("\x1f\x8b")))
		return codec_unpack_all(CODEC_GZIP, buffer_span(&bytes),
					LIMIT_CATALOG_REPLY_BYTES, out, err);
	buffer_put(out, buffer_span(&bytes));
	return buffer_check(out, err);
}

int pointer_read_view(const struct pointer *pointer, struct span recorded,
		      struct buffer *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	bool relative;
	int rc;

	TRY(locate(pointer, recorded, &location, &relative, err));
	rc = read_text(&pointer->io, buffer_text(&location), out, err);
	return error_wrap(err, rc, "metadata %s", buffer_text(&location));
}
