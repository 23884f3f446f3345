#include "model/io/schemes.h"

#include <strings.h>

#include "model/io/azure/blob.h"
#include "model/io/google/gcs.h"
#include "model/io/s3/s3.h"

const struct store_kind *const store_kinds[] = { &s3_store, &gcs_store,
						 &azure_store };

const struct store_kind *scheme_store(struct span scheme)
{
	for (size_t i = 0; i < STORE_KIND_COUNT; i++)
		for (const char *const *s = store_kinds[i]->schemes; *s; s++)
			if (scheme.len == strlen(*s) &&
			    !strncasecmp(scheme.data, *s, scheme.len))
				return store_kinds[i];
	return NULL;
}

bool scheme_is_hadoops(struct span scheme)
{
	return span_ends(scheme, SPAN("hdfs")) || span_is(scheme, "viewfs");
}

void schemes_put_all(struct buffer *out)
{
	for (size_t i = 0; i < STORE_KIND_COUNT; i++)
		buffer_printf(out, " %s:", store_kinds[i]->schemes[0]);
}

enum setting_secrecy schemes_secrecy(const char *setting)
{
	for (size_t i = 0; i < STORE_KIND_COUNT; i++) {
		const struct store_kind *kind = store_kinds[i];

		if (!strcmp(setting, kind->endpoint_setting))
			return SETTING_ADDRESS;
		for (const char *const *s = kind->plain_settings; *s; s++)
			if (!strcmp(setting, *s))
				return SETTING_PLAIN;
	}
	return SETTING_SECRET;
}
