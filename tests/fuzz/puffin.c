/* An input is a deletion vector's bitmaps; the frame and its CRC are added. */
#include "model/format/puffin.h"

#include "model/format/codec.h"
#include "tests/fuzz/fuzz.h"

static void put_big_endian(struct buffer *out, size_t number)
{
	uint32_t swapped = __builtin_bswap32((uint32_t)number);

	buffer_append(out, &swapped, sizeof(swapped));
}

static int read_positions(struct buffer *blob, struct error *err)
{
	SCOPED(file_release) struct file *file = NULL;
	SCOPED(reader_release) struct reader *reader = NULL;
	SCOPED(part_release) struct part_cursor *cursor = NULL;
	SCOPED(column_release) struct column batch = { 0 };
	struct projection pos, root;
	int128_t last = -1;

	TRY(file_from_memory(&file, blob, err));
	TRY(reader_open_with(&reader, &puffin_vector_ops, file, err));
	pos = (struct projection){ reader->root.children,
				   reader->root.children };
	root = (struct projection){ &reader->root, &reader->root,
				    .children = &pos, .child_count = 1 };
	TRY(part_begin(&cursor, reader, 0, &root, err));
	for (int i = 0; i < 4 && part_next(cursor, &batch, err) > 0; i++) {
		for (size_t k = 0; k < batch.count; k++) {
			int128_t next =
				column_value(batch.children, pos.field->type, k)
					.integer;

			if (next <= last)
				abort();
			last = next;
		}
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buffer blob = { 0 };
	struct error err = { "" };

	put_big_endian(&blob, size + 4);
	buffer_puts(&blob, "\xd1\xd3\x39\x64");
	buffer_append(&blob, data, size);
	put_big_endian(&blob, codec_crc32(span_after(buffer_span(&blob), 4)));
	if (read_positions(&blob, &err) < 0 && !*err.message)
		abort();
	return 0;
}
