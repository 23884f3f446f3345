/* The input is the body of a REST catalog's reply, taken as each kind. */
#include "model/catalog/rest/reply.h"
#include "model/io/http/json.h"
#include "model/io/http/message.h"
#include "model/io/remote/vendor.h"
#include "model/io/s3/address.h"
#include "tests/fuzz/fuzz.h"

static int as_config(struct span body, struct error *err)
{
	SCOPED(properties_release) struct properties settings = { 0 };
	struct rest_config config;

	TRY(rest_parse_config(&config, body, err));
	TRY(vendor_merge_settings(&settings, config.defaults, err));
	return vendor_merge_settings(&settings, config.overrides, err);
}

/* As far as the URL that its settings lead to. */
static int as_table(struct span body, struct error *err)
{
	SCOPED(properties_release) struct properties settings = { 0 };
	SCOPED(buffer_release) struct buffer url = { 0 };
	struct s3_address address = { .region = S3_DEFAULT_REGION };
	struct rest_table table;

	TRY(rest_parse_table(&table, body, err));
	rest_keys_expire_ms(&table);
	TRY(vendor_merge_settings(&settings, table.config, err));
	TRY(rest_merge_credential(&settings, table.credentials, "s3://b/k",
				  err));
	TRY(s3_address_update(&address, &settings, err));
	TRY(s3_address_put_url(&url, &address, SPAN("b"), SPAN("k"), err));
	if (strpbrk(buffer_text(&url), "@?# \r\n"))
		abort();
	return 0;
}

static int as_page(struct span body, enum catalog_kind kind, struct error *err)
{
	SCOPED(buffer_release) struct buffer token = { 0 };
	SCOPED(map_release) struct map names = { 0 };
	const struct identifier parent = { (const char *[]){ "a" }, 1 };

	return rest_parse_page(&names, &token, kind, parent, body, err);
}

static int as_error(struct span body, struct error *err)
{
	SCOPED(http_request_release) struct http_request request = { 0 };
	SCOPED(buffer_release) struct buffer words = { 0 };

	http_add_secret(&request, SPAN("secret"));
	http_json_put_problem(&words, body);
	return http_failure(&request, &(struct http_reply){ HTTP_FORBIDDEN },
			    buffer_span(&words), err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct span body = { size ? (const char *)data : "", size };
	struct error err;

	as_config(body, &err);
	as_table(body, &err);
	as_page(body, CATALOG_TABLE, &err);
	as_page(body, CATALOG_NAMESPACE, &err);
	as_error(body, &err);
	return 0;
}
