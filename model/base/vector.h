/* A typed growable array. Starts zeroed; ends with vector_release(). */
#pragma once

#include <stdlib.h>

#include "model/base/error.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* `items` is the address of a vector's first member. */
bool vector_grow(void *items, size_t *capacity, size_t item_bytes);
bool vector_resize(void *items, size_t *capacity, size_t wanted,
		   size_t item_bytes);
void vector_shrink(void *items, size_t *capacity, size_t count,
		   size_t item_bytes);

/* Appends the last argument. Gives 0, or -ENOMEM with `err` filled. */
#define vector_add(v, err, ...)                                   \
	((v)->count < (v)->capacity ||                            \
			 vector_grow(&(v)->items, &(v)->capacity, \
				     sizeof(*(v)->items)) ?       \
		 ((v)->items[(v)->count++] = (__VA_ARGS__), 0) :  \
		 error_memory(err))

/* Makes room for that many in all. Gives 0, or -ENOMEM with `err` filled. */
#define vector_reserve(v, wanted, err)                                      \
	((wanted) <= (v)->capacity ||                                       \
			 vector_resize(&(v)->items, &(v)->capacity, wanted, \
				       sizeof(*(v)->items)) ?               \
		 0 :                                                        \
		 error_memory(err))

#define vector_sort(v, compare)                                                \
	((v)->count ?                                                          \
		 qsort((v)->items, (v)->count, sizeof(*(v)->items), compare) : \
		 (void)0)

/* Gives back the capacity that is not in use. */
#define vector_trim(v)                                         \
	vector_shrink(&(v)->items, &(v)->capacity, (v)->count, \
		      sizeof(*(v)->items))

#define vector_bytes(v) ((v)->capacity * sizeof(*(v)->items))

/* Takes the address of any vector. */
void vector_release(void *vector);
