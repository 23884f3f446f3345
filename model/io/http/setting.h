/* Connection settings, where an empty value is the same as none. */
#pragma once

#include "model/base/buffer.h"
#include "model/base/properties.h"

/* Both give NULL for what is unset or empty. */
const char *setting_get(const struct properties *p, const char *name);
const char *setting_variable(const char *name);

/* Multiplies by `scale`. Leaves *out alone if the name is not set. */
MUST_CHECK int setting_get_number(const struct properties *settings,
				  const char *name, double scale, int64_t *out,
				  struct error *err);

/* For any server, although the names of their settings start with "http.". */
struct timeouts {
	int64_t connect_ms;
	int64_t stall_ms; /* without a byte from the server */
};

MUST_CHECK int setting_get_timeouts(const struct properties *settings,
				    struct timeouts *out, struct error *err);

/* Sets `name` unless it is set already, or `value` is NULL or empty. */
MUST_CHECK int setting_fill(struct properties *p, const char *name,
			    const char *value, struct error *err);

/* As setting_fill(), from a JSON value or an empty span. */
MUST_CHECK int setting_fill_json(struct properties *p, const char *name,
				 struct span json, struct error *err);

/* Appends a settings file. Gives 1, or 0 if there is no such file. */
MUST_CHECK int setting_read_file(const char *path, struct buffer *out,
				 struct error *err);

/* Notes the current folder, which a mount leaves. The first call counts. */
void setting_note_folder(void);

/*
 * Appends `path` as an absolute one. "~/" is the home folder, and a relative
 * path starts at the noted one, which is the current one if there is none yet.
 */
void setting_put_path(struct buffer *out, const char *path);
