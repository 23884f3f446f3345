/* Values over time as SVG: panels of steps, one above the other. */
#pragma once

#include "model/base/buffer.h"
#include "model/base/vector.h"

#define CHART_WIDTH 960
#define CHART_LEFT 110

enum chart_unit {
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_NUMBER /* which may be negative, or a fraction */
};

struct chart_point {
	int64_t time_ms;
	size_t first_value;
};

/* Set the first three, and zero the rest. */
struct chart {
	struct buffer *out;
	size_t panel_count;
	int top; /* of the first panel */

	VECTOR(struct chart_point) points;
	VECTOR(double) values;
	double first_ms, span_ms;
};

/* Takes a value for each panel; one that is not finite leaves a gap. */
MUST_CHECK int chart_add(struct chart *chart, int64_t time_ms,
			 const double *values, struct error *err);

/* Opens the picture. `subtitle` is ours, and needs no escapes. */
void chart_put_head(const struct chart *chart, struct span title,
		    const char *subtitle);

/*
 * For a chart that has a point: fixes and draws the time axis, which reaches at
 * least from `first_ms` to `last_ms` too.
 */
void chart_put_axis(struct chart *chart, int64_t first_ms, int64_t last_ms);

int chart_x(const struct chart *chart, int64_t time_ms);
int chart_bottom(const struct chart *chart);

/* `if_empty` is shown in place of a panel that has no value. */
void chart_put_panel(const struct chart *chart, size_t panel, struct span title,
		     enum chart_unit unit, const char *if_empty);

void chart_put_end(const struct chart *chart);
void chart_release(struct chart *chart);
