#include "model/base/calendar.h"
#include "model/format/orc/decoder.h"

#define ORC_EPOCH 1420070400	       /* 2015-01-01, in seconds */
#define YEAR_1900 INT64_C(-2208988800) /* likewise */
#define MAX_SECONDS (INT64_C(1) << 45) /* past any count of microseconds */
#define JULIAN_MARCH_0000 (-719470)
#define DAYS_PER_4_YEARS 1461

/* The day that has the same year, month and day in the proleptic calendar. */
static int64_t from_hybrid(int64_t days)
{
	int64_t since = days - JULIAN_MARCH_0000, year;

	if (days >= ORC_FIRST_GREGORIAN_DAY)
		return days;
	/* From March on, the two calendars' years differ only at their end. */
	year = floor_divide(since * 4 + 3, DAYS_PER_4_YEARS);
	return calendar_days((struct civil_date){ year, 3, 1 }) + since -
	       floor_divide(year * DAYS_PER_4_YEARS, 4);
}

int orc_read_dates(struct orc_decoder *decoder, size_t count,
		   struct column *out, struct error *err)
{
	const void *stored;
	int64_t *values;

	TRY(orc_runs_take(&decoder->streams[ORC_DATA], count, &stored, err));
	values = buffer_extend(&out->values, count * sizeof(*values));
	if (!values)
		return error_memory(err);
	for (size_t i = 0; i < count; i++) {
		int64_t days = ((const int64_t *)stored)[i];

		if (days < INT32_MIN || days > INT32_MAX)
			return error_damaged(err, "a date is out of range");
		values[i] = decoder->clock.hybrid_calendar ? from_hybrid(days) :
							     days;
	}
	return column_convert(out, decoder->source->type, decoder->wanted, err);
}

static int32_t offset_at(const struct orc_clock *clock, int64_t instant)
{
	if (!clock->zone)
		return 0;
	/* Java forgets a zone's history before 1900, local mean time too. */
	if (clock->java_zone && instant < YEAR_1900)
		return zone_standard_offset(clock->zone);
	return zone_offset(clock->zone, instant);
}

/* The instant at which the writer's clock showed the start of 2015. */
static int64_t epoch_of(const struct orc_clock *clock)
{
	return ORC_EPOCH -
	       offset_at(clock, ORC_EPOCH - offset_at(clock, ORC_EPOCH));
}

/* What the writer's clock showed, in seconds from 1970. */
static int64_t wall_clock(const struct orc_clock *clock, int64_t instant)
{
	int64_t seconds = instant + offset_at(clock, instant);

	if (!clock->hybrid_calendar ||
	    seconds >= ORC_FIRST_GREGORIAN_DAY * (int64_t)SECONDS_PER_DAY)
		return seconds;
	return from_hybrid(floor_divide(seconds, SECONDS_PER_DAY)) *
		       SECONDS_PER_DAY +
	       floor_modulo(seconds, SECONDS_PER_DAY);
}

/* The low bits count zeros left out. Arrow writes negative fractions too. */
static bool parse_nanos(int64_t stored, int64_t *out)
{
	static const int32_t factors[] = {
		1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000
	};

	return !__builtin_mul_overflow(stored >> 3, factors[stored & 7], out) &&
	       *out > -NANOS_PER_SECOND && *out < NANOS_PER_SECOND;
}

/* False on overflow. */
static bool count_units(int64_t seconds, int64_t nanos, bool in_nanos,
			int64_t *out)
{
	/* With a second lent, the division rounds down. */
	uint32_t micros = (uint32_t)(nanos + NANOS_PER_SECOND) / 1000;
	int128_t units = in_nanos ?
				 (int128_t)seconds * NANOS_PER_SECOND + nanos :
				 (int128_t)(seconds - 1) * 1000000 + micros;

	*out = (int64_t)units;
	return *out == units;
}

int orc_read_timestamps(struct orc_decoder *decoder, size_t count,
			struct column *out, struct error *err)
{
	const struct orc_clock clock = decoder->clock;
	const int64_t epoch = epoch_of(&clock);
	const bool in_nanos = decoder->wanted.scale == 9;
	const void *wholes, *fractions;
	int64_t *values;

	TRY(orc_runs_take(&decoder->streams[ORC_DATA], count, &wholes, err));
	TRY(orc_runs_take(&decoder->streams[ORC_SECONDARY], count, &fractions,
			  err));
	values = buffer_extend(&out->values, count * sizeof(*values));
	if (!values)
		return error_memory(err);
	for (size_t i = 0; i < count; i++) {
		int64_t seconds = ((const int64_t *)wholes)[i], nanos;

		if (seconds < -MAX_SECONDS || seconds > MAX_SECONDS ||
		    !parse_nanos(((const int64_t *)fractions)[i], &nanos))
			return error_damaged(err,
					     "a timestamp is out of range");
		seconds += epoch;
		/* Writers divide milliseconds, and so round up before 1970. */
		seconds -= seconds < 0 && nanos >= 1000000;
		if (!count_units(wall_clock(&clock, seconds), nanos, in_nanos,
				 &values[i]))
			return error_damaged(
				err,
				"a timestamp in the file does not fit the "
				"table's %s",
				type_kind_name(decoder->wanted.kind));
	}
	return column_convert(out,
			      (struct type){ TYPE_TIMESTAMP, in_nanos ? 9 : 6 },
			      decoder->wanted, err);
}
