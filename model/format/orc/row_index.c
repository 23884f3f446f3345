#include "model/format/orc/row_index.h"

#include "model/format/orc/proto.h"

#define ENTRIES_TAG 1

int orc_entries_read(struct orc_entries *out, const struct orc_reader *orc,
		     struct file *file, struct file_range stream,
		     struct row_range rows, struct error *err)
{
	struct proto_field entry;
	struct cursor in;
	size_t due;

	if (!orc->group_rows || !stream.len)
		return 0;
	due = (rows.end - rows.begin + orc->group_rows - 1) / orc->group_rows;
	TRY(orc_read_footer(file, stream, orc->compression, &out->bytes, err));
	in = cursor_over(buffer_span(&out->bytes));
	while (out->groups.count <= due && proto_find(&in, ENTRIES_TAG, &entry))
		TRY(vector_add(&out->groups, err, entry.bytes));
	if (in.failed || out->groups.count != due)
		out->groups.count = 0;
	return 0;
}

void orc_entries_release(struct orc_entries *entries)
{
	vector_release(&entries->groups);
	buffer_release(&entries->bytes);
}
