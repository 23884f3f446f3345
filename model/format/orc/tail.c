#include "model/format/orc/tail.h"

#include <inttypes.h>

#include "model/base/limits.h"
#include "model/base/vector.h"
#include "model/format/orc/proto.h"
#include "model/format/orc/schema.h"

#define TAIL_BYTES (64 * KIB)
#define MAGIC "ORC"
#define ENCRYPTED_MAGIC "AGS1" /* Iceberg's encryption of whole files */
#define DEFAULT_BLOCK_BYTES (256 * KIB)
#define CALENDAR_HYBRID 1

enum {
	POSTSCRIPT_FOOTER_LENGTH = 1,
	POSTSCRIPT_CODEC = 2,
	POSTSCRIPT_BLOCK_SIZE = 3,
	POSTSCRIPT_VERSION = 4,
	POSTSCRIPT_STATISTICS_LENGTH = 5,
	POSTSCRIPT_WRITER_VERSION = 6,
	POSTSCRIPT_TAGS,
	POSTSCRIPT_MAGIC = 8000,
};
enum {
	FOOTER_STRIPES = 3,
	FOOTER_TYPES = 4,
	FOOTER_ROWS = 6,
	FOOTER_GROUP_ROWS = 8,
	FOOTER_WRITER = 9,
	FOOTER_ENCRYPTION = 10,
	FOOTER_CALENDAR = 11,
	FOOTER_RELEASE = 12,
	FOOTER_TAGS,
};
enum {
	STRIPE_OFFSET = 1,
	STRIPE_INDEX_LENGTH,
	STRIPE_DATA_LENGTH,
	STRIPE_FOOTER_LENGTH,
	STRIPE_ROWS,
	STRIPE_TAGS,
};

/* Empty if the last byte cannot be its length. */
static struct span find_postscript(struct span tail)
{
	size_t len = tail.len ? (uint8_t)tail.data[tail.len - 1] : 0;

	return len < tail.len ?
		       (struct span){ tail.data + tail.len - 1 - len, len } :
		       SPAN("");
}

/* Spares the read of the file's head where the postscript has the magic. */
static int check_magic(struct file *file, struct span postscript,
		       struct error *err)
{
	char bytes[sizeof(ENCRYPTED_MAGIC) - 1];
	struct span head = { bytes, MIN(sizeof(bytes), file->size) };
	struct cursor in = cursor_over(postscript);
	struct proto_field magic;

	if (proto_find(&in, POSTSCRIPT_MAGIC, &magic) &&
	    span_is(magic.bytes, MAGIC))
		return 0;
	TRY(file_read(file, 0, head.len, bytes, err));
	if (span_is(head, ENCRYPTED_MAGIC))
		return error_set(err, -ENOTSUP,
				 "encrypted ORC files are not supported");
	if (!span_starts(head, SPAN(MAGIC)))
		return error_damaged(err, "not an ORC file");
	return 0;
}

static int parse_compression(struct orc_compression *out, uint64_t codec,
			     uint64_t block_bytes, struct error *err)
{
	if (codec >= ORC_CODECS)
		return error_set(err, -ENOTSUP,
				 "ORC compression %" PRIu64 " is not supported",
				 codec);
	if (codec != ORC_UNCOMPRESSED && block_bytes > LIMIT_BLOCK_BYTES)
		return error_limit(err, "the compression block size",
				   LIMIT_BLOCK_BYTES);
	out->codec = (enum orc_codec)codec;
	out->block_bytes = block_bytes ? block_bytes : DEFAULT_BLOCK_BYTES;
	return 0;
}

static int parse_postscript(struct orc_reader *orc, struct span postscript,
			    struct file_range *footer, struct error *err)
{
	struct proto_numbers version = { cursor_over(postscript),
					 POSTSCRIPT_VERSION };
	struct proto_field parts[POSTSCRIPT_TAGS];
	uint64_t end = orc->reader.file->size - 1 - postscript.len, major, len;

	TRY(check_magic(orc->reader.file, postscript, err));
	if (!proto_parse(postscript, parts, COUNT_OF(parts)) ||
	    !parts[POSTSCRIPT_FOOTER_LENGTH].number)
		return error_damaged(
			err,
			"no ORC postscript: the file is cut short or corrupt");
	if (proto_next_number(&version, &major) && major != 0)
		return error_set(err, -ENOTSUP,
				 "ORC version %" PRIu64 " is not supported",
				 major);
	footer->len = parts[POSTSCRIPT_FOOTER_LENGTH].number;
	if (footer->len > end)
		return error_damaged(err, "the footer is longer than the file");
	footer->offset = end - footer->len;
	len = parts[POSTSCRIPT_STATISTICS_LENGTH].number;
	if (len <= footer->offset)
		orc->statistics_range =
			(struct file_range){ footer->offset - len, len };
	orc->writer.version = parts[POSTSCRIPT_WRITER_VERSION].number;
	return parse_compression(&orc->compression,
				 parts[POSTSCRIPT_CODEC].number,
				 parts[POSTSCRIPT_BLOCK_SIZE].number, err);
}

/* Stripes lie in order between *start, which moves on, and `end`. */
static bool place_stripe(struct orc_stripe_place *out,
			 const struct proto_field *parts, uint64_t *start,
			 uint64_t end)
{
	uint64_t offset = parts[STRIPE_OFFSET].number, at = offset;

	if (at < *start || at > end)
		return false;
	for (int tag = STRIPE_INDEX_LENGTH; tag <= STRIPE_FOOTER_LENGTH;
	     tag++) {
		if (parts[tag].number > end - at)
			return false;
		out->footer = (struct file_range){ at, parts[tag].number };
		at += parts[tag].number;
	}
	out->streams =
		(struct file_range){ offset, out->footer.offset - offset };
	*start = at;
	return true;
}

static int parse_stripes(struct orc_reader *orc, struct span footer,
			 uint64_t end, struct error *err)
{
	struct arena *arena = &orc->reader.arena;
	size_t count = proto_count(footer, FOOTER_STRIPES);
	struct cursor in = cursor_over(footer);
	struct proto_field item, parts[STRIPE_TAGS];
	uint64_t *starts, at = 0;

	if (count > end)
		return error_damaged(err, "there are more stripes than bytes");
	starts = arena_array(arena, count + 1, sizeof(*starts));
	orc->stripes = arena_array(arena, count, sizeof(*orc->stripes));
	if (!starts || !orc->stripes)
		return error_memory(err);
	for (size_t i = 0; proto_find(&in, FOOTER_STRIPES, &item); i++) {
		if (!proto_parse(item.bytes, parts, STRIPE_TAGS) ||
		    !place_stripe(&orc->stripes[i], parts, &at, end))
			return error_damaged(err, "stripe %zu is out of place",
					     i);
		if (parts[STRIPE_ROWS].number > LIMIT_FILE_ROWS - starts[i])
			return error_limit(err, "the number of rows",
					   LIMIT_FILE_ROWS);
		starts[i + 1] = starts[i] + parts[STRIPE_ROWS].number;
	}
	orc->reader.part_starts = starts;
	orc->reader.part_count = count;
	return 0;
}

static int parse_types(struct orc_reader *orc, struct span footer,
		       struct error *err)
{
	SCOPED(vector_release) VECTOR(struct span) types = { 0 };
	struct cursor in = cursor_over(footer);
	struct proto_field type;

	while (proto_find(&in, FOOTER_TYPES, &type)) {
		if (types.count > LIMIT_COLUMNS)
			return error_limit(err, "the number of columns",
					   LIMIT_COLUMNS);
		TRY(vector_add(&types, err, type.bytes));
	}
	orc->column_count = types.count;
	return orc_schema_parse(&orc->reader.root, types.items, types.count,
				&orc->reader.arena, err);
}

static bool is_since_1_8(struct span release)
{
	int64_t major, minor;

	return span_to_int64(span_split(&release, '.'), &major) &&
	       span_to_int64(span_split(&release, '.'), &minor) &&
	       (major > 1 || (major == 1 && minor >= 8));
}

static int parse_footer(struct orc_reader *orc, struct span footer,
			uint64_t offset, struct error *err)
{
	struct proto_field parts[FOOTER_TAGS];
	uint64_t rows;

	if (!proto_parse(footer, parts, FOOTER_TAGS))
		return error_damaged(err, "it is corrupt");
	/* Without the keys we would show the masks as if they were values. */
	if (parts[FOOTER_ENCRYPTION].bytes.len)
		return error_set(err, -ENOTSUP,
				 "encrypted ORC columns are not supported");
	orc->hybrid_calendar = parts[FOOTER_CALENDAR].number == CALENDAR_HYBRID;
	orc->writer.kind = parts[FOOTER_WRITER].number;
	if (parts[FOOTER_RELEASE].bytes.len)
		orc->writer.is_since_1_8 =
			is_since_1_8(parts[FOOTER_RELEASE].bytes);
	orc->group_rows = MIN(parts[FOOTER_GROUP_ROWS].number, LIMIT_FILE_ROWS);
	TRY(parse_types(orc, footer, err));
	TRY(parse_stripes(orc, footer, offset, err));
	rows = parts[FOOTER_ROWS].number;
	if (rows && rows != reader_rows(&orc->reader))
		return error_damaged(err,
				     "it counts %" PRIu64
				     " rows, and its stripes %" PRIu64,
				     rows, reader_rows(&orc->reader));
	return 0;
}

static int read_footer(struct orc_reader *orc, struct file *tail,
		       struct file_range range, struct error *err)
{
	SCOPED(buffer_release) struct buffer footer = { 0 };
	uint64_t offset = range.offset;
	uint64_t tail_offset = orc->file->size - tail->size;
	bool in_tail = offset >= tail_offset;

	if (in_tail)
		range.offset -= tail_offset;
	TRY(orc_read_footer(in_tail ? tail : orc->file, range, orc->compression,
			    &footer, err));
	return parse_footer(orc, buffer_span(&footer), offset, err);
}

int orc_tail_read(struct orc_reader *orc, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	SCOPED(file_release) struct file *tail = NULL;
	struct file *file = orc->reader.file;
	struct file_range footer;
	int rc;

	TRY(file_read_tail(file, TAIL_BYTES, &bytes, err));
	TRY(parse_postscript(orc, find_postscript(buffer_span(&bytes)), &footer,
			     err));
	TRY(file_from_memory(&tail, &bytes, err));
	orc->file = file_ref(tail->size == file->size ? tail : file);
	rc = read_footer(orc, tail, footer, err);
	return error_wrap(err, rc, "the ORC footer");
}
