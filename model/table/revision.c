#include "model/table/revision.h"

#include "model/base/calendar.h"
#include "model/base/cancel.h"
#include "model/table/file_names.h"

#define SHORTEST_PREFIX 6
/* Any more would lead out of the years that have four digits. */
#define OLDEST_AGE_MS (MILLIS_PER_DAY * 365 * 2000)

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

static bool parse_age(struct span text, int64_t *age_ms)
{
	static const struct {
		const char *suffix;
		int64_t ms;
	} units[] = {
		{ "s-ago", 1000 },
		{ "m-ago", 60000 },
		{ "h-ago", 3600000 },
		{ "d-ago", MILLIS_PER_DAY },
		{ "w-ago", 7 * MILLIS_PER_DAY },
	};
	int64_t count;

	*age_ms = span_is(text, "yesterday") ? MILLIS_PER_DAY : 0;
	if (*age_ms || span_is(text, "now"))
		return true;
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		struct span suffix = span_of(units[i].suffix);

		if (!span_ends(text, suffix) || text.data[0] == '-' ||
		    !span_to_int64(
			    (struct span){ text.data, text.len - suffix.len },
			    &count) ||
		    count > OLDEST_AGE_MS / units[i].ms)
			continue;
		*age_ms = count * units[i].ms;
		return true;
	}
	return false;
}

bool revision_parse_time(struct span text, int64_t *time_ms)
{
	char with_colons[sizeof("2026-12-22T09-00-00.123Z")];
	int64_t age_ms;

	if (calendar_parse_instant(text, time_ms))
		return true;
	if (parse_age(text, &age_ms)) {
		*time_ms = clock_wall_ms() - age_ms;
		return true;
	}
	if (text.len >= sizeof(with_colons) ||
	    text.len <= strlen("2026-12-22T") ||
	    memchr(text.data, ':', text.len))
		return false;
	memcpy(with_colons, text.data, text.len);
	for (size_t i = strlen("2026-12-22T"); i < text.len; i++)
		if (with_colons[i] == '-')
			with_colons[i] = ':';
	return calendar_parse_instant((struct span){ with_colons, text.len },
				      time_ms);
}

bool revision_follows_clock(const char *name)
{
	return strstr(name, "now") || strstr(name, "yesterday") ||
	       strstr(name, "-ago");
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

static int find_by_prefix(const struct metadata *metadata, struct span prefix,
			  const struct snapshot **out, struct error *err)
{
	int128_t number;
	size_t count = 0;

	if (prefix.len <
		    SHORTEST_PREFIX + (size_t)span_starts(prefix, SPAN("-")) ||
	    !span_to_int128(prefix, &number))
		return unknown(err);
	for (size_t i = 0; i < metadata->snapshots.count; i++) {
		const struct snapshot *snapshot = metadata->snapshots.items[i];
		char digits[DIGITS_MAX];

		if (!span_starts(span_between(digits,
					      digits_decimal(digits,
							     snapshot->id, 0)),
				 prefix))
			continue;
		*out = snapshot;
		count++;
	}
	if (count > 1)
		return error_set(
			err, -ENOENT,
			"the ids of %zu snapshots start so; give more digits",
			count);
	return count ? 0 : unknown(err);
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
	if (span_is(name, "current")) {
		*out = metadata->current;
		return *out ? 0 :
			      error_set(err, -ENOENT,
					"the table has no commit yet");
	}
	return revision_parse_time(name, &time_ms) ?
		       find_as_of(metadata, time_ms, out, err) :
		       find_by_prefix(metadata, name, out, err);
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
