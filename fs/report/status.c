/* The files of .icebergfs/, which are about the mount itself. */
#include <inttypes.h>

#include "fs/report/activity.h"
#include "fs/report/reports.h"
#include "model/base/budget.h"
#include "model/base/log.h"
#include "model/base/stats.h"

static void put_cache(struct buffer *out, const char *name, struct cache *cache)
{
	struct cache_stats stats =
		cache ? cache_stats(cache) : (struct cache_stats){ 0 };

	buffer_printf(out, "%s_cache_hits %" PRIu64 "\n", name, stats.hits);
	buffer_printf(out, "%s_cache_misses %" PRIu64 "\n", name, stats.misses);
	buffer_printf(out, "%s_cache_evictions %" PRIu64 "\n", name,
		      stats.evictions);
	buffer_printf(out, "%s_cache_bytes %zu\n", name, stats.bytes);
	buffer_printf(out, "%s_cache_entries %zu\n", name, stats.entries);
}

static int render_stats(const struct subject *subject, struct buffer *out,
			struct error *err)
{
	for (enum counter counter = 0; counter < COUNTER_KINDS; counter++)
		buffer_printf(out, "%s %" PRId64 "\n", stats_name(counter),
			      stats_get(counter));
	buffer_printf(out, "read_ahead_bytes %zu\n",
		      budget_used(BUDGET_FETCHED_BYTES) +
			      budget_used(BUDGET_QUEUED_BYTES));
	buffer_printf(out, "helper_threads %zu\n",
		      budget_used(BUDGET_WORKING_THREADS) +
			      budget_used(BUDGET_WAITING_THREADS));
	put_cache(out, "content", subject->env->content);
	put_cache(out, "derived", subject->env->derived);
	return buffer_check(out, err);
}

static int render_errors(const struct subject *subject, struct buffer *out,
			 struct error *err)
{
	(void)subject;
	log_recent(out);
	return buffer_check(out, err);
}

static int render_activity(const struct subject *subject, struct buffer *out,
			   struct error *err)
{
	(void)subject;
	activity_put_all(out);
	return buffer_check(out, err);
}

static int render_config(const struct subject *subject, struct buffer *out,
			 struct error *err)
{
	buffer_puts(out, subject->settings);
	return buffer_check(out, err);
}

const struct report status_stats = { DEPENDS_ON_MOMENT, render_stats };
const struct report status_errors = { DEPENDS_ON_MOMENT, render_errors };
const struct report status_activity = { DEPENDS_ON_MOMENT, render_activity };
const struct report status_config = { DEPENDS_ON_MOMENT, render_config };
