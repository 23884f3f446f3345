/* The address of a service, as a user or a catalog gives it. */
#pragma once

#include "model/base/buffer.h"

#define URL_LABEL_MAX_BYTES 63 /* between the dots of a host's name */

/* The parts are borrowed from the text. */
struct url {
	bool secure;
	struct span user; /* NAME:PASSWORD, percent-encoded; mostly empty */
	struct span host; /* with the port, unless that is the scheme's own */
	struct span path; /* empty, or "/a/b" with no '/' at the end */
};

/* Without a scheme, https is meant. The error does not quote the text. */
MUST_CHECK int url_parse(struct url *out, const char *text, struct error *err);

/*
 * Takes HOST[:PORT] apart, and an IPv6 address out of its brackets. Either part
 * may be empty. False if it is not of that form.
 */
bool url_split_host(struct span text, struct span *host, struct span *port);

/* As url_parse(), for an address that may hold no name or password. */
MUST_CHECK int url_parse_endpoint(struct url *out, const char *text,
				  struct error *err);

/* Whether what one may be told, the other may be told too. */
bool url_same_origin(const struct url *a, const struct url *b);

/*
 * The SCHEME://HOST that a whole URL starts with. Empty unless it is http or
 * https, with no user's name.
 */
struct span url_origin(struct span text);

/* Whether a whole URL has the same origin as `server`. */
bool url_leads_to(struct span text, const struct url *server);

/* Whether the host is a number, so that no name can be put before it. */
bool url_is_numeric(const struct url *url);

/* Appends SCHEME://HOST. */
void url_put_origin(struct buffer *out, const struct url *url);

/* Adds NAME=VALUE to a URL's query, unless the value is empty. */
void url_put_field(struct buffer *url, const char *name, struct span value);

/* Whether the text holds only ASCII letters, digits and `others`. */
bool url_is_made_of(struct span text, const char *others);

/* Whether the text is fit to be part of a host's name, or a step of a path. */
bool url_is_name(struct span text);
