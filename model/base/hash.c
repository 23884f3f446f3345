#include "model/base/hash.h"

#include <xxhash.h>

uint64_t hash_span(struct span s)
{
	return XXH3_64bits(s.data, s.len);
}

struct digest digest_of(struct span s)
{
	XXH128_hash_t hash = XXH3_128bits(s.data, s.len);

	return (struct digest){ hash.low64, hash.high64 };
}

void digest_add(struct digest *d, struct digest part)
{
	const struct digest pair[] = { *d, part };

	*d = digest_of((struct span){ (const char *)pair, sizeof(pair) });
}

void digest_add_span(struct digest *d, struct span part)
{
	digest_add(d, digest_of(part));
}

void digest_add_text(struct digest *d, const char *part)
{
	digest_add_span(d, span_of(part));
}

void digest_add_number(struct digest *d, int128_t part)
{
	digest_add(d,
		   (struct digest){ (uint64_t)part, (uint64_t)(part >> 64) });
}
