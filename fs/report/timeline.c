/* timeline.svg: rows, bytes and files over time. */
#include <math.h>

#include "fs/report/history.h"
#include "fs/report/humanize.h"
#include "fs/report/reports.h"
#include "model/io/location.h"

#define WIDTH 960
#define LEFT 110
#define RIGHT 900
#define TOP 130 /* of the first panel; the labels of marks are above it */
#define PANEL_HEIGHT 120
#define PANEL_STEP 160
#define PANELS 3
#define BOTTOM (TOP + (PANELS - 1) * PANEL_STEP + PANEL_HEIGHT)
#define LABEL_ROWS 3
#define LONGEST_LABEL 24
#define MOST_DOTS 80

struct point {
	int64_t time_ms;
	int64_t values[PANELS]; /* each may be UNKNOWN */
	size_t order;
};

struct mark {
	int64_t time_ms;
	struct span tag; /* `data` is NULL for a rollback */
};

struct chart {
	struct buffer *out;
	VECTOR(struct point) points;
	VECTOR(struct mark) marks;
	double first_ms, span_ms;
};

static void chart_release(struct chart *chart)
{
	vector_release(&chart->points);
	vector_release(&chart->marks);
}

static int compare_points(const void *a, const void *b)
{
	const struct point *x = a, *y = b;

	return x->time_ms != y->time_ms ? COMPARE(x->time_ms, y->time_ms) :
					  COMPARE(x->order, y->order);
}

static int compare_marks(const void *a, const void *b)
{
	const struct mark *x = a, *y = b;

	return x->time_ms != y->time_ms ? COMPARE(x->time_ms, y->time_ms) :
					  span_compare(x->tag, y->tag);
}

static int add_point(struct chart *chart, const struct snapshot *snapshot,
		     int64_t time_ms, struct error *err)
{
	struct snapshot_summary s = snapshot_summary(snapshot);
	struct point point = { time_ms,
			       { s.total_records, s.total_files_size,
				 count_add(s.total_data_files,
					   MAX(s.total_delete_files, 0)) },
			       chart->points.count };

	return vector_add(&chart->points, err, point);
}

/* What was current when: the log, or else the current snapshot's ancestry. */
static int gather(struct chart *chart, const struct metadata *metadata,
		  struct error *err)
{
	SCOPED(history_release) struct history history = { 0 };
	SCOPED(vector_release) struct snapshot_list line = { 0 };
	const struct snapshot *snapshot;

	TRY(history_read(&history, metadata, err));
	for (size_t i = 0; i < metadata->log.count; i++) {
		const struct log_entry *entry = &metadata->log.items[i];

		if ((snapshot =
			     metadata_snapshot(metadata, entry->snapshot_id)))
			TRY(add_point(chart, snapshot, entry->timestamp_ms,
				      err));
		if (history.events[i] == EVENT_ROLLBACK)
			TRY(vector_add(&chart->marks, err,
				       (struct mark){ entry->timestamp_ms }));
	}
	if (!chart->points.count)
		TRY(metadata_ancestry(metadata, metadata->current, &line, err));
	for (size_t i = 0; i < line.count; i++)
		TRY(add_point(chart, line.items[i], line.items[i]->timestamp_ms,
			      err));
	for (size_t i = 0; i < metadata->named_refs.count; i++) {
		const struct ref *ref = &metadata->named_refs.items[i];

		if (!ref->is_branch &&
		    (snapshot = metadata_snapshot(metadata, ref->snapshot_id)))
			TRY(vector_add(&chart->marks, err,
				       (struct mark){ snapshot->timestamp_ms,
						      ref->name }));
	}
	vector_sort(&chart->points, compare_points);
	vector_sort(&chart->marks, compare_marks);
	return 0;
}

static void fit_time(struct chart *chart)
{
	double first = (double)chart->points.items[0].time_ms;
	double last =
		(double)chart->points.items[chart->points.count - 1].time_ms;
	double margin;

	if (chart->marks.count) {
		first = fmin(first, (double)chart->marks.items[0].time_ms);
		last = fmax(last,
			    (double)chart->marks.items[chart->marks.count - 1]
				    .time_ms);
	}
	margin = fmax((last - first) / 50, 2);
	chart->first_ms = first - margin;
	chart->span_ms = last - first + 2 * margin;
}

static int x_of(const struct chart *chart, int64_t time_ms)
{
	return LEFT + (int)(((double)time_ms - chart->first_ms) /
			    fmax(chart->span_ms, 1) * (RIGHT - LEFT));
}

static void put_text(const struct chart *chart, int x, int y, const char *class,
		     const char *text)
{
	buffer_printf(chart->out,
		      "<text x=\"%d\" y=\"%d\" class=\"%s\">%s</text>\n", x, y,
		      class, text);
}

/* A round number at or above `highest`, with a whole half. */
static double axis_top(int64_t highest, bool bytes)
{
	double unit = 1, step = 1;

	while (bytes && unit * 1024 <= (double)highest)
		unit *= 1024;
	while (step * 10 * unit < (double)highest)
		step *= 10;
	return fmin(fmax(ceil((double)highest / unit / step / 2), 1) * 2 *
			    step * unit,
		    0x1p62);
}

/* Steps, with all the points of one pixel drawn as the range that they span. */
static void put_series(const struct chart *chart, size_t panel, int base,
		       double top)
{
	const char *move = "M";

	buffer_printf(chart->out, "<path class=\"line s%zu\" d=\"", panel);
	for (size_t i = 0; i < chart->points.count;) {
		int x = x_of(chart, chart->points.items[i].time_ms);
		double y = NAN, low = NAN, high = NAN;

		for (; i < chart->points.count &&
		       x_of(chart, chart->points.items[i].time_ms) == x;
		     i++) {
			int64_t value = chart->points.items[i].values[panel];

			y = value < 0 ? NAN :
					base - fmin((double)value / top, 1) *
							PANEL_HEIGHT;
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

static void put_panel(const struct chart *chart, size_t panel)
{
	static const char *const titles[PANELS] = { "Rows in data files",
						    "Size", "Files" };
	struct phrase (*say)(int64_t) =
		panel == 1 ? humanize_bytes : humanize_count;
	int base = TOP + (int)panel * PANEL_STEP + PANEL_HEIGHT;
	int64_t highest = UNKNOWN;
	double top;

	for (size_t i = 0; i < chart->points.count; i++)
		highest = MAX(highest, chart->points.items[i].values[panel]);
	put_text(chart, LEFT, base - PANEL_HEIGHT - 8, "name", titles[panel]);
	if (highest == UNKNOWN) {
		put_text(chart, LEFT, base - PANEL_HEIGHT / 2, "",
			 "The snapshots do not record this.");
		return;
	}
	top = axis_top(highest, panel == 1);
	for (int half = 0; half <= 2; half++) {
		int y = base - half * PANEL_HEIGHT / 2;

		buffer_printf(chart->out,
			      "<path class=\"grid\" d=\"M%d %dH%d\"/>\n", LEFT,
			      y, RIGHT);
		put_text(chart, LEFT - 8, y + 4, "end",
			 half ? say((int64_t)(top * half / 2)).text : "0");
	}
	put_series(chart, panel, base, top);
	for (size_t i = 0;
	     chart->points.count <= MOST_DOTS && i < chart->points.count; i++) {
		const struct point *point = &chart->points.items[i];

		if (point->values[panel] >= 0)
			buffer_printf(
				chart->out,
				"<circle class=\"s%zu\" cx=\"%d\" cy=\"%.1f\" "
				"r=\"2.5\"><title>%s: %s</title></circle>\n",
				panel, x_of(chart, point->time_ms),
				base - fmin((double)point->values[panel] / top,
					    1) * PANEL_HEIGHT,
				humanize_time(point->time_ms).text,
				say(point->values[panel]).text);
	}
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
			      x_of(chart, time_ms), TOP, BOTTOM + 6);
		put_text(chart, x_of(chart, time_ms), BOTTOM + 20, "mid",
			 label.text);
		if (step < MILLIS_PER_DAY)
			put_text(chart, x_of(chart, time_ms), BOTTOM + 35,
				 "mid", clock);
	}
}

/* One line a pixel at most, and a label wherever one fits. */
static void put_marks(const struct chart *chart)
{
	int free_from[LABEL_ROWS] = { 0 }, last_x[2] = { -1, -1 };

	for (size_t i = 0; i < chart->marks.count; i++) {
		const struct mark *mark = &chart->marks.items[i];
		bool is_tag = mark->tag.data;
		const char *class = is_tag ? "tag" : "rollback";
		struct span whole = is_tag ? mark->tag : SPAN("rollback"),
			    label = whole;
		int x = x_of(chart, mark->time_ms), row = 0, width, left;

		while (text_width(label) > LONGEST_LABEL ||
		       (label.len && label.len < whole.len &&
			(label.data[label.len] & 0xc0) == 0x80))
			label.len = MIN(label.len - 1, 4 * LONGEST_LABEL);
		width = 7 * (int)text_width(label) + 16;
		left = MIN(x - 3, WIDTH - width);
		while (row < LABEL_ROWS && free_from[row] > left)
			row++;
		if (row < LABEL_ROWS || x > last_x[is_tag] + 1)
			buffer_printf(
				chart->out,
				"<path class=\"%s\" d=\"M%d %dV%d\"/>\n", class,
				x,
				TOP - 22 -
					(row < LABEL_ROWS ? 8 + 15 * row : 0),
				row < LABEL_ROWS ? BOTTOM : TOP - 28);
		last_x[is_tag] = x;
		if (row == LABEL_ROWS)
			continue;
		free_from[row] = left + width;
		buffer_printf(chart->out,
			      "<text x=\"%d\" y=\"%d\" class=\"%s\">", left,
			      TOP - 34 - 15 * row, class);
		escape_xml(chart->out, label);
		buffer_printf(chart->out, "%s</text>\n",
			      label.len < whole.len ? "&#8230;" : "");
	}
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(chart_release) struct chart chart = { out };
	const struct metadata *metadata = subject->metadata;

	TRY(gather(&chart, metadata, err));
	buffer_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
		      "height=\"%d\" viewBox=\"0 0 %d %d\">\n",
		      WIDTH, BOTTOM + 50, WIDTH, BOTTOM + 50);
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
	escape_xml(out, location_name(span_of(
				metadata->context->locator.recorded_root)));
	buffer_printf(
		out,
		"</text>\n<text x=\"24\" y=\"47\">%s. Times are UTC. Tags are "
		"green, and rollbacks red.</text>\n",
		humanize_counted((int64_t)metadata->snapshots.count, "snapshot")
			.text);
	if (chart.points.count) {
		fit_time(&chart);
		put_time_axis(&chart);
		put_marks(&chart);
		for (size_t panel = 0; panel < PANELS; panel++)
			put_panel(&chart, panel);
	}
	buffer_puts(out, "</svg>\n");
	return 0;
}

const struct report timeline_svg = { DEPENDS_ON_VERSION, render };
