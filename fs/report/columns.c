/* columns.tsv: what a snapshot's manifests record about each column. */
#include <math.h>

#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "model/base/parallel.h"

struct bound {
	bool is_known;
	struct value value;
	struct buffer bytes; /* that the value borrows */
};

struct column_totals {
	int64_t counts[METRIC_LOWER]; /* each is UNKNOWN until a file has it */
	struct bound bounds[2];
	int64_t described_files;
	int64_t distinct_estimate;

	/* Of the file in hand. */
	int64_t values, absent;
	unsigned kinds; /* a bit for each kind of metric */
};

/* For the schema's columns, in its order of ids. */
struct totals {
	const struct schema *schema;
	struct column_totals *columns;
	int64_t files;
};

struct survey {
	const struct table_context *context;
	const struct manifest_list *list;
	pthread_mutex_t lock; /* guards `all` */
	struct totals all;
};

static int totals_init(struct totals *totals, const struct schema *schema,
		       struct error *err)
{
	totals->schema = schema;
	totals->columns =
		calloc(schema->columns.count + 1, sizeof(*totals->columns));
	if (!totals->columns)
		return error_memory(err);
	for (size_t i = 0; i < schema->columns.count; i++)
		totals->columns[i] = (struct column_totals){
			.counts = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
			.distinct_estimate = UNKNOWN,
		};
	return 0;
}

static void totals_release(struct totals *totals)
{
	for (size_t i = 0; totals->columns && i < totals->schema->columns.count;
	     i++) {
		buffer_release(&totals->columns[i].bounds[0].bytes);
		buffer_release(&totals->columns[i].bounds[1].bytes);
	}
	free(totals->columns);
}

/* NULL if the schema has no such column. */
static struct column_totals *totals_of(const struct totals *totals, int64_t id,
				       struct type *type)
{
	const struct schema_column *column = schema_find(totals->schema, id);

	if (!column)
		return NULL;
	*type = column->field->type;
	return &totals->columns[column - totals->schema->columns.items];
}

static void add_count(int64_t *total, int64_t count)
{
	if (count >= 0)
		*total = count_add(MAX(*total, 0), count);
}

static int widen(struct bound *bound, bool is_upper, struct type type,
		 struct value value, struct error *err)
{
	int order =
		bound->is_known ? value_compare(type, value, bound->value) : 0;

	if (bound->is_known && (is_upper ? order <= 0 : order >= 0))
		return 0;
	bound->is_known = true;
	bound->value = value;
	if (type_held_as(type) != HELD_BYTES)
		return 0;
	bound->bytes.len = 0;
	buffer_put(&bound->bytes, value.bytes);
	bound->value.bytes = buffer_span(&bound->bytes);
	return buffer_check(&bound->bytes, err);
}

static int add_metric(struct totals *totals, const struct metric *metric,
		      struct error *err)
{
	struct type type;
	struct column_totals *column =
		totals_of(totals, metric->field_id, &type);
	struct value value;

	if (!column)
		return 0;
	if (metric->kind < METRIC_LOWER) {
		add_count(&column->counts[metric->kind], metric->count);
		if (metric->kind != METRIC_SIZE)
			add_count(metric->kind == METRIC_VALUES ?
					  &column->values :
					  &column->absent,
				  metric->count);
	} else if (type.kind != TYPE_GEOMETRY &&
		   value_from_binary(type, metric->bound, &value) &&
		   !(type_held_as(type) == HELD_REAL && isnan(value.real))) {
		TRY(widen(&column->bounds[metric->kind - METRIC_LOWER],
			  metric->kind == METRIC_UPPER, type, value, err));
	} else {
		return 0;
	}
	column->kinds |= 1U << metric->kind;
	return 0;
}

/* A file has metrics if it has its counts, and bounds on any values. */
static void close_file(struct column_totals *column)
{
	const unsigned counts = 1U << METRIC_VALUES | 1U << METRIC_NULLS,
		       bounds = 1U << METRIC_LOWER | 1U << METRIC_UPPER;

	column->described_files += (column->kinds & counts) == counts &&
				   ((column->kinds & bounds) == bounds ||
				    column->values == column->absent);
	column->values = column->absent = 0;
	column->kinds = 0;
}

static int add_file(void *context, const struct manifest_entry *entry,
		    const struct entry_extras *extras, struct error *err)
{
	struct totals *totals = context;

	if (entry->status == STATUS_DELETED)
		return 0;
	totals->files++;
	for (size_t i = 0; i < extras->metrics.count; i++)
		TRY(add_metric(totals, &extras->metrics.items[i], err));
	for (size_t i = 0; i < totals->schema->columns.count; i++)
		close_file(&totals->columns[i]);
	return 0;
}

static int merge(struct totals *all, const struct totals *some,
		 struct error *err)
{
	all->files += some->files;
	for (size_t i = 0; i < all->schema->columns.count; i++) {
		const struct column_totals *from = &some->columns[i];
		struct column_totals *to = &all->columns[i];

		to->described_files += from->described_files;
		for (size_t k = 0; k < COUNT_OF(to->counts); k++)
			add_count(&to->counts[k], from->counts[k]);
		for (size_t k = 0; k < COUNT_OF(to->bounds); k++)
			if (from->bounds[k].is_known)
				TRY(widen(&to->bounds[k], k,
					  all->schema->columns.items[i]
						  .field->type,
					  from->bounds[k].value, err));
	}
	return 0;
}

static int add_manifest(void *context, size_t index, struct error *err)
{
	SCOPED(totals_release) struct totals totals = { 0 };
	const struct manifest_visitor visitor = { .visit = add_file,
						  .context = &totals };
	struct survey *survey = context;
	const struct manifest_file *file = &survey->list->files.items[index];
	int rc;

	if (file->holds_deletes)
		return 0;
	TRY(totals_init(&totals, survey->all.schema, err));
	TRY(manifest_visit(survey->context, file, &visitor, err));
	pthread_mutex_lock(&survey->lock);
	rc = merge(&survey->all, &totals, err);
	pthread_mutex_unlock(&survey->lock);
	return rc;
}

/* The table's metadata repeats each Puffin blob's properties. */
static void add_estimates(struct totals *totals, struct span statistics)
{
	struct span blobs = jscan_elements(
			    jscan_get(statistics, "blob-metadata")),
		    blob;

	while (jscan_next_element(&blobs, &blob)) {
		struct span ids = jscan_elements(jscan_get(blob, "fields")), id;
		int64_t estimate = jscan_int64_or(
			jscan_get(jscan_get(blob, "properties"), "ndv"),
			UNKNOWN);
		struct column_totals *column;
		struct type type;

		if (estimate < 0 || json_fields_count(ids) != 1 ||
		    !jscan_next_element(&ids, &id))
			continue;
		column = totals_of(totals, jscan_int64_or(id, UNKNOWN), &type);
		if (column)
			column->distinct_estimate = estimate;
	}
}

static int survey_snapshot(struct survey *survey,
			   const struct metadata *metadata,
			   const struct snapshot *snapshot, struct error *err)
{
	struct span files = jscan_elements(
			    metadata_member(metadata, "statistics")),
		    file;
	int128_t id;

	while (jscan_next_element(&files, &file))
		if (snapshot_parse_id(jscan_get(file, "snapshot-id"), &id) &&
		    id == snapshot->id)
			add_estimates(&survey->all, file);
	TRY(manifest_list_get(survey->context, snapshot, &survey->list, err));
	return parallel_for(survey->list->files.count, survey->context->threads,
			    add_manifest, survey, err);
}

/* Only primitives have metrics, at whatever depth they are. */
static int put_columns(struct buffer *out, const struct totals *totals,
		       const struct field *field, enum text_style style,
		       struct error *err)
{
	const struct column_totals *column;
	struct type type;

	for (size_t i = 0; i < field->child_count; i++)
		TRY(put_columns(out, totals, &field->children[i], style, err));
	if (!field->type_name)
		return 0;
	column = totals_of(totals, field->id, &type);
	cells_put_text(out,
		       span_of(schema_find(totals->schema, field->id)->path),
		       style);
	buffer_putc(out, '\t');
	tsv_text(out, span_of(field->type_name));
	tsv_count(out, field->id);
	for (size_t k = METRIC_VALUES; k <= METRIC_NANS; k++)
		tsv_count(out, column->counts[k]);
	for (size_t k = 0; k < COUNT_OF(column->bounds); k++)
		TRY(tsv_value(out, type,
			      column->bounds[k].is_known ?
				      column->bounds[k].value :
				      VALUE_NULL,
			      style, err));
	tsv_count(out, column->counts[METRIC_SIZE]);
	tsv_count(out, column->distinct_estimate);
	tsv_count(out, totals->files - column->described_files);
	tsv_end(out);
	return 0;
}

static void survey_release(struct survey *survey)
{
	totals_release(&survey->all);
	memo_drop(survey->list);
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	SCOPED(survey_release)
	struct survey survey = { .context = subject->context,
				 .lock = PTHREAD_MUTEX_INITIALIZER };

	TRY(answer_open(&answer, subject, err));
	TRY(totals_init(&survey.all, answer.schema, err));
	if (answer.snapshot)
		TRY(survey_snapshot(&survey, subject->metadata, answer.snapshot,
				    err));
	tsv_header(out,
		   "column type field_id value_count null_count nan_count "
		   "lower_bound upper_bound size_in_bytes distinct_estimate "
		   "files_without_metrics");
	return put_columns(out, &survey.all, &answer.schema->root,
			   answer_layout(&answer, STYLE_TSV).style, err);
}

/* Statistics can be added to a snapshot after it is made. */
const struct report columns_tsv = { .depends = DEPENDS_ON_VERSION,
				    .render = render,
				    .is_cheap = cost_few_files };
