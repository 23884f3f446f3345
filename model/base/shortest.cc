#include "model/base/shortest.h"

#include <dragonbox/dragonbox.h>

template <typename Real> static shortest convert(Real value)
{
	auto decimal = jkj::dragonbox::to_decimal(
		value, jkj::dragonbox::policy::sign::ignore);

	return { decimal.significand, decimal.exponent };
}

shortest shortest_double(double value)
{
	return convert(value);
}

shortest shortest_float(float value)
{
	return convert(value);
}
