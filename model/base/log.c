#include "model/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>

#include "model/base/calendar.h"
#include "model/base/cancel.h"
#include "model/base/escape.h"

#define KEPT_LINES 500

static struct {
	pthread_mutex_t lock;
	enum log_sink sink;
	size_t total;
	struct {
		int64_t time_ms;
		char *text;
	} lines[KEPT_LINES];
} state = { .lock = PTHREAD_MUTEX_INITIALIZER };

void log_set_sink(enum log_sink sink)
{
	pthread_mutex_lock(&state.lock);
	state.sink = sink;
	if (sink == LOG_TO_SYSLOG)
		openlog("icebergfs", LOG_PID, LOG_USER);
	pthread_mutex_unlock(&state.lock);
}

static void record(char *text)
{
	size_t last = (state.total + KEPT_LINES - 1) % KEPT_LINES;

	if (!state.total || strcmp(state.lines[last].text, text) != 0) {
		last = state.total++ % KEPT_LINES;
		if (state.sink == LOG_TO_STDERR)
			fprintf(stderr, "icebergfs: %s\n", text);
		else if (state.sink == LOG_TO_SYSLOG)
			syslog(LOG_WARNING, "%s", text);
	}
	free(state.lines[last].text);
	state.lines[last].text = text;
	state.lines[last].time_ms = clock_wall_ms();
}

void log_problem(const char *format, ...)
{
	struct buffer escaped = { 0 };
	char raw[2 * sizeof(struct error)];
	va_list args;
	char *text;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	escape_line(&escaped, span_of(raw));
	text = buffer_detach(&escaped);
	if (!text)
		return;
	pthread_mutex_lock(&state.lock);
	record(text);
	pthread_mutex_unlock(&state.lock);
}

void log_recent(struct buffer *out)
{
	pthread_mutex_lock(&state.lock);
	for (size_t i = state.total - MIN(state.total, KEPT_LINES);
	     i < state.total; i++) {
		calendar_put_instant(out, state.lines[i % KEPT_LINES].time_ms);
		buffer_printf(out, " %s\n", state.lines[i % KEPT_LINES].text);
	}
	pthread_mutex_unlock(&state.lock);
}
