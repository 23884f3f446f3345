#include "model/format/orc/index.h"

#include "model/format/orc/bloom.h"
#include "model/format/orc/decoder.h"
#include "model/format/orc/proto.h"
#include "model/format/orc/row_index.h"
#include "model/format/orc/statistics.h"

/* Metadata lists stripes, and StripeStatistics lists columns. */
#define LIST_TAG 1

struct orc_index {
	struct part_index index;
	struct orc_stripe stripe; /* read when it is first needed */
	bool has_stripe;
};

static const struct orc_reader *orc_of(const struct part_index *index)
{
	return (const struct orc_reader *)index->reader;
}

static size_t number_of(const struct projection *column)
{
	return ((const struct orc_origin *)column->source->origin)->column;
}

static int prepare(struct reader *reader, struct error *err)
{
	struct orc_reader *orc = (struct orc_reader *)reader;
	struct proto_field stripe;
	struct cursor in;

	TRY(orc_read_footer(orc->file, orc->statistics_range, orc->compression,
			    &orc->statistics, err));
	if (proto_count(buffer_span(&orc->statistics), LIST_TAG) !=
	    reader->part_count)
		return 0;
	in = cursor_over(buffer_span(&orc->statistics));
	for (size_t i = 0; proto_find(&in, LIST_TAG, &stripe); i++)
		orc->stripes[i].statistics = stripe.bytes;
	return 0;
}

static void release(struct part_index *index)
{
	orc_stripe_release(&((struct orc_index *)index)->stripe);
}

static int find_layout(struct part_index *index,
		       const struct projection *column,
		       const struct orc_layout **out, struct error *err)
{
	struct orc_index *own = (struct orc_index *)index;

	if (!own->has_stripe) {
		release(index); /* of an attempt that failed */
		own->stripe = (struct orc_stripe){ 0 };
		TRY(orc_stripe_read(&own->stripe, orc_of(index), index->part,
				    err));
		own->has_stripe = true;
	}
	*out = &own->stripe.columns[number_of(column)];
	return 0;
}

static struct orc_statistics_key key_of(struct part_index *index,
					const struct projection *column)
{
	struct span zone = ((struct orc_index *)index)->stripe.zone_name;

	return (struct orc_statistics_key){
		.writer = &orc_of(index)->writer,
		.column = column,
		.in_utc = span_is(zone, "UTC") || span_is(zone, "GMT"),
		.arena = &index->arena,
	};
}

static int read_bounds(struct part_index *index,
		       const struct projection *column, struct bounds *out,
		       struct error *err)
{
	const struct orc_reader *orc = orc_of(index);
	struct span columns = orc->stripes[index->part].statistics;
	struct orc_statistics_key key = key_of(index, column);
	struct cursor in = cursor_over(columns);
	struct proto_field found = { 0 };

	if (proto_count(columns, LIST_TAG) != orc->column_count)
		return 0;
	for (size_t i = 0; i <= number_of(column); i++)
		proto_find(&in, LIST_TAG, &found);
	return orc_statistics_bounds(&key, found.bytes,
				     index->rows.end - index->rows.begin, out,
				     err);
}

static int read_pages(struct part_index *index, const struct projection *column,
		      struct page_list *out, struct error *err)
{
	SCOPED(orc_entries_release) struct orc_entries entries = { 0 };
	const struct orc_reader *orc = orc_of(index);
	const struct orc_layout *layout;
	struct orc_statistics_key key;

	TRY(find_layout(index, column, &layout, err));
	TRY(orc_entries_read(&entries, orc, orc->file, layout->row_index,
			     index->rows, err));
	key = key_of(index, column);
	for (size_t i = 0; i < entries.groups.count; i++) {
		struct page_bounds page = { orc_group_rows(orc, index->rows,
							   i) };
		struct cursor in = cursor_over(entries.groups.items[i]);
		struct proto_field found;

		if (proto_find(&in, ORC_ENTRY_STATISTICS, &found))
			TRY(orc_statistics_bounds(&key, found.bytes,
						  page.rows.end -
							  page.rows.begin,
						  &page.bounds, err));
		TRY(vector_add(out, err, page));
	}
	return 0;
}

static int read_dictionary(struct part_index *index,
			   const struct projection *column,
			   struct dictionary **out, struct error *err)
{
	const struct orc_reader *orc = orc_of(index);
	const struct orc_origin *origin = column->source->origin;
	SCOPED(orc_source_release)
	struct orc_source source = { .compression = orc->compression };
	SCOPED(orc_decoder_release)
	struct orc_decoder decoder = { .source = column->source,
				       .wanted = column->field->type,
				       .kind = origin->kind };
	struct file_range ranges[2];

	if (type_held_as(decoder.wanted) != HELD_BYTES)
		return 0;
	TRY(find_layout(index, column, &decoder.layout, err));
	if (!decoder.layout->has_dictionary)
		return 0;
	ranges[0] = decoder.layout->streams[ORC_LENGTH];
	ranges[1] = decoder.layout->streams[ORC_DICTIONARY_DATA];
	TRY(file_expect(orc->file, ranges, COUNT_OF(ranges), &source.file,
			err));
	orc_decoder_open_streams(&decoder, &source);
	TRY(orc_load_dictionary(&decoder, 0, err));
	*out = decoder.dictionary ? dictionary_ref(decoder.dictionary) : NULL;
	return 0;
}

static int find_values(struct part_index *index,
		       const struct projection *column,
		       const struct value *values, size_t count,
		       struct row_ranges *out, struct error *err)
{
	SCOPED(orc_entries_release) struct orc_entries filters = { 0 };
	SCOPED(vector_release) VECTOR(uint64_t) hashes = { 0 };
	const struct orc_reader *orc = orc_of(index);
	const struct orc_layout *layout;

	for (size_t i = 0; i < count; i++) {
		uint64_t hash;

		if (!orc_bloom_hash(&orc->writer, column, values[i], &hash))
			return 0;
		TRY(vector_add(&hashes, err, hash));
	}
	TRY(find_layout(index, column, &layout, err));
	TRY(orc_entries_read(&filters, orc, orc->file, layout->bloom_filters,
			     index->rows, err));
	for (size_t i = 0; i < filters.groups.count; i++)
		if (orc_bloom_may_hold(filters.groups.items[i], hashes.items,
				       count))
			TRY(row_ranges_add(
				out, orc_group_rows(orc, index->rows, i), err));
	return filters.groups.count > 0;
}

const struct part_index_ops orc_index_ops = {
	.index_bytes = sizeof(struct orc_index),
	.prepare = prepare,
	.release = release,
	.bounds = read_bounds,
	.pages = read_pages,
	.dictionary = read_dictionary,
	.find = find_values,
};
