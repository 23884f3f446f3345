#include "model/catalog/table.h"

#include "model/base/cancel.h"
#include "model/base/failure.h"
#include "model/base/log.h"
#include "model/base/refcount.h"
#include "model/base/stats.h"
#include "model/base/turn.h"
#include "model/maintenance/latest_check.h"

struct table {
	atomic_uint refs;
	struct catalog *catalog;
	struct identifier name;
	struct arena arena;

	struct turn checking; /* guards the next three */
	struct failure failure;
	struct table_source *source;
	struct metadata *latest;

	pthread_mutex_t lock; /* guards the rest; never held across I/O */
	struct metadata *shown;
	int64_t used_ms;
};

int table_new(struct table **out, struct table_source *source,
	      struct error *err)
{
	*out = malloc(sizeof(**out));
	if (!*out) {
		if (source)
			source->ops->destroy(source);
		return error_memory(err);
	}
	**out = (struct table){
		.refs = 1,
		.source = source,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.checking = TURN_INITIALIZER,
	};
	return 0;
}

int table_new_named(struct table **out, struct catalog *catalog,
		    struct identifier name, struct error *err)
{
	SCOPED(table_release) struct table *table = NULL;
	const char **levels;

	TRY(table_new(&table, NULL, err));
	levels = arena_array(&table->arena, name.count, sizeof(*levels));
	if (!levels)
		return error_memory(err);
	for (size_t i = 0; i < name.count; i++) {
		levels[i] = arena_copy(&table->arena, span_of(name.levels[i]));
		if (!levels[i])
			return error_memory(err);
	}
	table->catalog = catalog;
	table->name = (struct identifier){ levels, name.count };
	*out = table_ref(table);
	return 0;
}

/* Gives 1 if `show` changed the version on show. */
static int end_check(struct table *table, bool show)
{
	struct metadata *old = NULL;
	int changed;

	pthread_mutex_lock(&table->lock);
	changed = show && table->shown != table->latest;
	if (changed) {
		old = table->shown;
		table->shown = metadata_ref(table->latest);
	}
	pthread_mutex_unlock(&table->lock);
	turn_give(&table->checking);
	metadata_unref(old);
	return changed;
}

static int load(struct table *table, struct error *err)
{
	struct metadata *fresh;
	int rc;

	if (!table->source)
		TRY(table->catalog->ops->open_table(table->catalog, table->name,
						    &table->source, err));
	rc = table->source->ops->load(table->source, table->latest, &fresh,
				      err);
	if (rc <= 0)
		return rc;
	for (size_t i = 0; i < fresh->warnings.count; i++)
		log_problem("warning: %s: %s", fresh->file,
			    fresh->warnings.items[i]);
	metadata_unref(table->latest);
	table->latest = fresh;
	return 0;
}

static int check(struct table *table, int64_t asked_ns, struct error *err)
{
	int64_t began_ns = clock_steady_ns();

	TRY(failure_recall(&table->failure, asked_ns, err));
	return failure_note(&table->failure, began_ns, load(table, err), err);
}

static struct metadata *shown(struct table *table, bool is_use)
{
	struct metadata *metadata;

	pthread_mutex_lock(&table->lock);
	metadata = metadata_ref(table->shown);
	if (is_use)
		table->used_ms = clock_steady_ms();
	pthread_mutex_unlock(&table->lock);
	return metadata;
}

struct metadata *table_peek(struct table *table)
{
	return shown(table, false);
}

int table_acquire(struct table *table, struct metadata **out, struct error *err)
{
	int64_t asked_ns = clock_steady_ns();
	int rc = 0;

	*out = shown(table, true);
	if (*out)
		return 0;
	TRY(turn_take(&table->checking, err));
	if (!table->latest)
		rc = check(table, asked_ns, err);
	*out = metadata_ref(table->latest);
	end_check(table, true);
	return rc;
}

int table_latest(struct table *table, struct metadata **out, struct error *err)
{
	int64_t asked_ns = clock_steady_ns();
	int rc;

	TRY(turn_take(&table->checking, err));
	rc = check(table, asked_ns, err);
	if (rc == 0)
		*out = metadata_ref(table->latest);
	end_check(table, false);
	return rc;
}

int table_surely_latest(struct table *table, struct metadata **out,
			struct error *err)
{
	SCOPED(metadata_release) struct metadata *latest = NULL;
	int64_t asked_ms = clock_wall_ms();

	TRY(table_latest(table, &latest, err));
	TRY(latest_check(latest, asked_ms, err));
	*out = metadata_ref(latest);
	return 0;
}

int table_refresh(struct table *table, struct error *err)
{
	int64_t asked_ns = clock_steady_ns();
	int rc, changed;

	TRY(turn_take(&table->checking, err));
	rc = table->latest ? check(table, asked_ns, err) : 0;
	changed = end_check(table, rc == 0);
	stats_add(COUNT_REFRESHES, 1);
	return rc < 0 ? rc : changed;
}

bool table_unload_if_idle(struct table *table, int64_t idle_ms)
{
	bool idle;

	if (!turn_try(&table->checking))
		return false;
	pthread_mutex_lock(&table->lock);
	idle = table->shown && clock_steady_ms() - table->used_ms >= idle_ms;
	pthread_mutex_unlock(&table->lock);
	if (idle) {
		metadata_unref(table->latest);
		table->latest = NULL;
	}
	end_check(table, idle);
	return idle;
}

bool table_is_shared(const struct table *table)
{
	return table->refs > 1;
}

struct table *table_ref(struct table *table)
{
	if (table)
		refcount_take(&table->refs);
	return table;
}

void table_unref(struct table *table)
{
	if (!table || !refcount_drop(&table->refs))
		return;
	metadata_unref(table->shown);
	metadata_unref(table->latest);
	if (table->source)
		table->source->ops->destroy(table->source);
	arena_release(&table->arena);
	free(table);
}

struct identifier table_identifier(const struct table *table)
{
	return table ? table->name : (struct identifier){ 0 };
}
