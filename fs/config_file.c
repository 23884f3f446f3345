#include "fs/config_file.h"

#include <stdio.h>

#define LONGEST_FILE_BYTES MIB

struct span options_split(struct span *rest, char separator)
{
	struct span head = { rest->data, 0 };

	while (head.len < rest->len && rest->data[head.len] != separator)
		head.len += rest->data[head.len] == '\\' &&
					    head.len + 1 < rest->len ?
				    2 :
				    1;
	*rest = span_after(*rest, MIN(head.len + 1, rest->len));
	return head;
}

static int bad_line(const char *problem, struct error *err)
{
	return error_set(err, -EINVAL, "%s", problem);
}

/* A comment starts at a '#' after a space; elsewhere it may be in a secret. */
static struct span without_comment(struct span text)
{
	for (size_t i = 1; i < text.len; i++)
		if (text.data[i] == '#' &&
		    (text.data[i - 1] == ' ' || text.data[i - 1] == '\t'))
			text.len = i;
	return span_trim(text);
}

static int take_value(struct span text, struct span *out, struct error *err)
{
	struct span rest = span_trim(text);
	char quote = rest.len ? rest.data[0] : 0;

	*out = without_comment(text);
	if (quote != '"' && quote != '\'')
		return 0;
	rest = span_after(rest, 1);
	if (!memchr(rest.data, quote, rest.len))
		return bad_line("a quote is not closed", err);
	*out = span_split(&rest, quote);
	rest = span_trim(rest);
	return rest.len && rest.data[0] != '#' ?
		       bad_line("text follows the closing quote", err) :
		       0;
}

static int set_line(const struct config_sink *sink, struct span line,
		    struct error *err)
{
	SCOPED(buffer_release) struct buffer option = { 0 };
	struct span rest = line, before = options_split(&rest, '='),
		    name = without_comment(before), value;

	if (!line.len || line.data[0] == '#')
		return 0;
	if (span_is(name, "config"))
		return bad_line("a config file cannot name another", err);
	/* Not quoted back: "token: abc" would put the secret in the log. */
	if (memchr(name.data, ' ', name.len) ||
	    memchr(name.data, ':', name.len) ||
	    memchr(name.data, '\t', name.len))
		return bad_line("write NAME=VALUE", err);
	buffer_put(&option, name);
	if (before.len < line.len && name.len == span_trim(before).len) {
		TRY(take_value(rest, &value, err));
		buffer_putc(&option, '=');
		buffer_put(&option, value);
	}
	TRY(buffer_check(&option, err));
	return sink->take(sink->context, buffer_span(&option), err);
}

int config_parse(struct span text, const struct config_sink *sink,
		 struct error *err)
{
	char line_end = memchr(text.data, '\n', text.len) ? '\n' : '\r';

	if (memchr(text.data, '\0', text.len))
		return bad_line("not text; save it as UTF-8", err);
	span_skip(&text, SPAN("\xef\xbb\xbf"));
	for (size_t number = 1; text.len; number++) {
		int rc = set_line(sink, span_trim(span_split(&text, line_end)),
				  err);

		TRY(error_wrap(err, rc, "line %zu", number));
	}
	return 0;
}

int config_read(const char *path, const struct config_sink *sink,
		struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	FILE *file;
	int rc;

	if (!buffer_reserve(&text, LONGEST_FILE_BYTES))
		return error_memory(err);
	file = fopen(path, "re");
	if (file)
		text.len = fread(text.data, 1, LONGEST_FILE_BYTES, file);
	if (!file || ferror(file))
		rc = bad_line(strerror(errno), err);
	else if (!feof(file))
		rc = bad_line("longer than 1 MiB", err);
	else
		rc = config_parse(buffer_span(&text), sink, err);
	if (file)
		fclose(file);
	return error_wrap(err, rc, "config %s", path);
}
