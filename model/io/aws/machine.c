#include "model/io/aws/machine.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

#include "model/base/escape.h"
#include "model/io/http/setting.h"
#include "model/io/http/token.h"
#include "model/io/http/url.h"

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define ECS_HOST "169.254.170.2"
#define ROLES "/latest/meta-data/iam/security-credentials/"

/* A conversation with one of this machine's own services. Starts zeroed. */
struct visit {
	struct http_client *http;
	struct buffer url;
	const char *token_header; /* that carries `token`, if there is one */
	struct buffer token;
	struct http_reply reply;
};

static void visit_release(struct visit *visit)
{
	http_client_free(visit->http);
	buffer_release(&visit->url);
	buffer_release(&visit->token);
	http_reply_release(&visit->reply);
}

static int ask(struct visit *visit, struct token_request *request,
	       const char *path, struct error *err)
{
	struct span token = span_trim(buffer_span(&visit->token));

	TRY(buffer_check(&visit->token, err));
	buffer_put(&request->http.url, buffer_span(&visit->url));
	buffer_puts(&request->http.url, path);
	request->http.direct =
		!span_starts(buffer_span(&visit->url), SPAN("https:"));
	http_add_secret(&request->http, token);
	if (token.len)
		TRY(http_add_header(&request->http, visit->token_header, token,
				    err));
	return token_send(visit->http, request, &visit->reply, err);
}

static int get(struct visit *visit, const char *path, struct error *err)
{
	SCOPED(token_request_release) struct token_request request = { 0 };

	return ask(visit, &request, path, err);
}

/* Loopback, and the addresses of the agents of ECS and EKS. */
static bool is_own_host(struct span host)
{
	static const char *const names[] = { "localhost", "::1", ECS_HOST,
					     "169.254.170.23", "fd00:ec2::23" };
	char text[INET_ADDRSTRLEN + 1];
	uint8_t address[4];

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (span_is(host, names[i]))
			return true;
	snprintf(text, sizeof(text), "%.*s", SPAN_ARG(host));
	return host.len < INET_ADDRSTRLEN &&
	       inet_pton(AF_INET, text, address) == 1 &&
	       address[0] == IN_LOOPBACKNET;
}

int aws_container_put_url(struct buffer *out, const char *relative,
			  const char *full, struct error *err)
{
	struct span origin = url_origin(span_of(full)), host, port;

	if (relative && relative[0] != '/')
		return error_set(err, -EACCES,
				 RELATIVE_URI " must start with '/'");
	if (!relative && !span_starts(origin, SPAN("https://")) &&
	    !(span_skip(&origin, SPAN("http://")) &&
	      url_split_host(origin, &host, &port) && is_own_host(host)))
		return error_set(err, -EACCES,
				 FULL_URI " must start with https://, or name "
					  "a loopback address or the agent of "
					  "ECS or EKS");
	buffer_puts(out, relative ? "http://" ECS_HOST : full);
	buffer_puts(out, relative);
	return buffer_check(out, err);
}

static int ask_container(struct visit *visit, struct lease_terms *out,
			 struct error *err)
{
	const char *file =
		setting_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
	int rc;

	if (file)
		TRY(token_read_file(file, &visit->token, err));
	else
		buffer_puts(
			&visit->token,
			setting_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"));
	rc = get(visit, "", err);
	if (rc == -EACCES)
		return error_set(err, rc,
				 "%s; check the container's role, and "
				 "AWS_CONTAINER_AUTHORIZATION_TOKEN[_FILE]",
				 err->message);
	TRY(rc);
	return aws_keys_parse(out, buffer_span(&visit->reply.body), err);
}

int aws_container_keys(const struct properties *settings,
		       struct lease_terms *out, struct error *err)
{
	SCOPED(visit_release)
	struct visit visit = { .token_header = "Authorization" };
	const char *relative = setting_variable(RELATIVE_URI);
	const char *full = setting_variable(FULL_URI);
	int rc;

	if (!relative && !full)
		return 0;
	TRY(aws_container_put_url(&visit.url, relative, full, err));
	TRY(http_client_new(&visit.http, settings, err));
	rc = ask_container(&visit, out, err);
	return error_wrap(err, rc, "the container's keys at %s",
			  relative ? RELATIVE_URI : FULL_URI);
}

static bool says(const char *value, const char *word)
{
	return value && !strcasecmp(value, word);
}

static int put_service(struct buffer *out, const struct profile *profile,
		       struct error *err)
{
	const char *endpoint =
		profile_get_after(profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT",
				  "ec2_metadata_service_endpoint");
	const char *mode = profile_get_after(
		profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
		"ec2_metadata_service_endpoint_mode");
	struct url url;

	if (!endpoint)
		endpoint = says(mode, "ipv6") ? "http://[fd00:ec2::254]" :
						"http://169.254.169.254";
	TRY(url_parse_endpoint(&url, endpoint, err));
	url_put_origin(out, &url);
	buffer_put(out, url.path);
	return buffer_check(out, err);
}

/* A service of the first version knows no sessions, and needs none. */
static int open_session(struct visit *visit, const struct profile *profile,
			struct error *err)
{
	SCOPED(token_request_release)
	struct token_request request = { .http.put = true };
	int rc, status;

	TRY(http_add_header(&request.http,
			    "x-aws-ec2-metadata-token-ttl-seconds", SPAN("300"),
			    err));
	rc = ask(visit, &request, "/latest/api/token", err);
	status = visit->reply.status;
	if (rc == 0)
		buffer_put(&visit->token, buffer_span(&visit->reply.body));
	if (rc == -EIO && !status)
		return error_set(err, rc,
				 "%s; off EC2 there is none, and a container "
				 "needs a hop limit of 2",
				 err->message);
	if ((status == HTTP_FORBIDDEN || status == HTTP_NOT_FOUND ||
	     status == HTTP_METHOD_NOT_ALLOWED) &&
	    !says(profile_get_after(profile, "AWS_EC2_METADATA_V1_DISABLED",
				    "ec2_metadata_v1_disabled"),
		  "true"))
		return 0;
	return rc;
}

static int ask_instance(struct visit *visit, const struct profile *profile,
			struct lease_terms *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer path = { 0 };
	struct span roles;
	int rc;

	if (says(setting_variable("AWS_EC2_METADATA_DISABLED"), "true"))
		return error_set(err, -EACCES,
				 "AWS_EC2_METADATA_DISABLED forbids asking it");
	TRY(put_service(&visit->url, profile, err));
	TRY(open_session(visit, profile, err));
	rc = get(visit, ROLES, err);
	if (rc == -EIO && visit->reply.status == HTTP_NOT_FOUND)
		return error_set(err, -EACCES,
				 "the instance has no role; attach one to it");
	TRY(rc);
	roles = buffer_span(&visit->reply.body);
	buffer_puts(&path, ROLES);
	escape_url(&path, span_trim(span_split(&roles, '\n')), "+=,@");
	TRY(buffer_check(&path, err));
	TRY(get(visit, buffer_text(&path), err));
	return aws_keys_parse(out, buffer_span(&visit->reply.body), err);
}

int aws_instance_keys(const struct properties *settings,
		      const struct profile *profile, struct lease_terms *out,
		      struct error *err)
{
	SCOPED(visit_release)
	struct visit visit = { .token_header = "x-aws-ec2-metadata-token" };
	int rc;

	TRY(http_client_new(&visit.http, settings, err));
	rc = ask_instance(&visit, profile, out, err);
	return error_wrap(err, rc, "EC2's metadata service");
}
