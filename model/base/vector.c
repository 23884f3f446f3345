#include "model/base/vector.h"

#include <string.h>

bool vector_grow(void *items, size_t *capacity, size_t item_bytes)
{
	size_t wanted = MAX(*capacity * 2, 4);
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

void vector_release(void *vector)
{
	VECTOR(void) any;

	memcpy(&any, vector, sizeof(any));
	free(any.items);
	memset(vector, 0, sizeof(any));
}
