#include "model/format/parquet/encode/footer.h"

#include "model/base/escape.h"
#include "model/format/parquet/encode/plain.h"
#include "model/format/parquet/footer.h"
#include "model/format/parquet/ids.h"

/* What the specification asks all writers to record, whatever they use. */
#define FORMAT_VERSION 1

/* Readers parse a bound as they would a value, and fail if it is none. */
static bool suits(const struct leaf_type *stored, struct value bound)
{
	struct span rest = bound.bytes;
	size_t len;

	if (type_held_as(stored->type) != HELD_BYTES)
		return true;
	if (rest.len > BOUND_MAX_BYTES || stored->type.kind == TYPE_GEOMETRY)
		return false;
	if (stored->type.kind != TYPE_STRING)
		return !stored->width || rest.len == stored->width;
	while (rest.len && (len = utf8_length(rest)))
		rest = span_after(rest, len);
	return !rest.len;
}

int loose_chunk_describe(struct loose_chunk *chunk,
			 const struct leaf_type *stored,
			 struct chunk_summary summary, struct error *err)
{
	SCOPED(buffer_release) struct buffer lower = { 0 };
	SCOPED(buffer_release) struct buffer upper = { 0 };
	struct thrift_writer w = { &chunk->statistics };
	struct bounds bounds = summary.bounds;

	if (summary.null_count >= 0)
		thrift_put_i64(&w, NULL_COUNT, (uint64_t)summary.null_count);
	if (bounds.has_lower && bounds.has_upper &&
	    suits(stored, bounds.lower) && suits(stored, bounds.upper)) {
		/* A bound of zero has to take in both zeros. */
		if (type_held_as(stored->type) == HELD_REAL) {
			bounds.lower.real = -(0.0 - bounds.lower.real);
			bounds.upper.real += 0.0;
		}
		plain_put_bound(&lower, stored, bounds.lower);
		plain_put_bound(&upper, stored, bounds.upper);
		thrift_put_string(&w, MAX_VALUE, buffer_span(&upper));
		thrift_put_string(&w, MIN_VALUE, buffer_span(&lower));
		thrift_put_bool(&w, IS_MAX_EXACT, summary.are_exact);
		thrift_put_bool(&w, IS_MIN_EXACT, summary.are_exact);
	}
	thrift_end(&w);
	chunk->statistics.failed |= lower.failed || upper.failed;
	buffer_trim(&chunk->statistics);
	return buffer_check(&chunk->statistics, err);
}

void loose_chunk_release(struct loose_chunk *chunk)
{
	vector_release(&chunk->pages);
	buffer_release(&chunk->statistics);
}

void footer_put_front(struct buffer *out, const struct target_schema *schema,
		      uint64_t row_count, uint64_t group_count)
{
	struct thrift_writer w = { out };

	thrift_put_i32(&w, FILE_VERSION, FORMAT_VERSION);
	target_schema_put(schema, &w, FILE_SCHEMA);
	thrift_put_i64(&w, FILE_ROWS, row_count);
	thrift_put_list(&w, FILE_GROUPS, WIRE_STRUCT, group_count);
}

static uint64_t chunk_bytes(const struct loose_chunk *chunk)
{
	uint64_t total = 0;

	for (size_t i = 0; i < chunk->pages.count; i++)
		total += chunk->pages.items[i].len;
	return total;
}

static void put_encodings(struct thrift_writer *meta, uint32_t encodings)
{
	thrift_put_list(meta, META_ENCODINGS, WIRE_I32,
			(uint64_t)__builtin_popcount(encodings));
	for (; encodings; encodings &= encodings - 1)
		thrift_add_number(meta->out, __builtin_ctz(encodings));
}

static void put_chunk(struct buffer *out, const struct target *leaf,
		      const struct loose_chunk *chunk, uint64_t offset,
		      uint64_t bloom_offset)
{
	struct thrift_writer w = { out }, meta;

	thrift_put_i64(&w, CHUNK_OFFSET, 0); /* required, and deprecated */
	meta = thrift_put_struct(&w, CHUNK_META);
	thrift_put_i32(&meta, META_PHYSICAL, leaf->origin.stored.physical);
	put_encodings(&meta, chunk->encodings);
	target_put_path(leaf, &meta, META_PATH);
	thrift_put_i32(&meta, META_CODEC, chunk->codec);
	thrift_put_i64(&meta, META_ENTRIES, chunk->entry_count);
	thrift_put_i64(&meta, META_UNPACKED_SIZE, chunk->unpacked_bytes);
	thrift_put_i64(&meta, META_SIZE, chunk_bytes(chunk));
	thrift_put_i64(&meta, META_DATA_OFFSET,
		       offset + chunk->dictionary_bytes);
	if (chunk->dictionary_bytes)
		thrift_put_i64(&meta, META_DICTIONARY_OFFSET, offset);
	buffer_put(thrift_put_struct(&meta, META_STATISTICS).out,
		   buffer_span(&chunk->statistics));
	if (chunk->bloom_filter.len) {
		thrift_put_i64(&meta, META_BLOOM_OFFSET, bloom_offset);
		thrift_put_i32(&meta, META_BLOOM_LENGTH,
			       (int64_t)chunk->bloom_filter.len);
	}
	thrift_end(&meta);
	thrift_end(&w);
}

void footer_put_group(struct buffer *out, const struct target_schema *schema,
		      const struct loose_group *group, uint64_t offset)
{
	uint64_t bytes = 0, unpacked_bytes = 0, at = offset, bloom_offset;
	struct thrift_writer w = { out };

	for (size_t i = 0; i < schema->leaf_count; i++) {
		bytes += chunk_bytes(&group->chunks[i]);
		unpacked_bytes += group->chunks[i].unpacked_bytes;
	}
	bloom_offset = offset + bytes;
	thrift_put_list(&w, GROUP_CHUNKS, WIRE_STRUCT, schema->leaf_count);
	for (size_t i = 0; i < schema->leaf_count; i++) {
		const struct loose_chunk *chunk = &group->chunks[i];

		put_chunk(out, schema->leaves[i], chunk, at, bloom_offset);
		at += chunk_bytes(chunk);
		bloom_offset += chunk->bloom_filter.len;
	}
	thrift_put_i64(&w, GROUP_UNPACKED_SIZE, unpacked_bytes);
	thrift_put_i64(&w, GROUP_ROWS, group->row_count);
	thrift_put_i64(&w, GROUP_OFFSET, offset);
	thrift_put_i64(&w, GROUP_SIZE, bytes);
	thrift_end(&w);
}

void footer_put_back(struct buffer *out, const struct target_schema *schema,
		     uint64_t footer_bytes)
{
	struct thrift_writer w = { out, FILE_GROUPS };
	size_t start = out->len;
	uint32_t len;

	thrift_put_string(&w, FILE_CREATED_BY,
			  SPAN("icebergfs version " ICEBERGFS_VERSION));
	thrift_put_list(&w, FILE_ORDERS, WIRE_STRUCT, schema->leaf_count);
	for (size_t i = 0; i < schema->leaf_count; i++) {
		struct thrift_writer order = { out };

		thrift_put_empty(&order, ORDER_BY_TYPE);
		thrift_end(&order);
	}
	thrift_end(&w);
	len = (uint32_t)(footer_bytes + out->len - start);
	buffer_append(out, &len, sizeof(len));
	buffer_put(out, PARQUET_MAGIC);
}
