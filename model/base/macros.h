/* The few macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the decoders assume a little-endian machine"
#endif

/* Aligned like a pointer, so that structs and buffers need no padding. */
__extension__ typedef __int128 int128_t __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 uint128_t __attribute__((aligned(8)));

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The struct of which `pointer` is the member. */
#define CONTAINER_OF(pointer, type, member) \
	((type *)((char *)(pointer)-offsetof(type, member)))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define MUST_CHECK __attribute__((warn_unused_result))

/* Calls `release(&variable)` when the variable leaves its scope. */
#define SCOPED(release) __attribute__((cleanup(release)))

/* Defines `name(type **)`, for use with SCOPED, from a destructor. */
#define DEFINE_RELEASE(name, type, destroy)     \
	static inline void name(type **pointer) \
	{                                       \
		destroy(*pointer);              \
	}

/* Returns a negative result. Whatever the caller owns must be SCOPED. */
#define TRY(call)                     \
	do {                          \
		int tried = (call);   \
		if (tried < 0)        \
			return tried; \
	} while (0)
