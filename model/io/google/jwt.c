#include "model/io/google/jwt.h"

#include <openssl/pem.h>

#include "model/base/escape.h"
#include "model/base/jwrite.h"
#include "model/io/http/setting.h"

#define LIFE_S 3600
#define SIGNATURE_MAX_BYTES 2048

DEFINE_RELEASE(bio_release, BIO, BIO_free)
DEFINE_RELEASE(key_release, EVP_PKEY, EVP_PKEY_free)
DEFINE_RELEASE(signing_release, EVP_MD_CTX, EVP_MD_CTX_free)

/* Base64 with the alphabet for URLs, and no padding. */
static void put_part(struct buffer *out, struct span bytes)
{
	size_t start = out->len;

	escape_base64(out, bytes);
	while (out->len > start && out->data[out->len - 1] == '=')
		out->len--;
	for (size_t i = start; i < out->len; i++)
		if (out->data[i] == '+' || out->data[i] == '/')
			out->data[i] = out->data[i] == '+' ? '-' : '_';
}

static void put_claims(struct buffer *out, const struct properties *account,
		       const char *scopes, int64_t time_s)
{
	struct jwrite w = { .out = out, .compact = true };

	jwrite_open(&w, NULL, '{');
	jwrite_text(&w, "iss", span_of(setting_get(account, "client_email")));
	jwrite_text(&w, "aud", span_of(setting_get(account, "token_uri")));
	jwrite_text(&w, "scope", span_of(scopes));
	jwrite_number(&w, "iat", time_s);
	jwrite_number(&w, "exp", time_s + LIFE_S);
	jwrite_close(&w, '}');
}

static int put_signature(struct buffer *out, const char *pem, struct error *err)
{
	SCOPED(bio_release) BIO *text = BIO_new_mem_buf(pem ? pem : "", -1);
	SCOPED(signing_release) EVP_MD_CTX *signing = EVP_MD_CTX_new();
	SCOPED(key_release) EVP_PKEY *key = NULL;
	unsigned char signature[SIGNATURE_MAX_BYTES];
	size_t len = sizeof(signature);
	char no_password[] = ""; /* or OpenSSL would ask on the terminal */

	if (!text || !signing || out->failed)
		return error_memory(err);
	key = PEM_read_bio_PrivateKey(text, NULL, NULL, no_password);
	if (!key || !EVP_PKEY_is_a(key, "RSA") ||
	    EVP_DigestSignInit(signing, NULL, EVP_sha256(), NULL, key) != 1 ||
	    EVP_DigestSign(signing, signature, &len,
			   (const unsigned char *)out->data, out->len) != 1)
		return error_set(err, -EACCES,
				 "its private_key is no RSA key in PEM");
	buffer_putc(out, '.');
	put_part(out, (struct span){ (const char *)signature, len });
	return buffer_check(out, err);
}

int google_put_jwt(struct buffer *out, const struct properties *account,
		   const char *scopes, int64_t time_ms, struct error *err)
{
	SCOPED(buffer_release) struct buffer claims = { 0 };

	put_claims(&claims, account, scopes, time_ms / 1000);
	TRY(buffer_check(&claims, err));
	put_part(out, SPAN("{\"alg\":\"RS256\",\"typ\":\"JWT\"}"));
	buffer_putc(out, '.');
	put_part(out, span_trim(buffer_span(&claims)));
	return put_signature(out, setting_get(account, "private_key"), err);
}
