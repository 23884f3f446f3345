/* trend.tsv and trend.svg: a question's figures at each commit. */
#include "model/scan/trend.h"

#include <math.h>

#include "fs/report/answer.h"
#include "fs/report/chart.h"
#include "fs/report/cost.h"
#include "fs/report/filter_text.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "model/io/location.h"

#define FIRST_PANEL_TOP 90
#define LONGEST_SUBTITLE 130

struct trend_text {
	struct buffer *out;
	enum text_style style;
	struct buffer cell;
};

struct trend_picture {
	struct chart chart;
	double *values; /* room for one point's */
	struct buffer text;
};

static bool is_real(const struct trend_column *column)
{
	return type_held_as(column->field->type) == HELD_REAL;
}

/* As IEEE 754 has it for the odd values, which no order of adding changes. */
static double real_sum(const struct trend_column *column)
{
	const int64_t *odd = column->oddities;

	if (odd[ODD_NAN] || (odd[ODD_INFINITY] && odd[ODD_MINUS_INFINITY]))
		return NAN;
	if (odd[ODD_INFINITY] || odd[ODD_MINUS_INFINITY])
		return odd[ODD_INFINITY] ? INFINITY : -INFINITY;
	return exact_sum_real(column->sum);
}

/* As in SQL, nulls alone have no sum. */
static void put_sum(struct buffer *out, const struct trend_line *line,
		    const struct trend_column *column)
{
	char text[DIGITS_MAX];

	if (column->oddities[ODD_NULL] == line->rows)
		return;
	if (is_real(column))
		buffer_put(out,
			   span_between(text,
					digits_real(text, real_sum(column))));
	else
		exact_sum_put_decimal(out, column->sum,
				      column->field->type.scale);
}

static int put_line(void *context, const struct trend_line *line,
		    struct error *err)
{
	struct trend_text *t = context;

	tsv_time(t->out, line->commit->timestamp_ms);
	tsv_id(t->out, line->commit->id);
	tsv_json_text(t->out, snapshot_summary(line->commit).operation);
	tsv_count(t->out, line->rows);
	for (const struct trend_column *column = line->columns; column->field;
	     column++) {
		const struct type type = column->field->type;

		tsv_count(t->out, column->oddities[ODD_NULL]);
		for (size_t e = 0; e < EXTREME_KINDS; e++)
			TRY(tsv_value(t->out, type, column->extremes[e],
				      t->style, err));
		if (type_has_sum(type)) {
			put_sum(t->out, line, column);
			buffer_putc(t->out, '\t');
		}
	}
	tsv_end(t->out);
	return buffer_check(t->out, err);
}

static void put_header(struct trend_text *t, const struct field *columns)
{
	static const char *const figures[] = { "nulls", "min", "max", "sum" };

	buffer_puts(t->out, "committed_at\tsnapshot_id\toperation\trows\t");
	for (size_t k = 0; k < columns->child_count; k++) {
		const struct field *column = &columns->children[k];

		for (size_t i = 0;
		     i < COUNT_OF(figures) - !type_has_sum(column->type); i++) {
			t->cell.len = 0;
			buffer_printf(&t->cell, "%s_%s", column->name,
				      figures[i]);
			cells_put_text(t->out, buffer_span(&t->cell), t->style);
			buffer_putc(t->out, '\t');
		}
	}
	tsv_end(t->out);
}

static void trend_text_release(struct trend_text *t)
{
	buffer_release(&t->cell);
}

static int render_text(const struct subject *subject, struct buffer *out,
		       struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	SCOPED(trend_text_release) struct trend_text t = { .out = out };
	struct changelog_query query;

	TRY(answer_open_for(&answer, subject, KEY_IGNORED, err));
	query = answer_changelog(&answer);
	t.style = answer_layout(&answer, STYLE_TSV).style;
	put_header(&t, trend_columns(answer.selection));
	TRY(buffer_check(&t.cell, err));
	return trend_visit(&query, put_line, &t, err);
}

static int add_point(void *context, const struct trend_line *line,
		     struct error *err)
{
	struct trend_picture *p = context;
	double *value = p->values;

	*value++ = (double)line->rows;
	for (const struct trend_column *column = line->columns; column->field;
	     column++) {
		if (!type_has_sum(column->field->type))
			continue;
		p->text.len = 0;
		put_sum(&p->text, line, column);
		*value++ = strtod(buffer_text(&p->text), NULL);
	}
	TRY(buffer_check(&p->text, err));
	return chart_add(&p->chart, line->commit->timestamp_ms, p->values, err);
}

static int put_picture_head(struct trend_picture *p,
			    const struct answer *answer, struct error *err)
{
	SCOPED(buffer_release) struct buffer subtitle = { 0 };
	const struct filter *filter = selection_filter(answer->selection);
	struct query_writer w = { .out = &p->text, .dialect = DIALECT_OURS };

	p->text.len = 0;
	if (filter)
		TRY(filter_put(&w, filter, " AND ", err));
	buffer_printf(
		&subtitle, "%s. Times are UTC.%s",
		humanize_counted((int64_t)p->chart.points.count, "commit").text,
		filter ? " Where " : "");
	escape_xml(&subtitle,
		   (struct span){ p->text.data,
				  MIN(p->text.len, LONGEST_SUBTITLE) });
	buffer_puts(&subtitle, p->text.len > LONGEST_SUBTITLE ? "&#8230;" : "");
	chart_put_head(
		&p->chart,
		location_name(span_of(
			answer->subject->context->locator.recorded_root)),
		buffer_text(&subtitle));
	return buffer_check(&subtitle, err);
}

static void put_panels(struct trend_picture *p, const struct field *columns)
{
	size_t panel = 0;

	chart_put_axis(&p->chart, INT64_MAX, INT64_MIN);
	chart_put_panel(&p->chart, panel++, SPAN("Rows"), UNIT_COUNT, "");
	for (size_t k = 0; k < columns->child_count; k++) {
		if (!type_has_sum(columns->children[k].type))
			continue;
		p->text.len = 0;
		buffer_printf(&p->text, "Sum of %s", columns->children[k].name);
		chart_put_panel(&p->chart, panel++, buffer_span(&p->text),
				UNIT_NUMBER, "It is never a finite number.");
	}
}

static void trend_picture_release(struct trend_picture *p)
{
	chart_release(&p->chart);
	buffer_release(&p->text);
	free(p->values);
}

static int render_picture(const struct subject *subject, struct buffer *out,
			  struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	SCOPED(trend_picture_release)
	struct trend_picture p = { .chart = { .out = out,
					      .panel_count = 1,
					      .top = FIRST_PANEL_TOP } };
	const struct field *columns;
	struct changelog_query query;

	TRY(answer_open_for(&answer, subject, KEY_IGNORED, err));
	query = answer_changelog(&answer);
	columns = trend_columns(answer.selection);
	for (size_t k = 0; k < columns->child_count; k++)
		p.chart.panel_count += type_has_sum(columns->children[k].type);
	p.values = calloc(p.chart.panel_count, sizeof(*p.values));
	if (!p.values)
		return error_memory(err);
	TRY(trend_visit(&query, add_point, &p, err));
	TRY(put_picture_head(&p, &answer, err));
	if (p.chart.points.count)
		put_panels(&p, columns);
	chart_put_end(&p.chart);
	return buffer_check(&p.text, err);
}

const struct report trend_tsv = { .depends = DEPENDS_ON_VERSION,
				  .render = render_text,
				  .is_cheap = cost_reads_data };
const struct report trend_svg = { .depends = DEPENDS_ON_VERSION,
				  .render = render_picture,
				  .is_cheap = cost_reads_data };
