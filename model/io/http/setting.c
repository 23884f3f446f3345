#include "model/io/http/setting.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <unistd.h>

#include "model/base/jscan.h"

#define FILE_MAX_BYTES (4 * MIB)
#define NUMBER_MAX 86400
#define READ_BYTES (16 * KIB)

static const char *unless_empty(const char *value)
{
	return value && *value ? value : NULL;
}

const char *setting_get(const struct properties *p, const char *name)
{
	return unless_empty(properties_get(p, name));
}

const char *setting_variable(const char *name)
{
	return unless_empty(getenv(name));
}

int setting_get_number(const struct properties *settings, const char *name,
		       double scale, int64_t *out, struct error *err)
{
	const char *text = setting_get(settings, name);
	double value;
	char *end;

	if (!text)
		return 0;
	value = strtod(text, &end);
	if (*end || !(value >= 0 && value <= NUMBER_MAX))
		return error_set(err, -EINVAL,
				 "%s=%s: use a number from 0 to %d", name, text,
				 NUMBER_MAX);
	*out = (int64_t)(value * scale);
	return 0;
}

int setting_get_timeouts(const struct properties *settings,
			 struct timeouts *out, struct error *err)
{
	*out = (struct timeouts){ .connect_ms = 5000, .stall_ms = 15000 };
	TRY(setting_get_number(settings, "http.connect-timeout", 1000,
			       &out->connect_ms, err));
	return setting_get_number(settings, "http.stall-timeout", 1000,
				  &out->stall_ms, err);
}

int setting_fill(struct properties *p, const char *name, const char *value,
		 struct error *err)
{
	if (!unless_empty(value) || setting_get(p, name))
		return 0;
	return properties_set(p, span_of(name), span_of(value), err);
}

int setting_fill_json(struct properties *p, const char *name, struct span json,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer value = { 0 };
	const char *text;

	jscan_put_text(&value, json);
	text = buffer_text(&value);
	TRY(buffer_check(&value, err));
	return setting_fill(p, name, text, err);
}

static int system_error(struct error *err)
{
	char text[128];

	return error_set(err, -EIO, "%s",
			 strerror_r(errno, text, sizeof(text)));
}

static int read_to_end(int fd, struct buffer *out, struct error *err)
{
	while (out->len <= FILE_MAX_BYTES) {
		char *room = buffer_reserve(out, READ_BYTES);
		ssize_t got;

		if (!room)
			return error_memory(err);
		got = read(fd, room, READ_BYTES);
		if (got <= 0)
			return got ? system_error(err) : 1;
		out->len += (size_t)got;
	}
	return error_limit(err, "the file's size", FILE_MAX_BYTES);
}

int setting_read_file(const char *path, struct buffer *out, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	int rc;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	rc = fd < 0 ? system_error(err) : read_to_end(fd, out, err);
	if (fd >= 0)
		close(fd);
	return error_wrap(err, rc, "%s", path);
}

static char first_folder[PATH_MAX];

static void note_first_folder(void)
{
	if (!getcwd(first_folder, sizeof(first_folder)))
		memcpy(first_folder, ".", sizeof("."));
}

static void put_home(struct buffer *out)
{
	const char *home = setting_variable("HOME");
	struct passwd entry, *found = NULL;
	char strings[4096];

	/* mount(8) and service managers may start us without HOME. */
	if (!home)
		getpwuid_r(getuid(), &entry, strings, sizeof(strings), &found);
	buffer_puts(out, found ? found->pw_dir : home);
}

void setting_note_folder(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, note_first_folder);
}

void setting_put_path(struct buffer *out, const char *path)
{
	setting_note_folder();
	if (span_starts(span_of(path), SPAN("~/"))) {
		put_home(out);
		path++;
	} else if (path[0] != '/') {
		buffer_printf(out, "%s/", first_folder);
	}
	buffer_puts(out, path);
}
