#include "model/table/revision.h"

#include "model/base/calendar.h"
#include "model/table/file_names.h"

void revision_put_ref_name(struct buffer *out, const struct ref *ref)
{
	struct span name = ref->name;
	size_t start = out->len;

	if (!name.len) /* no escape gives a lone '%' */
		buffer_putc(out, '%');
	if (span_is(name, "README")) {
		buffer_puts(out, "%52");
		name = span_after(name, 1);
	}
	for (const char *dots; (dots = memmem(name.data, name.len, "..", 2));) {
		name_escape(out, span_between(name.data, dots), "~");
		for (name = span_between(dots, name.data + name.len);
		     span_skip(&name, SPAN("."));)
			buffer_puts(out, "%2E");
	}
	name_escape(out, name, "~");
	name_shorten(out, start);
}

int revision_find_ref(const struct metadata *metadata, struct span name,
		      const struct ref **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer spelled = { 0 };
	bool altered = name.len >= NAME_SURELY_WHOLE ||
		       memchr(name.data, '%', name.len);

	for (size_t i = 0; i < metadata->named_refs.count; i++) {
		*out = &metadata->named_refs.items[i];
		if (!altered && !span_equal((*out)->name, name))
			continue;
		spelled.len = 0;
		revision_put_ref_name(&spelled, *out);
		TRY(buffer_check(&spelled, err));
		if (span_equal(buffer_span(&spelled), name))
			return 0;
	}
	return error_set(err, -ENOENT, "no such ref");
}

int revision_find_snapshot(const struct metadata *metadata, struct span name,
			   const struct snapshot **out, struct error *err)
{
	SCOPED(buffer_release) struct buffer spelled = { 0 };
	const char *joint = memrchr(name.data, '_', name.len);
	int128_t id;

	*out = span_to_int128(
		       joint ? span_between(joint + 1, name.data + name.len) :
			       name,
		       &id) ?
		       metadata_snapshot(metadata, id) :
		       NULL;
	if (*out && joint)
		snapshot_put_name(&spelled, *out);
	else if (*out)
		buffer_put_number(&spelled, id);
	TRY(buffer_check(&spelled, err));
	return *out && span_equal(buffer_span(&spelled), name) ?
		       0 :
		       error_set(err, -ENOENT, "no such snapshot");
}

/* Clock skew puts the log out of order, so every entry is looked at. */
static int find_as_of(const struct metadata *metadata, int64_t time_ms,
		      const struct snapshot **out, struct error *err)
{
	const struct log_entry *best = NULL;

	for (size_t i = 0; i < metadata->log.count; i++) {
		const struct log_entry *entry = &metadata->log.items[i];

		if (entry->timestamp_ms <= time_ms &&
		    (!best || entry->timestamp_ms > best->timestamp_ms))
			best = entry;
	}
	if (!best)
		return error_set(
			err, -ENOENT,
			"the snapshot log has nothing at or before that time");
	*out = metadata_snapshot(metadata, best->snapshot_id);
	return *out ? 0 :
		      error_set(err, -ENOENT,
				"the snapshot that was current at that time "
				"has expired");
}

static int unknown(struct error *err)
{
	return error_set(err, -ENOENT, "no such revision; use " REVISION_FORMS);
}

static int find_base(const struct metadata *metadata, struct span name,
		     const struct snapshot **out, struct error *err)
{
	const struct ref *ref;
	int64_t time_ms;
	int rc = revision_find_ref(metadata, name, &ref, err);

	if (rc == 0) {
		*out = metadata_snapshot(metadata, ref->snapshot_id);
		return *out ? 0 :
			      error_set(err, -ENOENT,
					"the ref's snapshot has expired");
	}
	if (rc == -ENOENT)
		rc = revision_find_snapshot(metadata, name, out, err);
	if (rc != -ENOENT)
		return rc;
	return calendar_parse_instant(name, &time_ms) ?
		       find_as_of(metadata, time_ms, out, err) :
		       unknown(err);
}

static int resolve(const struct metadata *metadata, struct span revision,
		   const struct snapshot **out, struct error *err)
{
	struct span suffix = revision, base = span_split(&suffix, '~');
	int64_t steps = 0;

	if (base.len < revision.len &&
	    (span_starts(suffix, SPAN("-")) || !span_to_int64(suffix, &steps)))
		return unknown(err);
	TRY(find_base(metadata, base, out, err));
	if ((uint64_t)steps >=
	    metadata->snapshots.count) /* also ends a cycle */
		*out = NULL;
	while (*out && steps--)
		*out = metadata_parent(metadata, *out);
	return *out ? 0 :
		      error_set(err, -ENOENT,
				"that ancestor has expired or never existed");
}

int revision_resolve(const struct metadata *metadata, struct span revision,
		     const struct snapshot **out, struct error *err)
{
	int rc = resolve(metadata, revision, out, err);

	return error_wrap(err, rc, "'%.*s'", SPAN_ARG(revision));
}
