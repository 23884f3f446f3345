#include "model/manifest/avro_records.h"

#include <inttypes.h>

#include "model/base/limits.h"
#include "model/manifest/field_ids.h"

/* Avro's libraries end a block at about 16 kB or more; Go's, at a count. */
#define LEAST_FULL_BLOCK_BYTES 15000
#define GO_FULL_BLOCK_RECORDS 100

/* The bytes, or else the open file if it is too large to keep. */
struct cached_bytes {
	struct memo memo;
	struct buffer bytes;
	struct file *file;
};

struct content_input {
	const struct file_io *io;
	const char *location;
};

/*
 * Manifests repeat a few schemas, which cost more than a small manifest does.
 */
struct parsed_schema {
	struct memo memo;
	const struct datum_schema *root;
	struct arena arena;
};

static int build_content(void *value, const void *input, struct error *err)
{
	const struct content_input *in = input;
	struct cached_bytes *content = value;

	TRY(file_io_open_whole(in->io, in->location, LIMIT_MANIFEST_BYTES,
			       &content->file, err));
	if (content->file->size > in->io->env->content_max_file_bytes) {
		content->memo.bypass = true;
		return 0;
	}
	TRY(file_read_append(content->file, 0, content->file->size,
			     &content->bytes, err));
	file_unref(content->file);
	content->file = NULL;
	content->memo.bytes = content->bytes.capacity;
	return 0;
}

static void clear_content(void *value)
{
	struct cached_bytes *content = value;

	buffer_release(&content->bytes);
	file_unref(content->file);
}

static const struct memo_kind content_kind = { "content",
					       sizeof(struct cached_bytes),
					       build_content, clear_content };

void content_forget(struct content_place place)
{
	if (place.cache)
		memo_forget(place.cache, &content_kind, place.key);
}

static int build_schema(void *value, const void *json, struct error *err)
{
	struct parsed_schema *parsed = value;

	TRY(datum_schema_parse(&parsed->root, *(const struct span *)json,
			       &parsed->arena, err));
	field_ids_supply(parsed->root);
	parsed->memo.bytes = parsed->arena.bytes;
	parsed->memo.is_slight = true;
	return 0;
}

static void clear_schema(void *value)
{
	arena_release(&((struct parsed_schema *)value)->arena);
}

static const struct memo_kind datum_schema_kind = {
	"shape", sizeof(struct parsed_schema), build_schema, clear_schema
};

static int open_container(struct avro_records *r,
			  const struct table_context *context,
			  const char *location, struct error *err)
{
	const struct content_input input = { &context->io, location };
	struct container *c = &r->container;

	r->place.cache = context->io.env->content;
	r->place.key = context->incarnation;
	digest_add_text(&r->place.key, location);
	if (r->place.cache) {
		TRY(memo_get(r->place.cache, &content_kind, r->place.key,
			     &input, &r->content, err));
		c->bytes = buffer_span(&r->content->bytes);
		c->file = r->content->file ? file_ref(r->content->file) : NULL;
	} else {
		TRY(file_io_open_whole(&context->io, location,
				       LIMIT_MANIFEST_BYTES, &c->file, err));
	}
	c->size = c->file ? c->file->size : c->bytes.len;
	return container_open(c, err);
}

int avro_records_open(struct avro_records *r,
		      const struct table_context *context, const char *location,
		      struct error *err)
{
	struct span json;

	TRY(open_container(r, context, location, err));
	json = container_header(&r->container, "avro.schema");
	TRY(memo_get(table_context_cache(context), &datum_schema_kind,
		     digest_of(json), &json, &r->parsed, err));
	r->schema = r->parsed->root;
	return 0;
}

int avro_records_corrupt(const struct avro_records *r, struct error *err)
{
	return error_damaged(err, "record %" PRIu64 " is corrupt or cut short",
			     r->count);
}

/* Blocks before the last show when the writer takes one for full. */
static void note_block(struct avro_records *r,
		       const struct container_block *block)
{
	if (r->count)
		r->has_room = block->count < r->fewest_records &&
			      block->records.len < r->fewest_bytes / 4 * 3;
	else
		r->has_room = block->count != GO_FULL_BLOCK_RECORDS &&
			      block->records.len < LEAST_FULL_BLOCK_BYTES;
	if (!r->count || block->count < r->fewest_records)
		r->fewest_records = block->count;
	if (!r->count || block->records.len < r->fewest_bytes)
		r->fewest_bytes = block->records.len;
}

int avro_records_next(struct avro_records *r, struct error *err)
{
	if (r->in.failed || (!r->left_in_block && cursor_left(&r->in)))
		return avro_records_corrupt(r, err);
	while (!r->left_in_block) {
		struct container_block block;
		int rc = container_next(&r->container, &block, err);

		if (rc <= 0)
			return rc;
		if (block.count)
			note_block(r, &block);
		r->in = cursor_over(block.records);
		r->left_in_block = block.count;
	}
	r->left_in_block--;
	r->count++;
	return 1;
}

void avro_records_release(struct avro_records *r)
{
	/* Or a file that has been mended would go on failing. */
	if (r->content && !r->sound)
		content_forget(r->place);
	container_release(&r->container);
	file_unref(r->container.file);
	memo_drop(r->content);
	memo_drop(r->parsed);
}
