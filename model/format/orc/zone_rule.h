/* A POSIX TZ string, such as PST8PDT,M3.2.0,M11.1.0: a zone's present rule. */
#pragma once

#include "model/base/span.h"

/* When in each year the clocks change. */
struct zone_change {
	enum {
		CHANGE_DAY,	    /* n: from 0 */
		CHANGE_DAY_NO_LEAP, /* Jn: from 1, never counting February 29 */
		CHANGE_WEEKDAY,	    /* Mm.w.d: week 5 is the last */
	} kind;
	int32_t month, week, day;
	int32_t second; /* by the clock before the change; may leave the day */
};

/* Offsets are in seconds east of Greenwich, and equal if nothing changes. */
struct zone_rule {
	int32_t standard, daylight;
	struct zone_change start, end;
};

bool zone_rule_parse(struct span text, struct zone_rule *out);

/* Java's name for a fixed offset, such as GMT+08:00, which counts east. */
bool zone_rule_parse_fixed(struct span name, struct zone_rule *out);

/* `instant` is in seconds from 1970, within 2^50 either way. */
int32_t zone_rule_offset(const struct zone_rule *rule, int64_t instant);
