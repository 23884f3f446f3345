#include "model/io/http/url.h"

#include <ctype.h>
#include <strings.h>

bool url_is_made_of(struct span text, const char *others)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		if (c <= 0 || !(isalnum((uint8_t)c) || strchr(others, c)))
			return false;
	}
	return true;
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

bool url_same_origin(const struct url *a, const struct url *b)
{
	return a->secure == b->secure && a->host.len == b->host.len &&
	       !strncasecmp(a->host.data, b->host.data, a->host.len);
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
