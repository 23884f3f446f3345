#include "model/scan/key_filter.h"

/* Few keys may be tried against billions of rows, so they get more room. */
#define LEAST_WORDS 4096
#define KEYS_PER_WORD 2

static int add_records(void *context, const struct spool_record *records,
		       size_t count, struct error *err)
{
	struct key_filter *filter = context;

	(void)err;
	for (size_t i = 0; i < count; i++)
		filter->words[records[i].digest.low &
			      (filter->word_count - 1)] |=
			key_filter_bits(records[i].digest);
	return 0;
}

int key_filter_build(struct key_filter *filter, const struct spool *spool,
		     size_t max_bytes, struct error *err)
{
	uint64_t wanted = MIN(spool_count(spool) / KEYS_PER_WORD,
			      max_bytes / 2 / sizeof(*filter->words));

	key_filter_release(filter);
	for (filter->word_count = LEAST_WORDS; filter->word_count < wanted;)
		filter->word_count *= 2;
	filter->words = calloc(filter->word_count, sizeof(*filter->words));
	if (!filter->words)
		return error_memory(err);
	for (size_t i = 0; i < SPOOL_BUCKETS; i++)
		TRY(spool_read(spool, i, add_records, filter, err));
	return 0;
}

void key_filter_release(struct key_filter *filter)
{
	free(filter->words);
	*filter = (struct key_filter){ 0 };
}
