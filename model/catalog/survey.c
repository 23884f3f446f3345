#include "model/catalog/survey.h"

#include "model/base/cancel.h"
#include "model/base/limits.h"
#include "model/base/parallel.h"
#include "model/catalog/identifier.h"
#include "model/table/metadata.h"

/* Most of the time goes in waiting, and each holds one table's metadata. */
#define THREADS 32

struct walk {
	struct survey *survey;
	struct catalog *catalog;
	VECTOR(struct identifier) current; /* the namespaces at one depth */

	pthread_mutex_t lock; /* guards `next`, and the survey while it grows */
	VECTOR(struct identifier) next;
};

/* A namespace that is being listed. */
struct visit {
	struct walk *walk;
	struct identifier namespace;
};

static void walk_release(struct walk *walk)
{
	vector_release(&walk->current);
	vector_release(&walk->next);
}

/* Under the lock. */
static int keep_name(const struct visit *visit, struct span last,
		     enum catalog_kind kind, struct error *err)
{
	struct survey *survey = visit->walk->survey;
	struct identifier name;

	TRY(identifier_extend(&name, visit->namespace, last, &survey->arena,
			      err));
	if (kind == CATALOG_NAMESPACE)
		return vector_add(&visit->walk->next, err, name);
	return vector_add(&survey->rows, err, (struct survey_row){ name });
}

static int add_name(void *context, struct span last, enum catalog_kind kind,
		    struct error *err)
{
	const struct visit *visit = context;
	int rc;

	if (kind == CATALOG_VIEW)
		return 0;
	pthread_mutex_lock(&visit->walk->lock);
	rc = keep_name(visit, last, kind, err);
	pthread_mutex_unlock(&visit->walk->lock);
	return rc;
}

/* Puts the failure in `err` into a row, unless it is ours and not the lake's.
 */
static int note_problem(struct walk *walk, struct survey_row *row, int rc,
			struct error *err)
{
	if (rc == -EINTR || rc == -ENOMEM)
		return rc;
	pthread_mutex_lock(&walk->lock);
	row->problem = arena_copy(&walk->survey->arena, span_of(err->message));
	if (!row->problem)
		rc = error_memory(err);
	else if (row->is_namespace)
		rc = vector_add(&walk->survey->rows, err, *row);
	else
		rc = 0;
	pthread_mutex_unlock(&walk->lock);
	return rc;
}

/* Gives 1 if some names are withheld, and says so in `err`. */
static int list(struct walk *walk, struct identifier namespace,
		struct error *err)
{
	struct visit visit = { walk, namespace };

	if (namespace.count >= LIMIT_NAME_LEVELS)
		return error_limit(err, "the nesting of namespaces",
				   LIMIT_NAME_LEVELS - 1);
	return walk->catalog->ops->list(
		walk->catalog, namespace,
		&(struct catalog_visitor){ add_name, &visit }, err);
}

static int list_one(void *context, size_t index, struct error *err)
{
	struct walk *walk = context;
	struct survey_row row = { walk->current.items[index],
				  .is_namespace = true };
	int rc = list(walk, row.name, err);

	return rc ? note_problem(walk, &row, rc, err) : 0;
}

/* A table without a snapshot is known to be empty. */
static void take_figures(struct survey_row *row,
			 const struct metadata *metadata)
{
	const struct snapshot *current = metadata->current;
	struct snapshot_summary totals = { 0 };

	if (current)
		totals = snapshot_summary(current);
	row->last_commit_ms = current ? current->timestamp_ms : UNKNOWN;
	row->records = totals.total_records;
	row->files_bytes = totals.total_files_size;
	row->data_files = totals.total_data_files;
	row->delete_files = totals.total_delete_files;
	row->snapshots = (int64_t)metadata->snapshots.count;
	row->format_version = metadata->context->format_version;
}

static int measure(struct catalog *catalog, struct survey_row *row,
		   struct error *err)
{
	struct table_source *source;
	struct metadata *metadata;
	int rc;

	TRY(cancel_check(err));
	TRY(catalog->ops->open_table(catalog, row->name, &source, err));
	rc = source->ops->load(source, NULL, &metadata, err);
	if (rc > 0) {
		take_figures(row, metadata);
		metadata_unref(metadata);
	}
	source->ops->destroy(source);
	return rc;
}

static int measure_one(void *context, size_t index, struct error *err)
{
	struct walk *walk = context;
	struct survey_row *row = &walk->survey->rows.items[index];
	int rc = row->problem ? 0 : measure(walk->catalog, row, err);

	return rc < 0 ? note_problem(walk, row, rc, err) : 0;
}

static int compare_rows(const void *left, const void *right)
{
	struct identifier a = ((const struct survey_row *)left)->name;
	struct identifier b = ((const struct survey_row *)right)->name;

	for (size_t i = 0; i < MIN(a.count, b.count); i++) {
		int order = strcmp(a.levels[i], b.levels[i]);

		if (order)
			return order;
	}
	return COMPARE(a.count, b.count);
}

int survey_take(struct survey *survey, struct catalog *catalog,
		struct identifier namespace, struct error *err)
{
	SCOPED(walk_release)
	struct walk walk = { survey, catalog,
			     .lock = PTHREAD_MUTEX_INITIALIZER };
	struct survey_row top = { namespace, .is_namespace = true };
	int rc = list(&walk, namespace, err);

	TRY(rc > 0 ? note_problem(&walk, &top, rc, err) : rc);
	while (walk.next.count) {
		walk.current.count = 0;
		for (size_t i = 0; i < walk.next.count; i++)
			TRY(vector_add(&walk.current, err, walk.next.items[i]));
		walk.next.count = 0;
		TRY(parallel_for(walk.current.count, THREADS, list_one, &walk,
				 err));
	}
	vector_sort(&survey->rows, compare_rows);
	return parallel_for(survey->rows.count, THREADS, measure_one, &walk,
			    err);
}

void survey_release(struct survey *survey)
{
	vector_release(&survey->rows);
	arena_release(&survey->arena);
}
