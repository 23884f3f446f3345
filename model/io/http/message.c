#include "model/io/http/message.h"

#include <strings.h>

#include "model/base/calendar.h"
#include "model/io/http/url.h"

#define QUOTE_MAX_BYTES 300
/* Hiding anything shorter would garble a message, and protect nothing. */
#define SECRET_MIN_BYTES 4

static bool has_control(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((uint8_t)text.data[i] < ' ' && text.data[i] != '\t')
			return true;
	return false;
}

int http_add_header(struct http_request *request, const char *name,
		    struct span value, struct error *err)
{
	if (!*name || !url_is_made_of(span_of(name), "-_."))
		return error_set(err, -EINVAL, "'%s' is no name for a header",
				 name);
	if (has_control(value))
		return error_set(err, -EINVAL,
				 "the value for the header %s holds a line "
				 "break or another control character",
				 name);
	buffer_printf(&request->headers, "%s: ", name);
	buffer_put(&request->headers, value);
	buffer_putc(&request->headers, '\0');
	return buffer_check(&request->headers, err);
}

int http_add_bearer(struct http_request *request, struct span token,
		    struct error *err)
{
	SCOPED(buffer_release) struct buffer value = { 0 };

	buffer_puts(&value, "Bearer ");
	buffer_put(&value, token);
	TRY(buffer_check(&value, err));
	http_add_secret(request, token);
	return http_add_header(request, "Authorization", buffer_span(&value),
			       err);
}

void http_add_secret(struct http_request *request, struct span secret)
{
	if (secret.len < SECRET_MIN_BYTES)
		return;
	buffer_put(&request->secrets, secret);
	buffer_putc(&request->secrets, '\0');
}

static struct span find_header(struct span lines, char separator,
			       const char *name)
{
	while (lines.len) {
		struct span value = span_split(&lines, separator);
		struct span key = span_split(&value, ':');

		if (key.len == strlen(name) &&
		    !strncasecmp(key.data, name, key.len))
			return span_trim(value);
	}
	return (struct span){ 0 };
}

struct span http_request_header(const struct http_request *request,
				const char *name)
{
	return find_header(buffer_span(&request->headers), '\0', name);
}

bool http_has_header(const struct http_request *request, const char *name)
{
	return http_request_header(request, name).data;
}

struct span http_header(const struct http_reply *reply, const char *name)
{
	return find_header(buffer_span(&reply->headers), '\n', name);
}

bool http_parse_instant(struct span text, int64_t *time_ms)
{
	int64_t days, nanos, offset_s;
	size_t digits;

	if (!calendar_take_date(&text, &days) || !span_skip(&text, SPAN("T")) ||
	    !calendar_take_clock(&text, &nanos, &digits) ||
	    !calendar_take_offset(&text, &offset_s) || text.len ||
	    days < -INT32_MAX || days > INT32_MAX)
		return false;
	*time_ms = days * MILLIS_PER_DAY + nanos / 1000000 - offset_s * 1000;
	return true;
}

/* The length of the longest secret that `text` starts with, or 0. */
static size_t secret_length(struct span secrets, struct span text)
{
	size_t longest = 0;

	while (secrets.len) {
		struct span secret = span_split(&secrets, '\0');

		if (span_starts(text, secret))
			longest = MAX(longest, secret.len);
	}
	return longest;
}

/* The first line alone: AWS goes on to repeat the whole request. */
static void put_quote(struct buffer *out, struct span words,
		      struct span secrets)
{
	words = span_trim(words);
	words = span_split(&words, '\n');
	for (size_t i = 0; words.len && i < QUOTE_MAX_BYTES; i++) {
		size_t hidden = secret_length(secrets, words);

		if (hidden)
			buffer_puts(out, "(hidden)");
		else if ((uint8_t)words.data[0] >= ' ')
			buffer_putc(out, words.data[0]);
		words = span_after(words, MAX(hidden, 1));
	}
}

static int code_of(int status)
{
	if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN ||
	    status == HTTP_AUTHENTICATION_TIMEOUT)
		return -EACCES;
	if (status == HTTP_REQUEST_TIMEOUT ||
	    status == HTTP_TOO_MANY_REQUESTS ||
	    (status / 100 == 5 && status != HTTP_NOT_IMPLEMENTED))
		return -EAGAIN;
	return -EIO;
}

int http_failure(const struct http_request *request,
		 const struct http_reply *reply, struct span words,
		 struct error *err)
{
	SCOPED(buffer_release) struct buffer quote = { 0 };

	TRY(buffer_check(&request->secrets, err));
	if (reply->status / 100 == 3)
		buffer_puts(&quote, ", a redirect, which is not followed");
	if (words.len)
		buffer_puts(&quote, ": ");
	put_quote(&quote, words, buffer_span(&request->secrets));
	return error_set(err, code_of(reply->status), "HTTP %d%s",
			 reply->status, buffer_text(&quote));
}

void http_request_release(struct http_request *request)
{
	buffer_release(&request->url);
	buffer_release(&request->headers);
	buffer_release(&request->secrets);
}

void http_reply_release(struct http_reply *reply)
{
	buffer_release(&reply->headers);
	buffer_release(&reply->body);
}
