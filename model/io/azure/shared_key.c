#include "model/io/azure/shared_key.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#include "model/base/escape.h"
#include "model/io/http/url.h"

/* From Content-Encoding to If-Unmodified-Since, none of which we send. */
#define TEN_EMPTY_HEADERS "\n\n\n\n\n\n\n\n\n\n"

static void put_text_to_sign(struct buffer *out,
			     const struct http_request *request,
			     struct span account, const char *date)
{
	struct span url = buffer_span(&request->url);
	struct span query = span_after(url, url_origin(url).len);
	struct span path = span_split(&query, '?');

	buffer_puts(out, "GET\n" TEN_EMPTY_HEADERS);
	buffer_put(out, http_request_header(request, "Range"));
	buffer_printf(out,
		      "\nx-ms-date:%s\nx-ms-version:" AZURE_VERSION "\n/%.*s",
		      date, SPAN_ARG(account));
	buffer_put(out, path);
	while (query.len) {
		struct span value = span_split(&query, '&');

		buffer_putc(out, '\n');
		buffer_put(out, span_split(&value, '='));
		buffer_putc(out, ':');
		unescape_percent(out, value);
	}
}

static int put_signature(struct buffer *out, struct span key, struct span text,
			 struct error *err)
{
	SCOPED(buffer_release) struct buffer secret = { 0 };
	unsigned char mac[SHA256_DIGEST_LENGTH];

	if (!unescape_base64(&secret, key))
		return error_set(err, -EACCES,
				 "the account's key is not in base64");
	if (secret.failed ||
	    !HMAC(EVP_sha256(), secret.data, (int)secret.len,
		  (const unsigned char *)text.data, text.len, mac, NULL))
		return error_memory(err);
	escape_base64(out, (struct span){ (const char *)mac, sizeof(mac) });
	return buffer_check(out, err);
}

int azure_sign(struct http_request *request, struct span account,
	       struct span key, int64_t time_ms, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	SCOPED(buffer_release) struct buffer value = { 0 };
	time_t seconds = time_ms / 1000;
	struct tm civil;
	char date[64];
	size_t start;

	strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S GMT",
		 gmtime_r(&seconds, &civil));
	put_text_to_sign(&text, request, account, date);
	TRY(buffer_check(&text, err));
	buffer_printf(&value, "SharedKey %.*s:", SPAN_ARG(account));
	start = value.len;
	TRY(put_signature(&value, key, buffer_span(&text), err));
	http_add_secret(request, span_after(buffer_span(&value), start));
	TRY(http_add_header(request, "x-ms-date", span_of(date), err));
	return http_add_header(request, "Authorization", buffer_span(&value),
			       err);
}
