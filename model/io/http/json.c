#include "model/io/http/json.h"

#include "model/base/jscan.h"

int http_json_object(struct span *out, struct span body, struct error *err)
{
	struct span text = span_trim(body);
	const char *end = text.data + text.len;

	if (!span_starts(text, SPAN("{")) || jscan_value(text.data, end) != end)
		return error_damaged(err, "the reply is not a JSON object");
	*out = text;
	return 0;
}

static void put_words(struct buffer *out, struct span value)
{
	if (!jscan_is_string(value))
		return;
	if (out->len)
		buffer_puts(out, ": ");
	jscan_put_text(out, value);
}

void http_json_put_problem(struct buffer *out, struct span body)
{
	struct error ignored;
	struct span error;

	if (http_json_object(&body, body, &ignored) < 0)
		return;
	error = jscan_get(body, "error");
	put_words(out, error);
	put_words(out, jscan_get(error, "type"));
	put_words(out, jscan_get(error, "message"));
	put_words(out, jscan_get(body, "error_description"));
	put_words(out, jscan_get(body, "message"));
}

int http_json_failure(const struct http_request *request,
		      const struct http_reply *reply, struct error *err)
{
	SCOPED(buffer_release) struct buffer words = { 0 };

	http_json_put_problem(&words, buffer_span(&reply->body));
	TRY(buffer_check(&words, err));
	return http_failure(request, reply, buffer_span(&words), err);
}
