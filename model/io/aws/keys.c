#include "model/io/aws/keys.h"

#include "model/io/http/json.h"
#include "model/io/http/setting.h"

int aws_keys_take(struct lease_terms *out, struct aws_keys keys,
		  const char *place, struct error *err)
{
	if (!keys.id && !keys.secret)
		return 0;
	if (!keys.id || !keys.secret)
		return error_set(err, -EACCES, "%s: the %s is missing", place,
				 keys.id ? "secret access key" :
					   "access key id");
	TRY(setting_fill(&out->values, S3_ACCESS_KEY_ID, keys.id, err));
	TRY(setting_fill(&out->values, S3_SECRET_ACCESS_KEY, keys.secret, err));
	TRY(setting_fill(&out->values, S3_SESSION_TOKEN, keys.token, err));
	return 1;
}

int aws_keys_take_reply(struct lease_terms *out, const struct properties *reply,
			struct error *err)
{
	struct aws_keys keys = { setting_get(reply, "AccessKeyId"),
				 setting_get(reply, "SecretAccessKey"),
				 setting_get(reply, "SessionToken") };

	if (!keys.id || !keys.secret)
		return error_set(err, -EACCES,
				 "gave no AccessKeyId and SecretAccessKey");
	if (!keys.token)
		keys.token = setting_get(reply, "Token");
	if (!http_parse_instant(span_of(setting_get(reply, "Expiration")),
				&out->expires_ms))
		out->expires_ms = 0;
	return aws_keys_take(out, keys, "the reply", err);
}

int aws_keys_parse(struct lease_terms *out, struct span json, struct error *err)
{
	SCOPED(properties_release) struct properties reply = { 0 };

	if (http_json_object(&json, json, err) < 0)
		return error_set(err, -EACCES,
				 "printed no JSON with AccessKeyId and "
				 "SecretAccessKey");
	TRY(properties_merge_json(&reply, json, err));
	return aws_keys_take_reply(out, &reply, err);
}
