#include "fs/report/activity.h"

#include "fs/report/tsv.h"
#include "model/base/cancel.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct activity *all; /* guarded by `lock`, as are the links */

void activity_begin(struct activity *activity, const char *path,
		    const char *doing)
{
	pthread_mutex_lock(&lock);
	if (!activity->link) {
		activity->path = path;
		activity->doing = doing;
		activity->began_ms = clock_steady_ms();
		activity->next = all;
		activity->link = &all;
		if (all)
			all->link = &activity->next;
		all = activity;
	}
	pthread_mutex_unlock(&lock);
}

void activity_end(struct activity *activity)
{
	pthread_mutex_lock(&lock);
	if (activity->link) {
		*activity->link = activity->next;
		if (activity->next)
			activity->next->link = activity->link;
		activity->link = NULL;
	}
	pthread_mutex_unlock(&lock);
}

void activity_put_all(struct buffer *out)
{
	tsv_header(out, "path doing bytes seconds");
	pthread_mutex_lock(&lock);
	for (const struct activity *activity = all; activity;
	     activity = activity->next) {
		tsv_text(out, span_of(activity->path));
		tsv_text(out, span_of(activity->doing));
		tsv_count(out, (int64_t)activity->bytes);
		buffer_printf(out, "%.1f\n",
			      (double)(clock_steady_ms() - activity->began_ms) /
				      1000);
	}
	pthread_mutex_unlock(&lock);
}
