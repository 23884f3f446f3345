#include "model/base/exact_sum.h"

#include <float.h>
#include <math.h>

#define LIMB_BITS 32
#define LEAST_EXPONENT (DBL_MIN_EXP - DBL_MANT_DIG)

static void add_at(struct exact_sum *sum, size_t limb, uint128_t magnitude,
		   bool negative)
{
	for (; magnitude; magnitude >>= LIMB_BITS)
		sum->limbs[limb++] +=
			(int64_t)(uint32_t)magnitude * (negative ? -1 : 1);
}

void exact_sum_add_integer(struct exact_sum *sum, int128_t term)
{
	add_at(sum, 0, term < 0 ? 0 - (uint128_t)term : (uint128_t)term,
	       term < 0);
}

void exact_sum_add_real(struct exact_sum *sum, double term)
{
	const uint64_t hidden_bit = UINT64_C(1) << (DBL_MANT_DIG - 1);
	uint64_t bits, significand;
	unsigned shift;

	memcpy(&bits, &term, sizeof(bits));
	significand = bits & (hidden_bit - 1);
	shift = (unsigned)(bits << 1 >> DBL_MANT_DIG);
	if (shift) {
		significand |= hidden_bit;
		shift--;
	}
	add_at(sum, shift / LIMB_BITS,
	       (uint128_t)significand << shift % LIMB_BITS, signbit(term));
}

/* Afterwards only the last limb has a sign. */
static void carry(int64_t *limbs, size_t count)
{
	for (size_t i = 0; i + 1 < count; i++) {
		limbs[i + 1] += limbs[i] >> LIMB_BITS;
		limbs[i] &= UINT32_MAX;
	}
}

/* The limbs of `sum` span those of `term`. */
static void add_limbs(struct short_sum sum, struct short_sum term, int sign)
{
	for (size_t i = 0; i < term.count; i++)
		sum.limbs[term.first - sum.first + i] += sign * term.limbs[i];
	carry(sum.limbs, sum.count);
}

void exact_sum_add_short(struct exact_sum *sum, struct short_sum term)
{
	add_limbs((struct short_sum){ sum->limbs, 0, EXACT_SUM_LIMBS }, term,
		  1);
}

int short_sum_add(struct short_sum *sum, struct short_sum term, int sign,
		  struct arena *arena, struct error *err)
{
	/* One limb above the term's takes the carries, so none overflows. */
	uint32_t first = term.first,
		 end = MIN(term.first + term.count + 1, EXACT_SUM_LIMBS);

	if (!term.count)
		return 0;
	if (sum->count) {
		first = MIN(first, sum->first);
		end = MAX(end, sum->first + sum->count);
	}
	if (end - first > sum->count) {
		const struct short_sum wider = {
			arena_array(arena, end - first, sizeof(*sum->limbs)),
			first, end - first
		};

		if (!wider.limbs)
			return error_memory(err);
		add_limbs(wider, *sum, 1);
		*sum = wider;
	}
	add_limbs(*sum, term, sign);
	return 0;
}

/* Leaves the magnitude, and gives true if the sum was negative. */
static bool take_sign(struct exact_sum *sum)
{
	carry(sum->limbs, EXACT_SUM_LIMBS);
	if (sum->limbs[EXACT_SUM_LIMBS - 1] >= 0)
		return false;
	for (size_t i = 0; i < EXACT_SUM_LIMBS; i++)
		sum->limbs[i] = -sum->limbs[i];
	carry(sum->limbs, EXACT_SUM_LIMBS);
	return true;
}

static size_t count_limbs(const struct exact_sum *sum, size_t most)
{
	while (most && !sum->limbs[most - 1])
		most--;
	return most;
}

struct short_sum exact_sum_shorten(struct exact_sum *sum)
{
	uint32_t first = 0, end = (uint32_t)count_limbs(sum, EXACT_SUM_LIMBS);

	while (first < end && !sum->limbs[first])
		first++;
	return (struct short_sum){ sum->limbs + first, first, end - first };
}

double exact_sum_real(struct exact_sum sum)
{
	const bool negative = take_sign(&sum);
	size_t low = count_limbs(&sum, EXACT_SUM_LIMBS);
	uint128_t top = 0;
	double magnitude;

	for (int taken = 0; taken < 3 && low; taken++)
		top = top << LIMB_BITS | (uint64_t)sum.limbs[--low];
	/* Whatever lies further down only has to break a tie. */
	top |= count_limbs(&sum, low) > 0;
	magnitude = ldexp((double)top, (int)low * LIMB_BITS + LEAST_EXPONENT);
	return negative ? -magnitude : magnitude;
}

void exact_sum_put_decimal(struct buffer *out, struct exact_sum sum,
			   unsigned scale)
{
	char text[EXACT_SUM_LIMBS * 10], *const end = text + sizeof(text),
						*at = end;
	const bool negative = take_sign(&sum);
	size_t used = count_limbs(&sum, EXACT_SUM_LIMBS);

	for (unsigned place = 0; used || place <= scale; place++) {
		int64_t rest = 0;

		for (size_t i = used; i-- > 0;) {
			rest = rest << LIMB_BITS | sum.limbs[i];
			sum.limbs[i] = rest / 10;
			rest %= 10;
		}
		used = count_limbs(&sum, used);
		if (scale && place == scale)
			*--at = '.';
		*--at = (char)('0' + rest);
	}
	buffer_puts(out, negative ? "-" : "");
	buffer_put(out, span_between(at, end));
}
