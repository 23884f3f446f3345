#include "model/catalog/pages.h"

#include "model/base/map.h"

#define PAGES_MAX 100000

int pages_follow(int (*get_page)(void *context, struct buffer *token,
				 struct error *err),
		 void *context, struct error *err)
{
	SCOPED(buffer_release) struct buffer token = { 0 };
	SCOPED(map_release) struct map seen = { 0 };

	TRY(get_page(context, &token, err));
	while (token.len) {
		size_t index;
		int rc = map_add(&seen, buffer_span(&token), &index, err);

		if (rc == 0 || seen.keys.count > PAGES_MAX)
			return error_damaged(err, "the pages never end");
		if (rc > 0)
			rc = get_page(context, &token, err);
		TRY(rc == -ENOENT ? -EIO : rc);
	}
	return 0;
}
