#include "model/table/metadata_parse.h"

#include "model/base/limits.h"
#include "model/format/codec.h"
#include "model/format/jstream.h"

struct scan {
	struct jstream in;
	struct metadata *metadata;
	const struct metadata *previous;
	size_t expected; /* the snapshot of `previous` that should come next */
	bool shared;
	struct slab *slab;
	struct error *err;
};

static int share_snapshot(struct scan *s, size_t index)
{
	struct snapshot *snapshot = s->previous->snapshots.items[index];

	TRY(vector_add(&s->metadata->snapshots, s->err, snapshot));
	snapshot_ref(snapshot);
	s->expected = index + 1;
	s->shared = true;
	return 0;
}

static int add_snapshot(struct scan *s, const struct snapshot_text *text)
{
	bool many = !s->previous && s->in.file->size > 4 * SLAB_BYTES;
	size_t index = s->metadata->snapshots.count;

	TRY(vector_add(&s->metadata->snapshots, s->err, NULL));
	return snapshot_new(&s->metadata->snapshots.items[index], text,
			    many ? &s->slab : NULL, s->err);
}

static int scan_snapshot(struct scan *s)
{
	const struct metadata *previous = s->previous;
	struct snapshot_text text;
	const struct jscan_field keys[] = {
		{ SPAN("snapshot-id"), &text.id },
		{ SPAN("parent-snapshot-id"), &text.parent_id },
		{ SPAN("timestamp-ms"), &text.timestamp_ms },
	};
	int128_t number;

	/* After a commit, nearly all of the file is this one comparison. */
	if (previous && s->expected < previous->snapshots.count) {
		int same = jstream_accept(
			&s->in,
			snapshot_json(previous->snapshots.items[s->expected]),
			s->err);

		if (same)
			return same < 0 ? same : share_snapshot(s, s->expected);
	}
	TRY(jstream_value(&s->in, keys, COUNT_OF(keys), &text.json, s->err));
	if (previous && snapshot_parse_id(text.id, &number)) {
		size_t index = metadata_index(previous, number);

		if (index != METADATA_ABSENT &&
		    span_equal(text.json,
			       snapshot_json(previous->snapshots.items[index])))
			return share_snapshot(s, index);
	}
	return add_snapshot(s, &text);
}

static int scan_log_entry(struct scan *s)
{
	struct span json, id, timestamp_ms;
	const struct jscan_field keys[] = {
		{ SPAN("snapshot-id"), &id },
		{ SPAN("timestamp-ms"), &timestamp_ms },
	};
	struct log_entry entry;

	TRY(jstream_value(&s->in, keys, COUNT_OF(keys), &json, s->err));
	if (!id.len || !snapshot_parse_id(id, &entry.snapshot_id) ||
	    !jscan_int64(timestamp_ms, &entry.timestamp_ms))
		return error_damaged(s->err,
				     "an entry of snapshot-log has no valid "
				     "snapshot-id or timestamp-ms");
	return vector_add(&s->metadata->log, s->err, entry);
}

/* Calls `scan_item` for each item between `open` and `close`. */
static int scan_items(struct scan *s, struct span open, struct span close,
		      int (*scan_item)(struct scan *s))
{
	int more;

	TRY(jstream_expect(&s->in, open, s->err));
	for (size_t i = 0; (more = jstream_more(&s->in, close, i, s->err)) > 0;
	     i++)
		TRY(scan_item(s));
	return more;
}

static int scan_member(struct scan *s)
{
	SCOPED(buffer_release) struct buffer key = { 0 };
	struct buffer *rest = &s->metadata->rest;
	int (*scan_item)(struct scan *) = NULL;
	struct span text;
	int is_null;

	TRY(jstream_value(&s->in, NULL, 0, &text, s->err));
	if (!jscan_is_string(text))
		return error_damaged(s->err,
				     "invalid JSON: a key is not a string");
	jscan_put_text(&key, text);
	TRY(buffer_check(&key, s->err));
	if (span_is(buffer_span(&key), "snapshots")) {
		scan_item = scan_snapshot;
	} else if (span_is(buffer_span(&key), "snapshot-log")) {
		scan_item = scan_log_entry;
	} else {
		buffer_puts(rest, rest->len > 1 ? "," : "");
		buffer_put(rest, text);
		buffer_putc(rest, ':');
	}
	TRY(jstream_expect(&s->in, SPAN(":"), s->err));
	if (scan_item) {
		is_null = jstream_accept(&s->in, SPAN("null"), s->err);
		return is_null ? is_null :
				 scan_items(s, SPAN("["), SPAN("]"), scan_item);
	}
	TRY(jstream_value(&s->in, NULL, 0, &text, s->err));
	buffer_put(rest, text);
	return 0;
}

/* Names are no guide to compression: the first bytes are. */
static int open_text(struct file *file, struct file **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer packed = { 0 };
	SCOPED(buffer_release) struct buffer text = { 0 };

	TRY(file_read_append(file, 0, MIN(file->size, 2), &packed, err));
	if (!span_is(buffer_span(&packed), "\x1f\x8b")) {
		*out = file_ref(file);
		return 0;
	}
	TRY(file_read_append(file, 2, file->size - 2, &packed, err));
	TRY(codec_unpack_all(CODEC_GZIP, buffer_span(&packed),
			     LIMIT_METADATA_GZIP_BYTES, &text, err));
	return file_from_memory(out, &text, err);
}

int metadata_parse(struct metadata *metadata, struct file *file,
		   const struct metadata *previous, struct error *err)
{
	SCOPED(file_release) struct file *text = NULL;
	struct scan s = { .metadata = metadata,
			  .previous = previous,
			  .err = err };
	int rc;

	TRY(open_text(file, &text, err));
	s.in.file = text;
	buffer_putc(&metadata->rest, '{');
	rc = jstream_accept(&s.in, SPAN("\xef\xbb\xbf"), err);
	if (rc >= 0)
		rc = scan_items(&s, SPAN("{"), SPAN("}"), scan_member);
	if (rc >= 0)
		rc = jstream_finish(&s.in, err);
	jstream_release(&s.in);
	slab_free(s.slab);
	vector_trim(&metadata->snapshots);
	vector_trim(&metadata->log);
	buffer_putc(&metadata->rest, '}');
	TRY(rc);
	TRY(buffer_check(&metadata->rest, err));
	return s.shared;
}
