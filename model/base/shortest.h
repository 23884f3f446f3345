/* The fewest decimal digits that identify a float, by way of Dragonbox. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct shortest {
	uint64_t significand;
	int exponent;
};

/* `value` must be finite and not zero. Its sign is ignored. */
struct shortest shortest_double(double value);
struct shortest shortest_float(float value);

#ifdef __cplusplus
}
#endif
