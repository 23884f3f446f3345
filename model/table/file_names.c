#include "model/table/file_names.h"

#include <inttypes.h>

#include "model/base/bytescan.h"
#include "model/base/escape.h"
#include "model/base/hash.h"
#include "model/io/location.h"

#define HASH_SUFFIX_BYTES 17 /* a dash and 16 digits */
#define LONGEST_EXTENSION 16
#define BATCH 32

enum {
	MARK_HASHED = 1,
	MARK_REPEAT = 2
};

struct file_names_slot {
	uint32_t hash;
	uint32_t number; /* the item's index plus one; 0 in an empty slot */
};

static inline bytes16 needs_a_look(bytes16 b)
{
	return (b < ' ') | (b == '%') | (b == '/') | (b == 0x7f);
}

static bool is_dots(struct span name)
{
	return span_is(name, ".") || span_is(name, "..");
}

static bool is_plain(struct span name)
{
	return bytescan(name, needs_a_look) == name.len &&
	       (name.len > 2 || !is_dots(name));
}

void name_escape(struct buffer *out, struct span name, const char *also)
{
	if (is_dots(name))
		also = ".";
	while (name.len) {
		uint8_t c = (uint8_t)name.data[0];
		size_t len = utf8_length(name);

		if (!len || c < ' ' || c == 0x7f || c == '%' || c == '/' ||
		    strchr(also, c) ||
		    (c == 0xc2 && (uint8_t)name.data[1] < 0xa0)) {
			buffer_printf(out, "%%%02X", c);
			len = 1;
		} else {
			buffer_append(out, name.data, len);
		}
		name = span_after(name, len);
	}
}

/* Cuts what follows `start` to `most` bytes, between characters. */
static void cut(struct buffer *out, size_t start, size_t most)
{
	if (out->len - start <= most)
		return;
	out->len = start + most;
	while (out->len > start && (out->data[out->len] & 0xc0) == 0x80)
		out->len--;
}

void name_shorten(struct buffer *out, size_t start)
{
	uint64_t hash;

	if (out->len - start <= NAME_MAX_BYTES)
		return;
	hash = hash_span(span_after(buffer_span(out), start));
	cut(out, start, NAME_MAX_BYTES - HASH_SUFFIX_BYTES);
	buffer_printf(out, "-%016" PRIx64, hash);
}

static void put_hashed(struct buffer *out, struct span location)
{
	struct span stem = location_name(location), extension = { 0 };
	const char *dot = stem.len ? memrchr(stem.data, '.', stem.len) : NULL;
	size_t start = out->len;

	if (dot && dot > stem.data &&
	    stem.data + stem.len - dot <= LONGEST_EXTENSION) {
		extension = span_between(dot, stem.data + stem.len);
		stem.len -= extension.len;
	}
	name_escape(out, stem, "");
	cut(out, start, NAME_MAX_BYTES - HASH_SUFFIX_BYTES - 3 * extension.len);
	buffer_printf(out, "-%016" PRIx64, hash_span(location));
	name_escape(out, extension, "");
}

/* The name, lent by the location where it can be, and else by `scratch`. */
static struct span name_for(struct span location, bool hashed,
			    struct buffer *scratch)
{
	struct span name = location_name(location);

	scratch->len = 0;
	if (!hashed && !is_plain(name)) {
		name_escape(scratch, name, "");
		name = buffer_span(scratch);
	}
	if (!hashed && name.len && name.len <= NAME_MAX_BYTES)
		return name;
	scratch->len = 0;
	put_hashed(scratch, location);
	return buffer_span(scratch);
}

static struct span location_at(const struct file_names *names, size_t index)
{
	return names->location(names->items, index);
}

static struct span name_at(const struct file_names *names, size_t index,
			   struct buffer *scratch)
{
	return name_for(location_at(names, index),
			names->marks[index] & MARK_HASHED, scratch);
}

static struct file_names_slot *probe(const struct file_names *names,
				     struct span name, uint32_t hash,
				     struct buffer *scratch)
{
	for (size_t i = hash;; i++) {
		struct file_names_slot *slot =
			&names->slots[i & (names->slot_count - 1)];

		if (!slot->number ||
		    (slot->hash == hash &&
		     span_equal(name_at(names, slot->number - 1, scratch),
				name)))
			return slot;
	}
}

/* Fetches their slots ahead, which a large folder has in no processor cache. */
static void hash_batch(const struct file_names *names, size_t first,
		       uint32_t hashes[BATCH], struct buffer *scratch)
{
	for (size_t i = 0; i < MIN(BATCH, names->count - first); i++) {
		hashes[i] =
			(uint32_t)hash_span(name_at(names, first + i, scratch));
		__builtin_prefetch(
			&names->slots[hashes[i] & (names->slot_count - 1)], 1);
	}
}

/* The first slot that is empty or has this hash, found without the name. */
static struct file_names_slot *probe_hash(const struct file_names *names,
					  uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct file_names_slot *slot =
			&names->slots[i & (names->slot_count - 1)];

		if (!slot->number || slot->hash == hash)
			return slot;
	}
}

/*
 * Indexes every item under its present name. Gives 1 after marking the items
 * that clash, for another round: a hashed name can clash in its turn.
 */
static int index_names(struct file_names *names, struct error *err)
{
	SCOPED(buffer_release) struct buffer mine = { 0 };
	SCOPED(buffer_release) struct buffer theirs = { 0 };
	const uint8_t clashes = MARK_REPEAT << 1;
	bool clashed = false, changed = false;
	uint32_t hashes[BATCH];

	memset(names->slots, 0, names->slot_count * sizeof(*names->slots));
	for (size_t i = 0; i < names->count; i++) {
		struct file_names_slot *slot;
		uint32_t hash;

		if (i % BATCH == 0)
			hash_batch(names, i, hashes, &mine);
		hash = hashes[i % BATCH];
		slot = probe_hash(names, hash);
		if (slot->number)
			slot = probe(names, name_at(names, i, &mine), hash,
				     &theirs);
		if (!slot->number) {
			*slot = (struct file_names_slot){ hash,
							  (uint32_t)i + 1 };
		} else if (span_equal(location_at(names, i),
				      location_at(names, slot->number - 1))) {
			names->marks[i] |= MARK_REPEAT;
		} else {
			names->marks[slot->number - 1] |= clashes;
			clashed = true;
		}
	}
	/*
	 * All who share the name, repeats too; backwards, so the first is last.
	 */
	for (size_t i = names->count; clashed && i-- > 0;) {
		struct span name = name_at(names, i, &mine);
		size_t first =
			probe(names, name, (uint32_t)hash_span(name), &theirs)
				->number -
			1;

		if (first <= i && (names->marks[first] & clashes)) {
			changed |= !(names->marks[i] & MARK_HASHED);
			names->marks[i] = MARK_HASHED;
		}
	}
	if (mine.failed || theirs.failed)
		return error_memory(err);
	return clashed && !changed ?
		       error_damaged(
			       err,
			       "two files cannot be given distinct names") :
		       clashed;
}

int file_names_build(struct file_names *names, struct error *err)
{
	int rc;

	for (names->slot_count = 4;
	     names->slot_count < names->count + names->count / 2 + 1;)
		names->slot_count *= 2;
	names->marks = calloc(names->count + 1, 1);
	names->slots =
		reallocarray(NULL, names->slot_count, sizeof(*names->slots));
	if (!names->marks || !names->slots || names->count >= UINT32_MAX)
		return error_memory(err);
	while ((rc = index_names(names, err)) > 0)
		continue;
	return rc;
}

void file_names_put(const struct file_names *names, size_t index,
		    struct buffer *out)
{
	SCOPED(buffer_release) struct buffer scratch = { 0 };

	buffer_put(out, name_at(names, index, &scratch));
	out->failed |= scratch.failed;
}

bool file_names_is_repeat(const struct file_names *names, size_t index)
{
	return names->marks[index] & MARK_REPEAT;
}

int file_names_find(const struct file_names *names, struct span name,
		    size_t *index, struct error *err)
{
	SCOPED(buffer_release) struct buffer scratch = { 0 };

	*index = (size_t)probe(names, name, (uint32_t)hash_span(name), &scratch)
			 ->number -
		 1;
	TRY(buffer_check(&scratch, err));
	return *index == FILE_NAMES_ABSENT ?
		       error_set(err, -ENOENT, "no such file") :
		       0;
}

int file_names_find_location(const struct file_names *names,
			     struct span location, size_t *index,
			     struct error *err)
{
	SCOPED(buffer_release) struct buffer scratch = { 0 };

	for (int hashed = 0; hashed <= 1; hashed++) {
		int rc = file_names_find(names,
					 name_for(location, hashed, &scratch),
					 index, err);

		TRY(buffer_check(&scratch, err));
		if (rc == 0 ? span_equal(location_at(names, *index), location) :
			      rc != -ENOENT)
			return rc;
	}
	return error_set(err, -ENOENT, "no such file");
}

size_t file_names_bytes(const struct file_names *names)
{
	return names->count + names->slot_count * sizeof(*names->slots);
}

void file_names_release(struct file_names *names)
{
	free(names->marks);
	free(names->slots);
	*names = (struct file_names){ 0 };
}
