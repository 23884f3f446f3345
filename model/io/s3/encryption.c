#include "model/io/s3/encryption.h"

#include <openssl/evp.h>
#include <strings.h>

#include "model/base/escape.h"
#include "model/io/http/setting.h"

#define HEADER(name) "x-amz-server-side-encryption-customer-" name
#define KEY_BYTES 32

static bool is_custom(const struct properties *settings)
{
	const char *type = settings ? setting_get(settings, S3_SSE_TYPE) : NULL;

	return type && !strcasecmp(type, "custom");
}

static int put_checksum(struct buffer *out, struct span key, struct error *err)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	bool is_base64 = unescape_base64(&bytes, key);
	unsigned char md5[EVP_MAX_MD_SIZE];
	unsigned len;

	TRY(buffer_check(&bytes, err));
	if (!is_base64 || bytes.len != KEY_BYTES)
		return error_set(err, -EACCES,
				 S3_SSE_KEY " must be %d bytes in base64",
				 KEY_BYTES);
	if (!EVP_Digest(bytes.data, bytes.len, md5, &len, EVP_md5(), NULL))
		return error_memory(err);
	escape_base64(out, (struct span){ (const char *)md5, len });
	return buffer_check(out, err);
}

int s3_add_encryption(struct http_request *request,
		      const struct properties *granted,
		      const struct properties *own, struct error *err)
{
	SCOPED(buffer_release) struct buffer checksum = { 0 };
	struct span key = span_of(setting_get(granted, S3_SSE_KEY));

	if (!is_custom(granted) && !is_custom(own))
		return 0;
	if (!key.len && own)
		key = span_of(setting_get(own, S3_SSE_KEY));
	TRY(put_checksum(&checksum, key, err));
	http_add_secret(request, key);
	TRY(http_add_header(request, HEADER("algorithm"), SPAN("AES256"), err));
	TRY(http_add_header(request, HEADER("key"), key, err));
	return http_add_header(request, HEADER("key-md5"),
			       buffer_span(&checksum), err);
}
