#include "model/io/s3/address.h"

#include <stdio.h>

#include "model/base/escape.h"
#include "model/io/aws/account.h"
#include "model/io/aws/region.h"
#include "model/io/http/setting.h"
#include "model/io/http/url.h"

#define AWS_HOST_BYTES (URL_LABEL_MAX_BYTES + sizeof("s3..amazonaws.com.cn"))

/* `host` is room for `out` to point into. */
static int find_endpoint(const char *endpoint, const char *region,
			 char host[AWS_HOST_BYTES], struct url *out,
			 struct error *err)
{
	int rc;

	if (!endpoint) {
		snprintf(host, AWS_HOST_BYTES, "s3.%s.amazonaws.com%s", region,
			 strncmp(region, "cn-", 3) ? "" : ".cn");
		endpoint = host;
	}
	rc = url_parse_endpoint(out, endpoint, err);
	return error_wrap(err, rc, S3_ENDPOINT);
}

static int update_style(enum s3_style *style, const struct properties *settings,
			struct error *err)
{
	bool flag = false;

	if (setting_get(settings, S3_FORCE_VIRTUAL)) {
		TRY(properties_get_flag(settings, S3_FORCE_VIRTUAL, &flag,
					err));
		*style = flag ? S3_STYLE_VIRTUAL : S3_STYLE_USUAL;
	}
	if (!flag && setting_get(settings, S3_PATH_STYLE)) {
		TRY(properties_get_flag(settings, S3_PATH_STYLE, &flag, err));
		*style = flag ? S3_STYLE_PATH : S3_STYLE_VIRTUAL;
	}
	return 0;
}

int s3_address_update(struct s3_address *address,
		      const struct properties *settings, struct error *err)
{
	const char *endpoint = setting_get(settings, S3_ENDPOINT);
	const char *region = setting_get(settings, S3_REGION);
	char host[AWS_HOST_BYTES];
	struct url url;

	if (!region)
		region = setting_get(settings, "client.region");
	if (region)
		address->region = region;
	if (endpoint)
		address->endpoint = endpoint;
	if (!aws_is_region(span_of(address->region)))
		return error_set(err, -EINVAL, "'%s' is no name of a region",
				 address->region);
	TRY(find_endpoint(address->endpoint, address->region, host, &url, err));
	return update_style(&address->style, settings, err);
}

int s3_address_same(const struct s3_address *a, const struct s3_address *b,
		    bool *out, struct error *err)
{
	char a_host[AWS_HOST_BYTES], b_host[AWS_HOST_BYTES];
	struct url x, y;

	TRY(find_endpoint(a->endpoint, b->region, a_host, &x, err));
	TRY(find_endpoint(b->endpoint, b->region, b_host, &y, err));
	*out = url_same_origin(&x, &y);
	return 0;
}

static bool is_virtual(const struct s3_address *address, const struct url *url,
		       struct span bucket)
{
	/* A certificate's wildcard does not reach across a dot. */
	const char *allowed = url->secure ?
				      "abcdefghijklmnopqrstuvwxyz0123456789-" :
				      "abcdefghijklmnopqrstuvwxyz0123456789-.";

	if (address->style == S3_STYLE_PATH || url_is_numeric(url) ||
	    (address->style == S3_STYLE_USUAL && address->endpoint))
		return false;
	for (size_t i = 0; i < bucket.len; i++)
		if (!strchr(allowed, bucket.data[i]))
			return false;
	return bucket.len <= URL_LABEL_MAX_BYTES;
}

int s3_address_put_url(struct buffer *out, const struct s3_address *address,
		       struct span bucket, struct span key, struct error *err)
{
	char host[AWS_HOST_BYTES];
	struct url url;
	bool in_host;

	if (!url_is_name(bucket))
		return error_set(err, -EINVAL, "'%.*s' is no name of a bucket",
				 SPAN_ARG(bucket));
	TRY(find_endpoint(address->endpoint, address->region, host, &url, err));
	in_host = is_virtual(address, &url, bucket);
	buffer_puts(out, url.secure ? "https://" : "http://");
	if (in_host)
		buffer_printf(out, "%.*s.", SPAN_ARG(bucket));
	buffer_put(out, url.host);
	buffer_put(out, url.path);
	if (!in_host)
		buffer_printf(out, "/%.*s", SPAN_ARG(bucket));
	if (in_host || key.data)
		buffer_putc(out, '/');
	escape_url(out, key, "/");
	return buffer_check(out, err);
}
