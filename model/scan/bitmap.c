#include "model/scan/bitmap.h"

int bitmap_add(roaring_bitmap_t **to, const roaring_bitmap_t *rows,
	       struct error *err)
{
	if (!rows || roaring_bitmap_is_empty(rows))
		return 0;
	if (*to)
		roaring_bitmap_or_inplace(*to, rows);
	else
		*to = roaring_bitmap_copy(rows);
	return *to ? 0 : error_memory(err);
}

int bitmap_add_row(roaring_bitmap_t **to, uint32_t row, struct error *err)
{
	if (!*to && !(*to = roaring_bitmap_create()))
		return error_memory(err);
	roaring_bitmap_add(*to, row);
	return 0;
}

roaring_uint32_iterator_t bitmap_seek(const roaring_bitmap_t *bitmap,
				      uint64_t row)
{
	roaring_uint32_iterator_t at;

	roaring_init_iterator(bitmap, &at);
	if (at.has_value && at.current_value < row)
		roaring_move_uint32_iterator_equalorlarger(&at, (uint32_t)row);
	return at;
}

size_t bitmap_bytes(const roaring_bitmap_t *bitmap)
{
	return bitmap ?
		       128 + 2 * roaring_bitmap_portable_size_in_bytes(bitmap) :
		       0;
}

void bitmap_free(roaring_bitmap_t *bitmap)
{
	if (bitmap)
		roaring_bitmap_free(bitmap);
}
