#include "model/io/aws/endpoint.h"

#include <ctype.h>
#include <stdio.h>

#include "model/io/http/setting.h"
#include "model/io/http/url.h"

const char *aws_endpoint_find(const struct profile *profile,
			      const char *service)
{
	char variable[64], name[64];
	const char *endpoint;

	snprintf(variable, sizeof(variable), "AWS_ENDPOINT_URL_%s", service);
	for (char *c = variable; *c; c++)
		*c = (char)toupper((uint8_t)*c);
	snprintf(name, sizeof(name), "%s.endpoint_url", service);
	endpoint = setting_variable(variable);
	if (!endpoint)
		endpoint = profile_get_after(profile, "AWS_ENDPOINT_URL", name);
	return endpoint ? endpoint : profile_get(profile, "endpoint_url");
}

int aws_endpoint_put(struct buffer *out, const char *endpoint,
		     const char *service, const char *region, struct error *err)
{
	struct url url;

	if (endpoint) {
		TRY(url_parse(&url, endpoint, err));
		url_put_origin(out, &url);
		buffer_printf(out, "%.*s/", SPAN_ARG(url.path));
	} else {
		buffer_printf(out, "https://%s.%s.amazonaws.com%s/", service,
			      region, strncmp(region, "cn-", 3) ? "" : ".cn");
	}
	return buffer_check(out, err);
}
