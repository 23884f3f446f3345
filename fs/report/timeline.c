/* timeline.svg: rows, bytes and files over time. */
#include <math.h>
#include <stdio.h>

#include "fs/report/chart.h"
#include "fs/report/history.h"
#include "fs/report/humanize.h"
#include "fs/report/reports.h"
#include "model/io/location.h"

#define TOP 130 /* of the first panel; the labels of marks are above it */
#define PANELS 3
#define LABEL_ROWS 3
#define LONGEST_LABEL 24

struct mark {
	int64_t time_ms;
	struct span tag; /* `data` is NULL for a rollback */
};

struct timeline {
	struct chart chart;
	VECTOR(struct mark) marks;
};

static void timeline_release(struct timeline *timeline)
{
	chart_release(&timeline->chart);
	vector_release(&timeline->marks);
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
	const int64_t counts[PANELS] = {
		s.total_records, s.total_files_size,
		count_add(s.total_data_files, MAX(s.total_delete_files, 0))
	};
	double values[PANELS];

	for (size_t i = 0; i < PANELS; i++)
		values[i] = counts[i] < 0 ? NAN : (double)counts[i];
	return chart_add(chart, time_ms, values, err);
}

/* What was current when: the log, or else the current snapshot's ancestry. */
static int gather(struct timeline *timeline, const struct metadata *metadata,
		  struct error *err)
{
	SCOPED(history_release) struct history history = { 0 };
	SCOPED(vector_release) struct snapshot_list line = { 0 };
	struct chart *chart = &timeline->chart;
	const struct snapshot *snapshot;

	TRY(history_read(&history, metadata, err));
	for (size_t i = 0; i < metadata->log.count; i++) {
		const struct log_entry *entry = &metadata->log.items[i];

		if ((snapshot =
			     metadata_snapshot(metadata, entry->snapshot_id)))
			TRY(add_point(chart, snapshot, entry->timestamp_ms,
				      err));
		if (history.events[i] == EVENT_ROLLBACK)
			TRY(vector_add(&timeline->marks, err,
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
			TRY(vector_add(&timeline->marks, err,
				       (struct mark){ snapshot->timestamp_ms,
						      ref->name }));
	}
	vector_sort(&timeline->marks, compare_marks);
	return 0;
}

/* One line a pixel at most, and a label wherever one fits. */
static void put_marks(const struct timeline *timeline)
{
	const struct chart *chart = &timeline->chart;
	int free_from[LABEL_ROWS] = { 0 }, last_x[2] = { -1, -1 };

	for (size_t i = 0; i < timeline->marks.count; i++) {
		const struct mark *mark = &timeline->marks.items[i];
		bool is_tag = mark->tag.data;
		const char *class = is_tag ? "tag" : "rollback";
		struct span whole = is_tag ? mark->tag : SPAN("rollback"),
			    label = whole;
		int x = chart_x(chart, mark->time_ms), row = 0, width, left;

		while (text_width(label) > LONGEST_LABEL ||
		       (label.len && label.len < whole.len &&
			(label.data[label.len] & 0xc0) == 0x80))
			label.len = MIN(label.len - 1, 4 * LONGEST_LABEL);
		width = 7 * (int)text_width(label) + 16;
		left = MIN(x - 3, CHART_WIDTH - width);
		while (row < LABEL_ROWS && free_from[row] > left)
			row++;
		if (row < LABEL_ROWS || x > last_x[is_tag] + 1)
			buffer_printf(
				chart->out,
				"<path class=\"%s\" d=\"M%d %dV%d\"/>\n", class,
				x,
				TOP - 22 -
					(row < LABEL_ROWS ? 8 + 15 * row : 0),
				row < LABEL_ROWS ? chart_bottom(chart) :
						   TOP - 28);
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

static void put_panels(struct timeline *timeline)
{
	static const char *const titles[PANELS] = { "Rows in data files",
						    "Size", "Files" };
	const struct mark *marks = timeline->marks.items;
	const size_t count = timeline->marks.count;

	chart_put_axis(&timeline->chart, count ? marks[0].time_ms : INT64_MAX,
		       count ? marks[count - 1].time_ms : INT64_MIN);
	put_marks(timeline);
	for (size_t panel = 0; panel < PANELS; panel++)
		chart_put_panel(&timeline->chart, panel, span_of(titles[panel]),
				panel == 1 ? UNIT_BYTES : UNIT_COUNT,
				"The snapshots do not record this.");
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(timeline_release)
	struct timeline timeline = {
		.chart = { .out = out, .panel_count = PANELS, .top = TOP }
	};
	const struct metadata *metadata = subject->metadata;
	char subtitle[160];

	TRY(gather(&timeline, metadata, err));
	snprintf(
		subtitle, sizeof(subtitle),
		"%s. Times are UTC. Tags are green, and rollbacks red.",
		humanize_counted((int64_t)metadata->snapshots.count, "snapshot")
			.text);
	chart_put_head(&timeline.chart,
		       location_name(span_of(
			       metadata->context->locator.recorded_root)),
		       subtitle);
	if (timeline.chart.points.count)
		put_panels(&timeline);
	chart_put_end(&timeline.chart);
	return 0;
}

const struct report timeline_svg = { DEPENDS_ON_VERSION, render };
