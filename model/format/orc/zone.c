#include "model/format/orc/zone.h"

#include <fcntl.h>
#include <unistd.h>

#include "model/base/buffer.h"
#include "model/base/cursor.h"
#include "model/format/orc/zone_rule.h"

#define DEFAULT_FOLDER "/usr/share/zoneinfo"
#define MAX_NAME_BYTES 100
#define MAX_FILE_BYTES MIB
#define MAX_OFFSET (26 * 3600)
#define TYPE_BYTES 6 /* an offset, a daylight flag and an abbreviation */

struct transition {
	int64_t at;
	int32_t offset;
};

struct zone {
	int32_t first_offset;  /* before the first transition */
	struct zone_rule rule; /* from the last one on */
	size_t count;
	struct transition transitions[];
};

/* What we use of one block of a TZif file, as RFC 9636 defines it. */
struct block {
	uint8_t version;
	size_t time_bytes;
	struct span times, type_by_time, types;
};

static bool take_block(struct cursor *in, size_t time_bytes, struct block *out)
{
	enum {
		UT_FLAGS,
		STANDARD_FLAGS,
		LEAPS,
		TIMES,
		TYPES,
		CHARS,
		COUNTS
	};
	bool magic = span_is(cursor_take(in, 4), "TZif");
	uint64_t counts[COUNTS];

	out->version = cursor_byte(in);
	out->time_bytes = time_bytes;
	cursor_take(in, 15); /* reserved */
	for (size_t i = 0; i < COUNTS; i++)
		counts[i] = cursor_big(in, 4);
	out->times = cursor_take(in, counts[TIMES] * time_bytes);
	out->type_by_time = cursor_take(in, counts[TIMES]);
	out->types = cursor_take(in, counts[TYPES] * TYPE_BYTES);
	cursor_take(in,
		    counts[CHARS] + counts[STANDARD_FLAGS] + counts[UT_FLAGS]);
	/* ORC's seconds know no leap seconds. */
	return magic && !in->failed && !counts[LEAPS];
}

static bool offset_of_type(const struct block *block, size_t type, int32_t *out)
{
	struct cursor in = cursor_over(block->types);

	cursor_take(&in, type * TYPE_BYTES);
	*out = (int32_t)cursor_big(&in, 4);
	return !in.failed && *out >= -MAX_OFFSET && *out <= MAX_OFFSET;
}

static bool fill_zone(struct zone *zone, const struct block *block,
		      struct span footer)
{
	struct cursor times = cursor_over(block->times);
	struct span rule;
	int32_t offset;

	if (!offset_of_type(block, 0, &offset))
		return false;
	zone->first_offset = offset;
	for (size_t i = 0; i < zone->count; i++) {
		uint64_t bits = cursor_big(&times, block->time_bytes);
		int64_t at = block->version ? (int64_t)bits : (int32_t)bits;

		if (!offset_of_type(block, (uint8_t)block->type_by_time.data[i],
				    &offset) ||
		    (i && at <= zone->transitions[i - 1].at))
			return false;
		zone->transitions[i] = (struct transition){ at, offset };
	}
	zone->rule = (struct zone_rule){ offset, offset };
	if (!block->version)
		return true;
	if (!span_skip(&footer, SPAN("\n")) || !span_ends(footer, SPAN("\n")))
		return false;
	rule = span_split(&footer, '\n');
	return !rule.len || zone_rule_parse(rule, &zone->rule);
}

int zone_parse(struct zone **out, struct span bytes, struct error *err)
{
	struct cursor in = cursor_over(bytes);
	struct block block;
	struct zone *zone;
	size_t count;

	/* From version 2 on, a block with longer times follows the first. */
	if (!take_block(&in, 4, &block) ||
	    (block.version && !take_block(&in, 8, &block)))
		return error_damaged(err, "not a usable TZif file");
	count = block.type_by_time.len;
	zone = malloc(sizeof(*zone) + count * sizeof(*zone->transitions));
	if (!zone)
		return error_memory(err);
	zone->count = count;
	if (!fill_zone(zone, &block, cursor_rest(&in))) {
		free(zone);
		return error_damaged(err, "not a usable TZif file");
	}
	*out = zone;
	return 0;
}

/* Without dots, a name cannot leave the folder. */
static bool is_zone_name(struct span name)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		"abcdefghijklmnopqrstuvwxyz0123456789/_+-";

	for (size_t i = 0; i < name.len; i++)
		if (!memchr(allowed, name.data[i], sizeof(allowed) - 1))
			return false;
	/* The capital rules out `localtime`, which is this machine's zone. */
	return name.len && name.len <= MAX_NAME_BYTES && name.data[0] >= 'A' &&
	       name.data[0] <= 'Z';
}

static const char *database_folder(void)
{
	const char *folder = getenv("TZDIR");

	return folder && *folder ? folder : DEFAULT_FOLDER;
}

static int read_all(int fd, struct buffer *out)
{
	ssize_t got;

	do {
		char *room = buffer_reserve(out, 4 * KIB);

		if (!room)
			return -ENOMEM;
		got = TEMP_FAILURE_RETRY(read(fd, room, 4 * KIB));
		if (got < 0)
			return -errno;
		out->len += (size_t)got;
	} while (got && out->len <= MAX_FILE_BYTES);
	return got ? -EFBIG : 0;
}

/* Gives 1, or 0 if the database has no such file. */
static int read_database(struct span name, struct buffer *out,
			 struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	int fd, rc;

	buffer_printf(&path, "%s/%.*s", database_folder(), SPAN_ARG(name));
	TRY(buffer_check(&path, err));
	fd = open(buffer_text(&path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	rc = fd < 0 ? -errno : read_all(fd, out);
	if (fd >= 0)
		close(fd);
	if (rc == -ENOENT || rc == -ENOTDIR || rc == -EISDIR)
		return 0;
	if (rc == -ENOMEM)
		return error_memory(err);
	return rc < 0 ? error_set(err, -EIO, "%s: %s", buffer_text(&path),
				  strerror(-rc)) :
			1;
}

/*
 * Newer systems put old names such as US/Pacific in a package apart, but still
 * list them, as "L TARGET NAME", in the database's source.
 */
static int read_by_old_name(struct span name, struct buffer *out,
			    struct error *err)
{
	SCOPED(buffer_release) struct buffer source = { 0 };

	TRY(read_database(SPAN("tzdata.zi"), &source, err));
	for (struct span rest = buffer_span(&source); rest.len;) {
		struct span line = span_split(&rest, '\n'), target;

		if (!span_skip(&line, SPAN("L ")))
			continue;
		target = span_split(&line, ' ');
		if (span_equal(line, name) && is_zone_name(target))
			return read_database(target, out, err);
	}
	return 0;
}

static int new_fixed(struct zone **out, struct zone_rule rule,
		     struct error *err)
{
	struct zone *zone = calloc(1, sizeof(*zone));

	if (!zone)
		return error_memory(err);
	zone->rule = rule;
	*out = zone;
	return 0;
}

int zone_load(struct zone **out, struct span name, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	struct zone_rule rule;
	int rc = 0;

	if (zone_rule_parse_fixed(name, &rule))
		return new_fixed(out, rule, err);
	if (is_zone_name(name)) {
		rc = read_database(name, &bytes, err);
		if (rc == 0)
			rc = read_by_old_name(name, &bytes, err);
	}
	if (rc == 0)
		return error_set(err, -ENOTSUP,
				 "the time zone '%.*s' is not in %s",
				 SPAN_ARG(name), database_folder());
	if (rc > 0)
		rc = zone_parse(out, buffer_span(&bytes), err);
	return error_wrap(err, rc, "the time zone '%.*s'", SPAN_ARG(name));
}

void zone_free(struct zone *zone)
{
	free(zone);
}

int32_t zone_offset(const struct zone *zone, int64_t instant)
{
	const struct transition *last = zone->transitions;
	size_t count = zone->count;

	if (!count || instant >= last[count - 1].at)
		return zone_rule_offset(&zone->rule, instant);
	if (instant < last->at)
		return zone->first_offset;
	for (; count > 1; count -= count / 2)
		last += last[count / 2].at <= instant ? count / 2 : 0;
	return last->offset;
}

int32_t zone_standard_offset(const struct zone *zone)
{
	/* Ireland's rule calls its summer the standard. */
	return MIN(zone->rule.standard, zone->rule.daylight);
}

bool zone_is_utc(const struct zone *zone)
{
	return !zone->count && !zone->rule.standard && !zone->rule.daylight;
}
