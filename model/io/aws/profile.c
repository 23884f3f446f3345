#include "model/io/aws/profile.h"

#include <ctype.h>
#include <strings.h>

#include "model/io/http/setting.h"

#define COMMAND "credential_process"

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

/* Python's rules: what is indented further belongs to the line above. */
struct section {
	struct properties *out;
	struct span name; /* of the last line that belongs to no other */
	size_t indent;
	bool has_value;
	struct buffer command; /* which may go on over several lines */
};

static void section_release(struct section *section)
{
	buffer_release(&section->command);
}

static struct span take_name(struct span *line)
{
	size_t len = 0;

	while (len < line->len && line->data[len] != '=' &&
	       line->data[len] != ':')
		len++;
	return span_trim(
		span_split(line, len < line->len ? line->data[len] : '='));
}

/* A command is the shell's to read, quotes and all. */
static int extend_command(struct section *section, struct span text,
			  struct error *err)
{
	struct buffer *command = &section->command;

	if (span_ends(buffer_span(command), SPAN("\\")))
		command->len--;
	else if (command->len)
		buffer_putc(command, ' ');
	buffer_put(command, text);
	return buffer_check(command, err);
}

static bool is_command(struct span name)
{
	return name.len == strlen(COMMAND) &&
	       !strncasecmp(name.data, COMMAND, name.len);
}

static int take_line(struct section *section, struct span line, size_t indent,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer full = { 0 };
	bool belongs = section->name.len && indent > section->indent;
	struct span name, value;

	if (belongs && is_command(section->name))
		return extend_command(section, line, err);
	name = take_name(&line);
	value = unquote(without_comment(line));
	if (belongs && !section->has_value) {
		buffer_printf(&full, "%.*s.", SPAN_ARG(section->name));
	} else {
		section->name = name;
		section->indent = indent;
		section->has_value = value.len;
	}
	if (is_command(section->name)) {
		section->command.len = 0;
		return extend_command(section, span_trim(line), err);
	}
	for (size_t i = 0; i < name.len; i++)
		buffer_putc(&full, (char)tolower((uint8_t)name.data[i]));
	TRY(buffer_check(&full, err));
	return properties_set(section->out, buffer_span(&full), value, err);
}

int profile_parse(struct properties *out, struct span text, const char *kind,
		  const char *name, struct error *err)
{
	SCOPED(section_release) struct section section = { out };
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
			section.name.len = 0;
		} else if (inside) {
			TRY(take_line(&section, bare,
				      (size_t)(bare.data - line.data), err));
		}
	}
	if (section.command.len)
		TRY(properties_set(out, SPAN(COMMAND),
				   buffer_span(&section.command), err));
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

static int take_sections(struct profile *out, struct span config,
			 struct span credentials, struct error *err)
{
	bool is_default = !strcmp(out->name, "default");
	const struct {
		struct properties *into;
		struct span text;
		const char *kind;
	} places[] = { { &out->in_config, is_default ? config : SPAN(""), "" },
		       { &out->in_config, config, "profile" },
		       { &out->in_credentials, credentials, "" } };
	const char *services;

	out->exists = is_default;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		int rc = profile_parse(places[i].into, places[i].text,
				       places[i].kind, out->name, err);

		TRY(rc);
		out->exists |= rc > 0;
	}
	services = profile_get(out, "services");
	if (services)
		TRY(profile_parse(&out->in_config, config, "services", services,
				  err));
	return 0;
}

int profile_load(struct profile *out, const char *name, struct error *err)
{
	SCOPED(buffer_release) struct buffer config = { 0 };
	SCOPED(buffer_release) struct buffer credentials = { 0 };

	if (!name)
		name = setting_variable("AWS_PROFILE");
	if (!name)
		name = setting_variable("AWS_DEFAULT_PROFILE");
	out->name = name ? name : "default";
	TRY(read_shared("AWS_CONFIG_FILE", "~/.aws/config", &config, err));
	TRY(read_shared("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials",
			&credentials, err));
	return take_sections(out, buffer_span(&config),
			     buffer_span(&credentials), err);
}

int profile_check_exists(const struct profile *profile, struct error *err)
{
	return profile->exists ?
		       0 :
		       error_set(err, -EINVAL,
				 "the AWS profile '%s' is in neither the "
				 "config nor the credentials file",
				 profile->name);
}

const char *profile_get(const struct profile *profile, const char *name)
{
	const char *value = setting_get(&profile->in_credentials, name);

	return value ? value : setting_get(&profile->in_config, name);
}

const char *profile_get_after(const struct profile *profile,
			      const char *variable, const char *name)
{
	const char *value = setting_variable(variable);

	return value ? value : profile_get(profile, name);
}

void profile_release(struct profile *profile)
{
	properties_release(&profile->in_config);
	properties_release(&profile->in_credentials);
}
