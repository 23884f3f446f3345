#include "model/io/aws/sigv4.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#include "model/base/escape.h"
#include "model/io/aws/account.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define SHA256_OF_NOTHING \
	"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define DATE_BYTES 8

struct sha256 {
	unsigned char bytes[SHA256_DIGEST_LENGTH];
};

struct signing {
	char time[sizeof("20261222T090000Z")];
	const char *token;	 /* NULL for lasting keys */
	const char *names;	 /* of the signed headers */
	struct buffer scope;	 /* DATE/REGION/SERVICE/aws4_request */
	struct buffer canonical; /* the request, as it is signed */
	struct buffer text;	 /* what is in hand */
};

static void signing_release(struct signing *s)
{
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

static void put_canonical(struct signing *s, const struct http_request *request,
			  const char *service)
{
	struct location url = location_split(buffer_span(&request->url));
	struct span query = url.path, path = span_split(&query, '?');
	struct buffer *out = &s->canonical;

	buffer_puts(out, request->head ? "HEAD\n" : "GET\n");
	/* Every service but S3 signs the encoded path, encoded once more. */
	escape_url(out, path, strcmp(service, "s3") ? "/" : "/%");
	buffer_putc(out, '\n');
	buffer_put(out, query);
	buffer_printf(out,
		      "\nhost:%.*s\nx-amz-content-sha256:" SHA256_OF_NOTHING
		      "\nx-amz-date:%s\n",
		      SPAN_ARG(url.authority), s->time);
	if (s->token)
		buffer_printf(out, "x-amz-security-token:%s\n", s->token);
	buffer_printf(out, "\n%s\n" SHA256_OF_NOTHING, s->names);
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
	struct sha256 key, hash;

	if (s->scope.failed || s->canonical.failed ||
	    !derive_key(s, secret, &key) ||
	    !SHA256(buffer_items(&s->canonical), s->canonical.len, hash.bytes))
		return false;
	s->text.len = 0;
	buffer_printf(&s->text, ALGORITHM "\n%s\n%.*s\n", s->time,
		      SPAN_ARG(buffer_span(&s->scope)));
	escape_hex(&s->text, span_of_hash(&hash));
	return hmac(span_of_hash(&key), buffer_span(&s->text), signature);
}

static int add_headers(struct signing *s, struct http_request *request,
		       const char *id, const struct sha256 *signature,
		       struct error *err)
{
	s->text.len = 0;
	buffer_printf(&s->text,
		      ALGORITHM
		      " Credential=%s/%.*s, SignedHeaders=%s, Signature=",
		      id, SPAN_ARG(buffer_span(&s->scope)), s->names);
	escape_hex(&s->text, span_of_hash(signature));
	TRY(buffer_check(&s->text, err));
	TRY(http_add_header(request, "x-amz-content-sha256",
			    SPAN(SHA256_OF_NOTHING), err));
	TRY(http_add_header(request, "x-amz-date", span_of(s->time), err));
	if (s->token)
		TRY(http_add_header(request, "x-amz-security-token",
				    span_of(s->token), err));
	return http_add_header(request, "Authorization", buffer_span(&s->text),
			       err);
}

int sigv4_sign(struct http_request *request, const struct properties *keys,
	       const struct sigv4_scope *scope, struct error *err)
{
	SCOPED(signing_release) struct signing s = { 0 };
	const char *id = setting_get(keys, S3_ACCESS_KEY_ID);
	const char *secret = setting_get(keys, S3_SECRET_ACCESS_KEY);
	time_t seconds = scope->time_ms / 1000;
	struct sha256 signature;
	struct tm civil;

	if (!id || !secret)
		return error_set(err, -EACCES,
				 "signing needs an access key id and a secret "
				 "access key, and they were not found");
	s.token = setting_get(keys, S3_SESSION_TOKEN);
	s.names = s.token ? "host;x-amz-content-sha256;x-amz-date;"
			    "x-amz-security-token" :
			    "host;x-amz-content-sha256;x-amz-date";
	http_add_secret(request, span_of(id));
	http_add_secret(request, span_of(secret));
	http_add_secret(request, span_of(s.token));
	strftime(s.time, sizeof(s.time), "%Y%m%dT%H%M%SZ",
		 gmtime_r(&seconds, &civil));
	buffer_printf(&s.scope, "%.*s/%s/%s/aws4_request", DATE_BYTES, s.time,
		      scope->region, scope->service);
	put_canonical(&s, request, scope->service);
	if (!compute(&s, secret, &signature))
		return error_memory(err);
	return add_headers(&s, request, id, &signature, err);
}
