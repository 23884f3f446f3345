/* Turning a table's names into file names that are safe, short and distinct. */
#pragma once

#include "model/base/buffer.h"

#define NAME_MAX_BYTES 255
/* name_shorten() never gives a name shorter than this. */
#define NAME_SURELY_WHOLE 240

/*
 * Percent-encodes '/', '%', control characters, bytes that are not UTF-8, the
 * characters of `also`, and the names "." and "..".
 */
void name_escape(struct buffer *out, struct span name, const char *also);

/* If what follows `start` is too long, ends it with a hash of the whole. */
void name_shorten(struct buffer *out, size_t start);

#define FILE_NAMES_ABSENT SIZE_MAX

/* The names of the files in one folder, by their recorded locations. */
struct file_names {
	/* The caller sets these three, and zeroes the rest. */
	const void *items;
	size_t count;
	struct span (*location)(const void *items, size_t index);

	uint8_t *marks;
	struct file_names_slot *slots;
	size_t slot_count;
};

MUST_CHECK int file_names_build(struct file_names *names, struct error *err);

void file_names_put(const struct file_names *names, size_t index,
		    struct buffer *out);

/*
 * Whether an earlier item is the same file, as entries of one Puffin file are.
 */
bool file_names_is_repeat(const struct file_names *names, size_t index);

/* Each gives the first item that matches, -ENOENT or -ENOMEM. */
MUST_CHECK int file_names_find(const struct file_names *names, struct span name,
			       size_t *index, struct error *err);
MUST_CHECK int file_names_find_location(const struct file_names *names,
					struct span location, size_t *index,
					struct error *err);

size_t file_names_bytes(const struct file_names *names);
void file_names_release(struct file_names *names);
