#include "fs/report/chart.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "fs/report/humanize.h"

#define RIGHT 900
#define PANEL_HEIGHT 120
#define PANEL_STEP 160
#define MOST_DOTS 80
#define COLOURS 3

/* A panel's place, and the values at its two edges. */
struct scale {
	size_t panel;
	enum chart_unit unit;
	int base;
	double lowest, highest;
};

int chart_add(struct chart *chart, int64_t time_ms, const double *values,
	      struct error *err)
{
	TRY(vector_add(&chart->points, err,
		       (struct chart_point){ time_ms, chart->values.count }));
	for (size_t i = 0; i < chart->panel_count; i++)
		TRY(vector_add(&chart->values, err,
			       isfinite(values[i]) ? values[i] : NAN));
	return 0;
}

static double value_at(const struct chart *chart, size_t point, size_t panel)
{
	return chart->values
		.items[chart->points.items[point].first_value + panel];
}

int chart_bottom(const struct chart *chart)
{
	return chart->top + (int)(chart->panel_count - 1) * PANEL_STEP +
	       PANEL_HEIGHT;
}

int chart_x(const struct chart *chart, int64_t time_ms)
{
	return CHART_LEFT +
	       (int)(((double)time_ms - chart->first_ms) /
		     fmax(chart->span_ms, 1) * (RIGHT - CHART_LEFT));
}

/* In halves, as the distance between two doubles may be too large for one. */
static double y_of(const struct scale *scale, double value)
{
	double share = (value / 2 - scale->lowest / 2) /
		       (scale->highest / 2 - scale->lowest / 2);

	return isnan(value) ? NAN : scale->base - fmin(share, 1) * PANEL_HEIGHT;
}

static void put_text(const struct chart *chart, int x, int y, const char *class,
		     const char *text)
{
	buffer_printf(chart->out,
		      "<text x=\"%d\" y=\"%d\" class=\"%s\">%s</text>\n", x, y,
		      class, text);
}

/* A round number at or above `highest`, with a round half. */
static double axis_top(double highest, enum chart_unit kind)
{
	double unit = 1, step = 1;

	if (kind == UNIT_NUMBER && highest > 0)
		step = fmax(pow(10, floor(log10(highest)) - 1), DBL_MIN);
	while (kind == UNIT_BYTES && unit * 1024 <= highest)
		unit *= 1024;
	while (step * 10 * unit < highest)
		step *= 10;
	return fmin(fmax(ceil(highest / unit / step / 2), 1) * 2 * step * unit,
		    kind == UNIT_NUMBER ? DBL_MAX : 0x1p62);
}

static struct phrase spell(double value, enum chart_unit unit)
{
	struct phrase phrase;

	if (unit == UNIT_BYTES)
		return humanize_bytes((int64_t)fmin(value, 0x1p62));
	if (unit == UNIT_COUNT)
		return humanize_count((int64_t)fmin(value, 0x1p62));
	if (fabs(value) < 1000 || fabs(value) >= 1e11)
		snprintf(phrase.text, sizeof(phrase.text), "%.6g", value);
	else
		snprintf(phrase.text, sizeof(phrase.text), "%s%s",
			 value < 0 ? "-" : "",
			 humanize_count(llround(fabs(value))).text);
	return phrase;
}

/* Steps, with all the points of one pixel drawn as the range that they span. */
static void put_series(const struct chart *chart, const struct scale *scale)
{
	const char *move = "M";

	buffer_printf(chart->out, "<path class=\"line s%zu\" d=\"",
		      scale->panel % COLOURS);
	for (size_t i = 0; i < chart->points.count;) {
		int x = chart_x(chart, chart->points.items[i].time_ms);
		double y = NAN, low = NAN, high = NAN;

		for (; i < chart->points.count &&
		       chart_x(chart, chart->points.items[i].time_ms) == x;
		     i++) {
			y = y_of(scale, value_at(chart, i, scale->panel));
			low = fmin(low, y);
			high = fmax(high, y);
		}
		if (*move == 'M' && !isnan(low))
			buffer_printf(chart->out, "M%d %.1f", x, high);
		else if (*move != 'M')
			buffer_printf(chart->out, "H%d", x);
		if (low < high)
			buffer_printf(chart->out, "V%.1fV%.1f", high, low);
		if (!isnan(y))
			buffer_printf(chart->out, "V%.1f", y);
		move = isnan(y) ? "M" : "H";
	}
	buffer_printf(chart->out, *move == 'M' ? "\"/>\n" : "H%d\"/>\n", RIGHT);
}

static void put_grid(const struct chart *chart, const struct scale *scale)
{
	for (int half = 0; half <= 2; half++) {
		int y = scale->base - half * PANEL_HEIGHT / 2;
		double value = scale->lowest / 2 * (2 - half) +
			       scale->highest / 2 * half;

		buffer_printf(chart->out,
			      "<path class=\"grid\" d=\"M%d %dH%d\"/>\n",
			      CHART_LEFT, y, RIGHT);
		put_text(chart, CHART_LEFT - 8, y + 4, "end",
			 value != 0 ? spell(value, scale->unit).text : "0");
	}
}

static void put_dots(const struct chart *chart, const struct scale *scale)
{
	for (size_t i = 0; i < chart->points.count; i++) {
		int64_t time_ms = chart->points.items[i].time_ms;
		double value = value_at(chart, i, scale->panel);

		if (!isnan(value))
			buffer_printf(
				chart->out,
				"<circle class=\"s%zu\" cx=\"%d\" cy=\"%.1f\" "
				"r=\"2.5\"><title>%s: %s</title></circle>\n",
				scale->panel % COLOURS, chart_x(chart, time_ms),
				y_of(scale, value), humanize_time(time_ms).text,
				spell(value, scale->unit).text);
	}
}

void chart_put_panel(const struct chart *chart, size_t panel, struct span title,
		     enum chart_unit unit, const char *if_empty)
{
	struct scale scale = { .panel = panel,
			       .unit = unit,
			       .base = chart->top + (int)panel * PANEL_STEP +
				       PANEL_HEIGHT };
	double lowest = NAN, highest = NAN, edge;

	for (size_t i = 0; i < chart->points.count; i++) {
		lowest = fmin(lowest, value_at(chart, i, panel));
		highest = fmax(highest, value_at(chart, i, panel));
	}
	buffer_printf(chart->out, "<text x=\"%d\" y=\"%d\" class=\"name\">",
		      CHART_LEFT, scale.base - PANEL_HEIGHT - 8);
	escape_xml(chart->out, title);
	buffer_puts(chart->out, "</text>\n");
	if (isnan(highest)) {
		put_text(chart, CHART_LEFT, scale.base - PANEL_HEIGHT / 2, "",
			 if_empty);
		return;
	}
	/* Zero is always one of the three lines. */
	edge = axis_top(fmax(highest, -lowest), unit);
	scale.lowest = lowest < 0 ? -edge : 0;
	scale.highest = lowest < 0 && highest <= 0 ? 0 : edge;
	put_grid(chart, &scale);
	put_series(chart, &scale);
	if (chart->points.count <= MOST_DOTS)
		put_dots(chart, &scale);
}

static void put_time_axis(const struct chart *chart)
{
	static const int64_t steps_ms[] = {
		1,	  10,	    100,      1000,	      5000,
		15000,	  60000,    300000,   900000,	      3600000,
		10800000, 21600000, 43200000, MILLIS_PER_DAY,
	};
	int64_t step = 1,
		first = (int64_t)fmax(fmin(chart->first_ms, 0x1p61), -0x1p61);
	double wanted = fmin(chart->span_ms, 0x1p61) / 7;

	for (size_t i = 0; i < COUNT_OF(steps_ms) && (double)step < wanted; i++)
		step = steps_ms[i];
	step *= (int64_t)fmax(ceil(wanted / (double)step), 1);
	for (int64_t i = 1, time_ms; i < 9; i++) {
		struct phrase label = humanize_time(
			time_ms = (floor_divide(first, step) + i) * step);
		char *clock = strchr(label.text, 'T');

		if ((double)time_ms < chart->first_ms ||
		    (double)time_ms > chart->first_ms + chart->span_ms)
			continue;
		*clock++ = '\0';
		clock[step < 1000 ? 12 : step < 60000 ? 8 : 5] = '\0';
		buffer_printf(chart->out,
			      "<path class=\"grid\" d=\"M%d %dV%d\"/>\n",
			      chart_x(chart, time_ms), chart->top,
			      chart_bottom(chart) + 6);
		put_text(chart, chart_x(chart, time_ms),
			 chart_bottom(chart) + 20, "mid", label.text);
		if (step < MILLIS_PER_DAY)
			put_text(chart, chart_x(chart, time_ms),
				 chart_bottom(chart) + 35, "mid", clock);
	}
}

static int compare_points(const void *a, const void *b)
{
	const struct chart_point *x = a, *y = b;

	return x->time_ms != y->time_ms ?
		       COMPARE(x->time_ms, y->time_ms) :
		       COMPARE(x->first_value, y->first_value);
}

void chart_put_axis(struct chart *chart, int64_t first_ms, int64_t last_ms)
{
	double first, last, margin;

	vector_sort(&chart->points, compare_points);
	first = (double)MIN(first_ms, chart->points.items[0].time_ms);
	last = (double)MAX(
		last_ms, chart->points.items[chart->points.count - 1].time_ms);
	margin = fmax((last - first) / 50, 2);
	chart->first_ms = first - margin;
	chart->span_ms = last - first + 2 * margin;
	put_time_axis(chart);
}

void chart_put_head(const struct chart *chart, struct span title,
		    const char *subtitle)
{
	struct buffer *out = chart->out;

	buffer_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
		      "height=\"%d\" viewBox=\"0 0 %d %d\">\n",
		      CHART_WIDTH, chart_bottom(chart) + 50, CHART_WIDTH,
		      chart_bottom(chart) + 50);
	buffer_puts(
		out,
		"<style>\n"
		"text{font:12px sans-serif;fill:#555}.end{text-anchor:end}\n"
		".mid{text-anchor:middle}.name{font-weight:bold;fill:#222}\n"
		".title{font-size:18px;font-weight:bold;fill:#222}\n"
		".grid{stroke:#e4e4e4}.s0{stroke:#1f6fb2;fill:#1f6fb2}\n"
		".s1{stroke:#7a4fb3;fill:#7a4fb3}.s2{stroke:#b26a00;fill:#"
		"b26a00}\n"
		".line{fill:none;stroke-width:2;stroke-linejoin:round}\n"
		"path.tag{stroke:#1b8554}text.tag{fill:#1b8554}\n"
		"path.rollback{stroke:#c62f2f;stroke-dasharray:4 3}\n"
		"text.rollback{fill:#c62f2f}\n"
		"</style>\n<rect width=\"100%\" height=\"100%\" "
		"fill=\"#fff\"/>\n"
		"<text x=\"24\" y=\"28\" class=\"title\">");
	escape_xml(out, title);
	buffer_printf(out, "</text>\n<text x=\"24\" y=\"47\">%s</text>\n",
		      subtitle);
}

void chart_put_end(const struct chart *chart)
{
	buffer_puts(chart->out, "</svg>\n");
}

void chart_release(struct chart *chart)
{
	vector_release(&chart->points);
	vector_release(&chart->values);
}
