#include "model/catalog/rest/headers.h"

#define PREFIX "header."

int rest_add_headers(struct http_request *request,
		     const struct properties *settings, struct error *err)
{
	/* Backwards, so that of two spellings of a name the later one wins. */
	for (size_t i = settings->values.count; i--;) {
		struct span name = span_of(properties_name(settings, i));
		struct span value = span_of(settings->values.items[i]);
		struct span credentials = value;

		if (!span_skip(&name, SPAN(PREFIX)) ||
		    http_has_header(request, name.data))
			continue;
		TRY(http_add_header(request, name.data, value, err));
		span_split(&credentials, ' '); /* as in "Bearer TOKEN" */
		http_add_secret(request, value);
		http_add_secret(request, credentials);
	}
	return 0;
}
