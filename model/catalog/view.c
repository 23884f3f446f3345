#include "model/catalog/view.h"

#include <inttypes.h>

#include "model/base/jscan.h"

#define NEWEST_FORMAT_VERSION 1

static int find_version(struct span *out, struct span versions,
			struct span current_id, struct error *err)
{
	int64_t wanted, id;

	if (!jscan_int64(current_id, &wanted))
		return error_damaged(err, "not a view's metadata: "
					  "current-version-id is missing");
	for (struct span rest = jscan_elements(versions);
	     jscan_next_element(&rest, out);)
		if (jscan_int64(jscan_get(*out, "version-id"), &id) &&
		    id == wanted)
			return 0;
	return error_damaged(err,
			     "the current version, %" PRId64
			     ", is not among the view's versions",
			     wanted);
}

int view_parse(struct view *out, struct span text, struct error *err)
{
	struct span format, current_id, versions, version;
	const struct jscan_field fields[] = {
		{ SPAN("format-version"), &format },
		{ SPAN("current-version-id"), &current_id },
		{ SPAN("versions"), &versions },
	};

	text = span_trim(text);
	if (jscan_object(text.data, text.data + text.len, fields,
			 COUNT_OF(fields)) != text.data + text.len)
		return error_damaged(err, "the view is not a JSON object");
	if (jscan_int64_or(format, 0) > NEWEST_FORMAT_VERSION)
		return error_set(err, -ENOTSUP,
				 "views of format version %.*s are not "
				 "supported, only of version %d",
				 SPAN_ARG(format), NEWEST_FORMAT_VERSION);
	TRY(find_version(&version, versions, current_id, err));
	*out = (struct view){
		.json = text,
		.default_catalog = jscan_get(version, "default-catalog"),
		.default_namespace = jscan_get(version, "default-namespace"),
		.representations = jscan_get(version, "representations"),
	};
	return 0;
}
