#include "model/io/http/url.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "model/base/escape.h"

bool url_is_made_of(struct span text, const char *others)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		if (c <= 0 || !(isalnum((uint8_t)c) || strchr(others, c)))
			return false;
	}
	return true;
}

bool url_is_name(struct span text)
{
	return text.len && text.data[0] != '.' && url_is_made_of(text, "-._");
}

static int take_scheme(const char **text, bool *secure, struct error *err)
{
	const char *end = strstr(*text, "://");

	*secure = strncasecmp(*text, "http://", 7) != 0;
	if (!end)
		return 0;
	if (*secure && strncasecmp(*text, "https://", 8) != 0)
		return error_set(err, -EINVAL,
				 "an address starts with http:// or https://");
	*text = end + 3;
	return 0;
}

int url_parse(struct url *out, const char *text, struct error *err)
{
	struct span own_port;
	const char *at;

	*out = (struct url){ 0 };
	TRY(take_scheme(&text, &out->secure, err));
	if (strpbrk(text, "?#"))
		return error_set(err, -EINVAL,
				 "an address takes no query; give settings "
				 "with -o");
	out->host = (struct span){ text, strcspn(text, "/") };
	out->path = span_of(text + out->host.len);
	at = memrchr(text, '@', out->host.len);
	if (at) {
		out->user = span_between(text, at);
		out->host = span_between(at + 1, out->path.data);
	}
	own_port = out->secure ? SPAN(":443") : SPAN(":80");
	if (span_ends(out->host, own_port))
		out->host.len -= own_port.len;
	while (span_ends(out->path, SPAN("/")))
		out->path.len--;
	/* An '@' in the path is most likely the rest of a password. */
	if (!out->host.len || !url_is_made_of(out->host, "-._:[]") ||
	    !url_is_made_of(out->path, "-._~%/!$&'()*+,;=:"))
		return error_set(err, -EINVAL,
				 "not an address of the form "
				 "https://HOST[:PORT][/PATH]");
	return 0;
}

bool url_split_host(struct span text, struct span *host, struct span *port)
{
	int64_t number;

	if (span_skip(&text, SPAN("["))) {
		*host = span_split(&text, ']');
		if (text.len && !span_skip(&text, SPAN(":")))
			return false;
	} else {
		*host = span_split(&text, ':');
	}
	*port = text;
	return url_is_made_of(*host, "-._:%") &&
	       (!text.len || (span_to_int64(text, &number) && number > 0 &&
			      number <= UINT16_MAX));
}

int url_parse_endpoint(struct url *out, const char *text, struct error *err)
{
	TRY(url_parse(out, text, err));
	return out->user.len ?
		       error_set(err, -EINVAL, "takes no name or password") :
		       0;
}

bool url_same_origin(const struct url *a, const struct url *b)
{
	return a->secure == b->secure && a->host.len == b->host.len &&
	       !strncasecmp(a->host.data, b->host.data, a->host.len);
}

struct span url_origin(struct span text)
{
	struct span rest = text, host;

	if (!span_skip(&rest, SPAN("https://")) &&
	    !span_skip(&rest, SPAN("http://")))
		return (struct span){ 0 };
	host = span_split(&rest, '/');
	if (!host.len || !url_is_made_of(host, "-._:[]"))
		return (struct span){ 0 };
	return span_between(text.data, host.data + host.len);
}

bool url_leads_to(struct span text, const struct url *server)
{
	struct error ignored;
	char origin[1100];
	struct url url;

	snprintf(origin, sizeof(origin), "%.*s", SPAN_ARG(url_origin(text)));
	return url_parse(&url, origin, &ignored) == 0 &&
	       url_same_origin(&url, server);
}

bool url_is_numeric(const struct url *url)
{
	return url->host.data[0] == '[' ||
	       strspn(url->host.data, "0123456789.:") >= url->host.len;
}

void url_put_origin(struct buffer *out, const struct url *url)
{
	buffer_puts(out, url->secure ? "https://" : "http://");
	buffer_put(out, url->host);
}

void url_put_field(struct buffer *url, const char *name, struct span value)
{
	if (!value.len)
		return;
	buffer_printf(url, "%c%s=", strchr(buffer_text(url), '?') ? '&' : '?',
		      name);
	escape_url(url, value, "");
}
