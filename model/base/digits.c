#include "model/base/digits.h"

#include <math.h>

#include "model/base/shortest.h"

static const uint32_t small_powers[] = {
	1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000,
};

int128_t digits_power(unsigned exponent)
{
	int128_t power = small_powers[exponent % 8];

	for (; exponent >= 8; exponent -= 8)
		power *= small_powers[8];
	return power;
}

static char *digits_wide(char *out, uint128_t value)
{
	if (value <= UINT64_MAX)
		return digits_unsigned(out, (uint64_t)value);
	out = digits_wide(out, value / small_powers[8]);
	return digits_padded(out, (uint32_t)(value % small_powers[8]), 8);
}

char *digits_decimal(char *out, int128_t unscaled, unsigned scale)
{
	uint128_t magnitude =
		unscaled < 0 ? 0 - (uint128_t)unscaled : (uint128_t)unscaled;
	size_t len;

	*out = '-';
	out += unscaled < 0;
	if (magnitude <= UINT32_MAX && scale >= 1 && scale <= 8) {
		out = digits_unsigned(out, (uint32_t)magnitude /
						   small_powers[scale]);
		*out = '.';
		return digits_padded(out + 1,
				     (uint32_t)magnitude % small_powers[scale],
				     scale);
	}
	len = (size_t)(digits_wide(out, magnitude) - out);
	if (!scale)
		return out + len;
	if (len <= scale) {
		memmove(out + scale + 1 - len, out, len);
		memset(out, '0', scale + 1 - len);
		len = scale + 1;
	}
	memmove(out + len - scale + 1, out + len - scale, scale);
	out[len - scale] = '.';
	return out + len + 1;
}

static char *scientific(char *out, int len, int exponent)
{
	out[0] = out[1];
	out[1] = '.';
	out += len > 1 ? len + 1 : 1;
	*out++ = 'e';
	*out++ = exponent < 0 ? '-' : '+';
	return digits_padded(out, (uint32_t)abs(exponent),
			     abs(exponent) < 100 ? 2 : 3);
}

static char *lay_out(char *out, struct shortest number)
{
	/* Written one place to the right, to leave room for the point. */
	int len = (int)(digits_unsigned(out + 1, number.significand) - out - 1);
	int point = len + number.exponent;

	if (point > 16 || point < -3)
		return scientific(out, len, point - 1);
	if (point <= 0) {
		memmove(out + 2 - point, out + 1, 24);
		memset(out, '0', (size_t)(2 - point));
		out[1] = '.';
		return out + 2 - point + len;
	}
	if (point >= len) {
		memset(out + 1 + len, '0', 24);
		len = point + 1;
	}
	for (int i = 0; i < point; i++)
		out[i] = out[i + 1];
	out[point] = '.';
	return out + len + 1;
}

static char *write_finite(char *out, double value, bool single)
{
	struct shortest number = { 0 };

	*out = '-';
	out += signbit(value) != 0;
	if (value != 0)
		number = single ? shortest_float((float)value) :
				  shortest_double(value);
	return lay_out(out, number);
}

char *digits_double(char *out, double value)
{
	return write_finite(out, value, false);
}

char *digits_float(char *out, float value)
{
	return write_finite(out, value, true);
}

void buffer_put_number(struct buffer *b, int128_t value)
{
	char *room = buffer_reserve(b, DIGITS_MAX);

	if (room)
		b->len +=
			(size_t)((value == (int64_t)value ?
					  digits_signed(room, (int64_t)value) :
					  digits_decimal(room, value, 0)) -
				 room);
}

char *digits_real(char *out, double value)
{
	if (!isfinite(value))
		return stpcpy(out, isnan(value) ? "NaN" :
				   value < 0	? "-Infinity" :
						  "Infinity");
	return digits_double(out, value);
}
