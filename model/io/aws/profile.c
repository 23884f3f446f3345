#include "model/io/aws/profile.h"

#include <ctype.h>

#include "model/io/http/setting.h"

static struct span unquote(struct span s)
{
	if (s.len >= 2 && (s.data[0] == '"' || s.data[0] == '\'') &&
	    s.data[s.len - 1] == s.data[0])
		return (struct span){ s.data + 1, s.len - 2 };
	return s;
}

/* `line` follows the opening bracket. */
static bool is_section(struct span line, const char *kind, const char *name)
{
	struct span title = span_trim(span_split(&line, ']'));

	if (*kind && !(span_skip(&title, span_of(kind)) && title.len &&
		       isblank((uint8_t)title.data[0])))
		return false;
	return span_is(unquote(span_trim(title)), name);
}

/* A comment after a value has a blank before it. */
static struct span without_comment(struct span value)
{
	for (size_t i = 1; i < value.len; i++)
		if ((value.data[i] == '#' || value.data[i] == ';') &&
		    isblank((uint8_t)value.data[i - 1]))
			value.len = i;
	return span_trim(value);
}

/* `parent` is the last name without a value, which indented lines go under. */
static int take_setting(struct properties *out, struct span line,
			struct span *parent, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	bool nested = parent->len && isblank((uint8_t)line.data[0]);
	struct span key = span_trim(span_split(&line, '='));
	/* A command is the shell's to read, quotes and all. */
	struct span value = span_is(key, "credential_process") ?
				    span_trim(line) :
				    unquote(without_comment(line));

	if (nested)
		buffer_printf(&name, "%.*s.", SPAN_ARG(*parent));
	else
		*parent = value.len ? (struct span){ 0 } : key;
	for (size_t i = 0; i < key.len; i++)
		buffer_putc(&name, (char)tolower((uint8_t)key.data[i]));
	TRY(buffer_check(&name, err));
	return properties_set(out, buffer_span(&name), value, err);
}

int profile_parse(struct properties *out, struct span text, const char *kind,
		  const char *name, struct error *err)
{
	struct span parent = { 0 };
	bool inside = false, found = false;

	span_skip(&text, SPAN("\xef\xbb\xbf"));
	while (text.len) {
		struct span line = span_split(&text, '\n');
		struct span bare = span_trim(line);

		if (!bare.len || bare.data[0] == '#' || bare.data[0] == ';')
			continue;
		if (span_skip(&bare, SPAN("["))) {
			inside = is_section(bare, kind, name);
			found |= inside;
			parent.len = 0;
		} else if (inside) {
			TRY(take_setting(out, line, &parent, err));
		}
	}
	return found;
}

static int read_shared(const char *variable, const char *usual,
		       struct buffer *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	const char *named = setting_variable(variable), *text;

	setting_put_path(&path, named ? named : usual);
	text = buffer_text(&path);
	TRY(buffer_check(&path, err));
	return setting_read_file(text, out, err);
}

/* Gives how many sections belong to the profile. */
static int take_profile(struct properties *out, struct span config,
			struct span credentials, const char *name,
			struct error *err)
{
	const struct {
		struct span text;
		const char *kind;
	} places[] = { { strcmp(name, "default") ? SPAN("") : config, "" },
		       { config, "profile" },
		       { credentials, "" } };
	const char *services;
	int found = 0;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		int rc = profile_parse(out, places[i].text, places[i].kind,
				       name, err);

		if (rc < 0)
			return rc;
		found += rc;
	}
	services = setting_get(out, "services");
	if (services)
		TRY(profile_parse(out, config, "services", services, err));
	return found;
}

int profile_load(struct properties *out, const char *name, struct error *err)
{
	SCOPED(buffer_release) struct buffer config = { 0 };
	SCOPED(buffer_release) struct buffer credentials = { 0 };
	int rc;

	if (!name)
		name = setting_variable("AWS_PROFILE");
	if (!name)
		name = setting_variable("AWS_DEFAULT_PROFILE");
	if (!name)
		name = "default";
	TRY(read_shared("AWS_CONFIG_FILE", "~/.aws/config", &config, err));
	TRY(read_shared("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials",
			&credentials, err));
	rc = take_profile(out, buffer_span(&config), buffer_span(&credentials),
			  name, err);
	if (rc == 0 && strcmp(name, "default") != 0)
		return error_set(err, -EINVAL,
				 "the AWS profile '%s' is in neither the "
				 "config nor the credentials file",
				 name);
	return MIN(rc, 0);
}
