/*
 * Time zones from the system's database, in $TZDIR or /usr/share/zoneinfo. The
 * C library has one zone for the whole process, and each stripe names its own.
 * A zone is immutable. Offsets are in seconds east of Greenwich.
 */
#pragma once

#include "model/base/error.h"
#include "model/base/span.h"

struct zone;

/*
 * `name` is untrusted. UTC, GMT and the likes of GMT+08:00 need no database.
 * An unknown name is -ENOTSUP.
 */
MUST_CHECK int zone_load(struct zone **out, struct span name,
			 struct error *err);

/* From the bytes of a TZif file. */
MUST_CHECK int zone_parse(struct zone **out, struct span bytes,
			  struct error *err);

void zone_free(struct zone *zone);
DEFINE_RELEASE(zone_release, struct zone, zone_free)

/* `instant` is in seconds from 1970, within 2^50 either way. */
int32_t zone_offset(const struct zone *zone, int64_t instant);

/* The offset of its present winter. */
int32_t zone_standard_offset(const struct zone *zone);

bool zone_is_utc(const struct zone *zone);
