/* Deletion vectors that pass their CRC but that CRoaring must never see. */
#include "model/format/codec.h"
#include "model/format/puffin.h"
#include "tests/unit/unit.h"

/* One bitmap, for the high key 0. */
#define ONE                \
	"\1\0\0\0\0\0\0\0" \
	"\0\0\0\0"
/* One container of two values, and its offset. */
#define ARRAY                      \
	ONE "\x3a\x30\0\0\1\0\0\0" \
	    "\0\0\1\0"             \
	    "\x10\0\0\0"
/* One container of two runs. */
#define RUNS                 \
	ONE "\x3b\x30\0\0\1" \
	    "\0\0\3\0"       \
	    "\2\0"

/* The number of positions, or an error. */
static int read_vector(struct span bitmaps, bool spoil_crc, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;
	SCOPED(reader_release) struct reader *reader = NULL;
	uint32_t word = __builtin_bswap32((uint32_t)bitmaps.len + 4);
	struct buffer blob = { 0 };

	buffer_append(&blob, &word, sizeof(word));
	buffer_puts(&blob, "\xd1\xd3\x39\x64");
	buffer_put(&blob, bitmaps);
	word = __builtin_bswap32(
		codec_crc32(span_after(buffer_span(&blob), 4)) + spoil_crc);
	buffer_append(&blob, &word, sizeof(word));
	TRY(file_from_memory(&file, &blob, err));
	TRY(reader_open_with(&reader, &puffin_vector_ops, file, err));
	return (int)reader_rows(reader);
}

START_TEST(reads_sound_bitmaps)
{
	struct error err;

	ck_assert_int_eq(read_vector(SPAN(ARRAY "\1\0\5\0"), false, &err), 2);
	ck_assert_int_eq(
		read_vector(SPAN(RUNS "\1\0\1\0\xfe\xff\1\0"), false, &err), 4);
	ck_assert_int_eq(read_vector(SPAN("\0\0\0\0\0\0\0\0"), false, &err), 0);
}
END_TEST

START_TEST(refuses_unsound_ones)
{
	const struct span cases[] = {
		SPAN(ARRAY "\5\0\1\0"),	       /* out of order */
		SPAN(ARRAY "\5\0\5\0"),	       /* repeated */
		SPAN(ARRAY "\5\0"),	       /* cut */
		SPAN(RUNS "\1\0\5\0\3\0\1\0"), /* overlapping */
		SPAN(RUNS
		     "\1\0\1\0\xff\xff\1\0"), /* past the container's end */
		SPAN(ONE "\0\0\0\0\0\0\0\0"), /* no cookie */
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		ASSERT_FAILS(read_vector(cases[i], false, &err), err, -EBADMSG,
			     "corrupt");
	ASSERT_FAILS(read_vector(SPAN(ARRAY "\1\0\5\0\0"), false, &err), err,
		     -EBADMSG, "length");
	ASSERT_FAILS(read_vector(SPAN(ARRAY "\1\0\5\0"), true, &err), err,
		     -EBADMSG, "checksum");
}
END_TEST

Suite *test_suite(void)
{
	return unit_suite("deletes",
			  (const TTest *[]){ reads_sound_bitmaps,
					     refuses_unsound_ones, NULL });
}
