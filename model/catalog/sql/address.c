#include "model/catalog/sql/address.h"

#include "model/base/escape.h"
#include "model/io/http/url.h"

static int malformed(struct error *err)
{
	return error_set(err, -EINVAL,
			 "the uri is not of the form "
			 "SCHEME://USER:PASSWORD@HOST:PORT/DATABASE; in a "
			 "password, write '?' as %%3F and '@' as %%40");
}

static int set_decoded(struct properties *out, struct span name,
		       struct span encoded, struct error *err)
{
	SCOPED(buffer_release) struct buffer value = { 0 };

	if (!encoded.len)
		return 0;
	unescape_percent(&value, encoded);
	TRY(buffer_check(&value, err));
	if (memchr(value.data, '\0', value.len))
		return malformed(err);
	return properties_set(out, name, buffer_span(&value), err);
}

static int take_hosts(struct properties *out, struct span list,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer hosts = { 0 };
	SCOPED(buffer_release) struct buffer ports = { 0 };

	while (list.len) {
		struct span host, port;

		if (!url_split_host(span_split(&list, ','), &host, &port))
			return malformed(err);
		buffer_put(&hosts, host);
		buffer_put(&ports, port);
		buffer_puts(&hosts, list.len ? "," : "");
		buffer_puts(&ports, list.len ? "," : "");
	}
	TRY(buffer_check(&hosts, err));
	TRY(buffer_check(&ports, err));
	TRY(set_decoded(out, SPAN("host"), buffer_span(&hosts), err));
	return set_decoded(out, SPAN("port"), buffer_span(&ports), err);
}

/* An '@' outside a value is the end of a password that holds a '?'. */
static int take_query(struct properties *out, struct span query,
		      struct error *err)
{
	while (query.len) {
		struct span value = span_split(&query, '&');
		struct span name = span_split(&value, '=');

		if (!url_is_made_of(name, "-._"))
			return malformed(err);
		TRY(set_decoded(out, name, value, err));
	}
	return 0;
}

int sql_address_parse(struct properties *out, const char *uri,
		      struct error *err)
{
	const char *start = strstr(uri, "://"), *at;
	struct span query, rest;

	if (!start)
		return malformed(err);
	query = span_of(start + strlen("://"));
	rest = span_split(&query, '?');
	at = memrchr(rest.data, '@', rest.len);
	if (at) {
		struct span password = span_between(rest.data, at);

		rest = span_after(rest, password.len + 1);
		TRY(set_decoded(out, SPAN("user"), span_split(&password, ':'),
				err));
		TRY(set_decoded(out, SPAN("password"), password, err));
	}
	TRY(take_hosts(out, span_split(&rest, '/'), err));
	/* Some drivers take settings after a ';', which a server would repeat.
	 */
	if (memchr(rest.data, ';', rest.len))
		return malformed(err);
	TRY(set_decoded(out, SPAN("dbname"), rest, err));
	return take_query(out, query, err);
}
