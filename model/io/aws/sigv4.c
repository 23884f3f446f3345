#include "model/io/aws/sigv4.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <strings.h>
#include <time.h>

#include "model/base/escape.h"
#include "model/base/vector.h"
#include "model/io/aws/keys.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define SIGNED_PREFIX "x-amz-"
#define DATE_BYTES 8

struct sha256 {
	unsigned char bytes[SHA256_DIGEST_LENGTH];
};

struct header {
	struct span name, value;
};

struct signing {
	char time[sizeof("20261222T090000Z")];
	VECTOR(struct header)
	headers;		 /* the signed ones, lent by the request */
	struct buffer names;	 /* of those, joined by ';' */
	struct buffer payload;	 /* the body's hash, in hex */
	struct buffer scope;	 /* DATE/REGION/SERVICE/aws4_request */
	struct buffer canonical; /* the request, as it is signed */
	struct buffer text;	 /* what is in hand */
};

static void signing_release(struct signing *s)
{
	vector_release(&s->headers);
	buffer_release(&s->names);
	buffer_release(&s->payload);
	buffer_release(&s->scope);
	buffer_release(&s->canonical);
	buffer_release(&s->text);
}

static struct span span_of_hash(const struct sha256 *hash)
{
	return (struct span){ (const char *)hash->bytes, sizeof(hash->bytes) };
}

/* `key` may be the bytes of `out`. */
static bool hmac(struct span key, struct span text, struct sha256 *out)
{
	struct sha256 result;

	if (!HMAC(EVP_sha256(), key.data, (int)key.len,
		  (const unsigned char *)text.data, text.len, result.bytes,
		  NULL))
		return false;
	*out = result;
	return true;
}

static bool put_hash(struct buffer *out, struct span bytes)
{
	struct sha256 hash;

	if (!SHA256((const unsigned char *)bytes.data, bytes.len, hash.bytes))
		return false;
	escape_hex(out, span_of_hash(&hash));
	return !out->failed;
}

static int add_own_headers(struct signing *s, struct http_request *request,
			   const char *token, struct error *err)
{
	if (!put_hash(&s->payload, request->body))
		return error_memory(err);
	TRY(http_add_header(request, "x-amz-content-sha256",
			    buffer_span(&s->payload), err));
	TRY(http_add_header(request, "x-amz-date", span_of(s->time), err));
	return token ? http_add_header(request, "x-amz-security-token",
				       span_of(token), err) :
		       0;
}

static int compare_names(const void *left, const void *right)
{
	const struct header *a = left, *b = right;
	int order = strncasecmp(a->name.data, b->name.data,
				MIN(a->name.len, b->name.len));

	return order ? order : COMPARE(a->name.len, b->name.len);
}

static int pick_headers(struct signing *s, const struct http_request *request,
			struct error *err)
{
	struct span host = location_split(buffer_span(&request->url)).authority;
	struct span lines = buffer_span(&request->headers);

	TRY(vector_add(&s->headers, err,
		       (struct header){ SPAN("host"), host }));
	while (lines.len) {
		struct span value = span_split(&lines, '\0');
		struct span name = span_split(&value, ':');

		if (!strncasecmp(name.data, SIGNED_PREFIX,
				 strlen(SIGNED_PREFIX)))
			TRY(vector_add(
				&s->headers, err,
				(struct header){ name, span_trim(value) }));
	}
	vector_sort(&s->headers, compare_names);
	return 0;
}

static void put_lower(struct buffer *out, struct span name)
{
	for (size_t i = 0; i < name.len; i++)
		buffer_putc(out, (char)tolower((uint8_t)name.data[i]));
}

static void put_headers(struct signing *s)
{
	for (size_t i = 0; i < s->headers.count; i++) {
		const struct header *header = &s->headers.items[i];

		buffer_puts(&s->names, i ? ";" : "");
		put_lower(&s->names, header->name);
		put_lower(&s->canonical, header->name);
		buffer_putc(&s->canonical, ':');
		buffer_put(&s->canonical, header->value);
		buffer_putc(&s->canonical, '\n');
	}
}

static void put_canonical(struct signing *s, const struct http_request *request,
			  const char *service)
{
	struct span query = location_split(buffer_span(&request->url)).path;
	struct span path = span_split(&query, '?');
	struct buffer *out = &s->canonical;

	buffer_printf(out, "%s\n", http_method(request));
	/* Every service but S3 signs the encoded path, encoded once more. */
	escape_url(out, path, strcmp(service, "s3") ? "/" : "/%");
	buffer_putc(out, '\n');
	buffer_put(out, query);
	buffer_putc(out, '\n');
	put_headers(s);
	buffer_printf(out, "\n%s\n", buffer_text(&s->names));
	buffer_put(out, buffer_span(&s->payload));
}

static bool derive_key(struct signing *s, const char *secret,
		       struct sha256 *key)
{
	struct span steps = buffer_span(&s->scope);
	bool sound;

	buffer_printf(&s->text, "AWS4%s", secret);
	sound = hmac(buffer_span(&s->text), span_split(&steps, '/'), key);
	while (sound && steps.len)
		sound = hmac(span_of_hash(key), span_split(&steps, '/'), key);
	return sound;
}

static bool compute(struct signing *s, const char *secret,
		    struct sha256 *signature)
{
	struct sha256 key;

	if (s->scope.failed || s->names.failed || s->canonical.failed ||
	    !derive_key(s, secret, &key))
		return false;
	s->text.len = 0;
	buffer_printf(&s->text, ALGORITHM "\n%s\n%.*s\n", s->time,
		      SPAN_ARG(buffer_span(&s->scope)));
	return put_hash(&s->text, buffer_span(&s->canonical)) &&
	       hmac(span_of_hash(&key), buffer_span(&s->text), signature);
}

static int add_authorization(struct signing *s, struct http_request *request,
			     const char *id, const struct sha256 *signature,
			     struct error *err)
{
	s->text.len = 0;
	buffer_printf(
		&s->text,
		ALGORITHM " Credential=%s/%.*s, SignedHeaders=%s, Signature=",
		id, SPAN_ARG(buffer_span(&s->scope)), buffer_text(&s->names));
	escape_hex(&s->text, span_of_hash(signature));
	TRY(buffer_check(&s->text, err));
	return http_add_header(request, "Authorization", buffer_span(&s->text),
			       err);
}

int sigv4_sign(struct http_request *request, const struct properties *keys,
	       const struct sigv4_scope *scope, struct error *err)
{
	SCOPED(signing_release) struct signing s = { 0 };
	const char *id = setting_get(keys, S3_ACCESS_KEY_ID);
	const char *secret = setting_get(keys, S3_SECRET_ACCESS_KEY);
	const char *token = setting_get(keys, S3_SESSION_TOKEN);
	time_t seconds = scope->time_ms / 1000;
	struct sha256 signature;
	struct tm civil;

	if (!id || !secret)
		return error_set(err, -EACCES,
				 "signing needs an access key id and a secret "
				 "access key, and they were not found");
	http_add_secret(request, span_of(id));
	http_add_secret(request, span_of(secret));
	http_add_secret(request, span_of(token));
	strftime(s.time, sizeof(s.time), "%Y%m%dT%H%M%SZ",
		 gmtime_r(&seconds, &civil));
	buffer_printf(&s.scope, "%.*s/%s/%s/aws4_request", DATE_BYTES, s.time,
		      scope->region, scope->service);
	TRY(add_own_headers(&s, request, token, err));
	TRY(pick_headers(&s, request, err));
	put_canonical(&s, request, scope->service);
	if (!compute(&s, secret, &signature))
		return error_memory(err);
	return add_authorization(&s, request, id, &signature, err);
}
