#include "model/io/http/token.h"

#include <limits.h>

#include "model/base/cancel.h"
#include "model/base/escape.h"
#include "model/base/jscan.h"
#include "model/io/http/json.h"
#include "model/io/http/setting.h"

#define REPLY_MAX_BYTES MIB

struct call {
	struct http_client *client;
	struct token_request *request;
};

/* Gives where the encoded value starts. */
static size_t put_field(struct buffer *form, const char *name,
			struct span value)
{
	size_t start;

	if (!value.len)
		return form->len;
	buffer_printf(form, "%s%s=", form->len ? "&" : "", name);
	start = form->len;
	escape_url(form, value, "");
	return start;
}

void token_add_field(struct token_request *request, const char *name,
		     struct span value)
{
	put_field(&request->body, name, value);
}

void token_add_secret(struct token_request *request, const char *name,
		      struct span value)
{
	size_t start = put_field(&request->body, name, value);

	http_add_secret(&request->http, value);
	http_add_secret(&request->http,
			span_after(buffer_span(&request->body), start));
}

int token_read_file(const char *path, struct buffer *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer whole = { 0 };
	int rc;

	setting_put_path(&whole, path);
	TRY(buffer_check(&whole, err));
	rc = setting_read_file(buffer_text(&whole), out, err);
	/* What is too long for a name may be the token itself. */
	if (strlen(path) > NAME_MAX && rc <= 0 && rc != -ENOMEM)
		return error_set(err, -EACCES,
				 "a token is named by the path of its file, "
				 "and not by its text");
	TRY(rc);
	if (!span_trim(buffer_span(out)).len)
		return error_set(err, -EACCES, "%s holds no token%s",
				 whole.data,
				 rc ? "" : ": there is no such file");
	return 0;
}

static int try_once(void *context, struct http_reply *reply, struct error *err)
{
	struct call *call = context;
	struct token_request *request = call->request;
	int rc;

	TRY(http_send(call->client, &request->http, reply, err));
	if (http_succeeded(reply))
		return 0;
	rc = request->failure ? request->failure(&request->http, reply, err) :
				http_json_failure(&request->http, reply, err);
	return rc == -EIO && reply->status == HTTP_BAD_REQUEST ? -EACCES : rc;
}

int token_send(struct http_client *client, struct token_request *request,
	       struct http_reply *reply, struct error *err)
{
	struct call call = { client, request };
	struct span url = buffer_span(&request->http.url);

	TRY(buffer_check(&request->body, err));
	TRY(buffer_check(&request->http.url, err));
	if (!span_starts(url, SPAN("https://")) &&
	    !span_starts(url, SPAN("http://")))
		return error_set(err, -EINVAL,
				 "the address for tokens is not of the form "
				 "https://HOST[:PORT]/PATH");
	request->http.body = buffer_span(&request->body);
	request->http.limit = REPLY_MAX_BYTES;
	return http_persist(client, try_once, &call, reply, err);
}

int token_fetch(struct http_client *client, struct token_request *request,
		struct lease_terms *out, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	int64_t asked_ms = clock_wall_ms();

	TRY(token_send(client, request, &reply, err));
	return token_parse(out, buffer_span(&reply.body), asked_ms, err);
}

/* OAuth2 gives a lifetime, Azure's tools seconds, and Google's IAM a date. */
static int64_t expiry_ms(struct span said, int64_t asked_ms)
{
	int64_t life_s = jscan_int64_or(jscan_get(said, "expires_in"), 0);
	int64_t end_s = jscan_int64_or(jscan_get(said, "expires_on"), 0);
	struct span date = jscan_get(said, "expireTime");
	int64_t end_ms;

	if (life_s > 0 && life_s < INT32_MAX)
		return asked_ms + life_s * 1000;
	if (end_s > 0 && end_s < INT64_MAX / 1000)
		return end_s * 1000;
	if (span_skip(&date, SPAN("\"")) &&
	    http_parse_instant(span_split(&date, '"'), &end_ms))
		return end_ms;
	return 0;
}

int token_parse(struct lease_terms *out, struct span text, int64_t asked_ms,
		struct error *err)
{
	struct span said;

	TRY(http_json_object(&said, text, err));
	TRY(setting_fill_json(&out->values, TOKEN_SETTING,
			      jscan_get(said, "access_token"), err));
	TRY(setting_fill_json(&out->values, TOKEN_SETTING,
			      jscan_get(said, "accessToken"), err));
	if (!setting_get(&out->values, TOKEN_SETTING))
		return error_damaged(err, "the reply has no access_token");
	out->expires_ms = expiry_ms(said, asked_ms);
	return 0;
}

void token_request_release(struct token_request *request)
{
	http_request_release(&request->http);
	buffer_release(&request->body);
}
