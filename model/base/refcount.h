/* The count inside every shared object. It starts at 1. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

static inline void refcount_take(atomic_uint *count)
{
	atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

/* True for the last holder, who then frees the object. */
static inline bool refcount_drop(atomic_uint *count)
{
	return atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}
