#include "model/base/vector.h"

#include <string.h>

bool vector_resize(void *items, size_t *capacity, size_t wanted,
		   size_t item_bytes)
{
	void *array;

	/* memcpy, because the pointer's real type is not void *. */
	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, wanted, item_bytes);
	if (!array)
		return false;
	memcpy(items, &array, sizeof(array));
	*capacity = wanted;
	return true;
}

bool vector_grow(void *items, size_t *capacity, size_t item_bytes)
{
	return vector_resize(items, capacity, MAX(*capacity * 2, 4),
			     item_bytes);
}

void vector_shrink(void *items, size_t *capacity, size_t count,
		   size_t item_bytes)
{
	if (count && count < *capacity)
		vector_resize(items, capacity, count, item_bytes);
}

void vector_release(void *vector)
{
	VECTOR(void) any;

	memcpy(&any, vector, sizeof(any));
	free(any.items);
	memset(vector, 0, sizeof(any));
}
