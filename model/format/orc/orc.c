/* Stripes as parts: a decoder for each wanted column, nulls and nesting. */
#include "model/format/orc/orc.h"

#include "model/base/limits.h"
#include "model/base/vector.h"
#include "model/format/orc/fit.h"
#include "model/format/orc/index.h"
#include "model/format/orc/row_index.h"
#include "model/format/orc/seek.h"

struct orc_cursor {
	struct part_cursor cursor;
	const struct orc_reader *orc;
	size_t index;
	struct orc_stripe stripe;
	struct orc_source source;
	struct zone *zone; /* loaded for the first column that needs it */
	VECTOR(struct file_range) ranges; /* that are to be read */
	struct orc_decoder root;
	struct orc_tracks tracks; /* none unless rows can be skipped */
};

static orc_read_values *const value_readers[ORC_UNKNOWN_KIND] = {
	[ORC_BOOLEAN] = orc_read_bytes,
	[ORC_BYTE] = orc_read_bytes,
	[ORC_SHORT] = orc_read_integers,
	[ORC_INT] = orc_read_integers,
	[ORC_LONG] = orc_read_integers,
	[ORC_FLOAT] = orc_read_reals,
	[ORC_DOUBLE] = orc_read_reals,
	[ORC_DECIMAL] = orc_read_decimals,
	[ORC_DATE] = orc_read_dates,
	[ORC_TIMESTAMP] = orc_read_timestamps,
	[ORC_TIMESTAMP_INSTANT] = orc_read_timestamps,
	[ORC_STRING] = orc_read_strings,
	[ORC_VARCHAR] = orc_read_strings,
	[ORC_CHAR] = orc_read_strings,
	[ORC_BINARY] = orc_read_strings,
	[ORC_GEOMETRY] = orc_read_strings,
	[ORC_GEOGRAPHY] = orc_read_strings,
};

static int open_file(struct reader *reader, struct error *err)
{
	return orc_tail_read((struct orc_reader *)reader, err);
}

static void close_file(struct reader *reader)
{
	struct orc_reader *orc = (struct orc_reader *)reader;

	file_unref(orc->file);
	buffer_release(&orc->statistics);
}

static int blame(const struct field *source, int rc, struct error *err)
{
	return error_wrap(err, rc, "column %s", source->name);
}

static int plan_clock(struct orc_cursor *part, struct orc_decoder *decoder,
		      struct error *err)
{
	/*
	 * Iceberg's Java writers, known by their ids, count proleptic days, yet
	 * leave ORC's default mark of the hybrid calendar on the file.
	 */
	bool by_java = part->orc->writer.kind == ORC_BY_JAVA;
	bool by_iceberg = by_java && decoder->source->id != FIELD_NO_ID;

	decoder->clock.hybrid_calendar =
		part->orc->hybrid_calendar && !by_iceberg;
	if (decoder->kind != ORC_TIMESTAMP || !part->stripe.zone_name.len)
		return 0;
	if (!part->zone)
		TRY(zone_load(&part->zone, part->stripe.zone_name, err));
	decoder->clock.zone = zone_is_utc(part->zone) ? NULL : part->zone;
	decoder->clock.java_zone = by_java;
	return 0;
}

static int plan(struct orc_cursor *part, struct orc_decoder *decoder,
		const struct projection *projection, struct error *err)
{
	const struct orc_origin *origin = decoder->source->origin;

	decoder->kind = origin->kind;
	decoder->layout = &part->stripe.columns[origin->column];
	if (decoder->layout->has_dictionary &&
	    value_readers[decoder->kind] != orc_read_strings)
		return error_damaged(err, "only strings can have a dictionary");
	orc_decoder_open_streams(decoder, &part->source);
	TRY(plan_clock(part, decoder, err));
	if (!projection->child_count)
		return 0;

	decoder->children = calloc(projection->child_count, sizeof(*decoder));
	if (!decoder->children)
		return error_memory(err);
	decoder->child_count = projection->child_count;
	for (size_t i = 0; i < decoder->child_count; i++) {
		const struct projection *wanted = &projection->children[i];
		struct orc_decoder *child = &decoder->children[i];

		if (!wanted->source)
			continue;
		child->source = wanted->source;
		child->wanted = wanted->field->type;
		TRY(blame(child->source, plan(part, child, wanted, err), err));
	}
	return 0;
}

static int load_dictionaries(struct orc_decoder *decoder, uint64_t rows,
			     struct error *err)
{
	for (size_t i = 0; i < decoder->child_count; i++) {
		struct orc_decoder *child = &decoder->children[i];

		if (child->source)
			TRY(blame(child->source,
				  load_dictionaries(child, rows, err), err));
	}
	return decoder->layout->has_dictionary ?
		       orc_load_dictionary(decoder, rows, err) :
		       0;
}

/* With tracks, only a dictionary's streams are read whole. */
static int plan_whole_streams(struct orc_cursor *part,
			      const struct orc_decoder *decoder,
			      struct error *err)
{
	for (size_t i = 0; i < ORC_STREAM_KINDS; i++)
		if (decoder->layout->streams[i].len &&
		    (!part->tracks.count ||
		     (decoder->layout->has_dictionary &&
		      (i == ORC_LENGTH || i == ORC_DICTIONARY_DATA))))
			TRY(vector_add(&part->ranges, err,
				       decoder->layout->streams[i]));
	for (size_t i = 0; i < decoder->child_count; i++)
		if (decoder->children[i].source)
			TRY(plan_whole_streams(part, &decoder->children[i],
					       err));
	return 0;
}

static size_t group_of(const struct orc_cursor *part, uint64_t row)
{
	return (row - part->cursor.rows.begin) / part->orc->group_rows;
}

static int plan_skipping(struct orc_cursor *part, const struct row_ranges *rows,
			 struct error *err)
{
	TRY(orc_tracks_read(&part->tracks, part->orc, &part->root,
			    part->cursor.rows, err));
	for (size_t i = 0; i < part->tracks.count; i++)
		for (size_t k = 0; k < rows->count; k++)
			TRY(vector_add(
				&part->ranges, err,
				orc_track_bytes(
					&part->tracks.items[i],
					part->orc->compression,
					group_of(part, rows->items[k].begin),
					group_of(part,
						 rows->items[k].end - 1))));
	return 0;
}

/* Widens the rows to whole row groups, which leaves few ranges. */
static int plan_groups(struct orc_cursor *part, const struct row_ranges *rows,
		       struct error *err)
{
	SCOPED(vector_release) struct row_ranges groups = { 0 };
	struct row_range all = part->cursor.rows;

	for (size_t i = 0; i < rows->count; i++) {
		size_t first = group_of(part, rows->items[i].begin);
		size_t last = group_of(part, rows->items[i].end - 1);
		struct row_range wide = {
			orc_group_rows(part->orc, all, first).begin,
			orc_group_rows(part->orc, all, last).end,
		};

		TRY(row_ranges_add(&groups, wide, err));
	}
	return plan_skipping(part, &groups, err);
}

static int start_decoders(struct orc_cursor *part, struct error *err)
{
	const struct row_ranges *rows = part->cursor.expected;

	part->root.source = &part->orc->reader.root;
	TRY(plan(part, &part->root, part->cursor.projection, err));
	if (rows && part->orc->group_rows &&
	    part->orc->group_rows < part->cursor.rows_left)
		TRY(plan_groups(part, rows, err));
	TRY(plan_whole_streams(part, &part->root, err));
	part->source.compression = part->orc->compression;
	TRY(file_expect(part->orc->file, part->ranges.items, part->ranges.count,
			&part->source.file, err));
	return load_dictionaries(&part->root, part->cursor.rows_left, err);
}

static int begin_stripe(struct part_cursor *cursor, const struct reader *reader,
			size_t index, struct error *err)
{
	struct orc_cursor *part = (struct orc_cursor *)cursor;
	int rc;

	if (!cursor->rows_left)
		return 0;
	part->orc = (const struct orc_reader *)reader;
	part->index = index;
	rc = orc_stripe_read(&part->stripe, part->orc, index, err);
	if (rc < 0)
		return error_wrap(err, rc, "the footer of stripe %zu", index);
	rc = start_decoders(part, err);
	return error_wrap(err, rc, "stripe %zu", index);
}

static void end_stripe(struct part_cursor *cursor)
{
	struct orc_cursor *part = (struct orc_cursor *)cursor;

	orc_tracks_release(&part->tracks);
	orc_decoder_release(&part->root);
	vector_release(&part->ranges);
	zone_free(part->zone);
	orc_source_release(&part->source);
	orc_stripe_release(&part->stripe);
}

/* A column has `count` slots, but its streams tell only of `stored` of them. */
struct slots {
	size_t count;
	size_t stored;
	const char *is_stored; /* 0 or 1 by slot, if the two counts differ */
};

/* Fills `out->valid`, and narrows `slots` to those that are not null. */
static int read_nulls(struct orc_decoder *decoder, struct slots *slots,
		      struct column *out, struct error *err)
{
	size_t present = slots->stored;
	const char *bits = NULL;
	char *valid;

	if (decoder->layout->streams[ORC_PRESENT].len) {
		const void *taken;

		TRY(orc_runs_take(&decoder->streams[ORC_PRESENT], slots->stored,
				  &taken, err));
		bits = taken;
		present = 0;
		for (size_t i = 0; i < slots->stored; i++)
			present += (uint8_t)bits[i];
	}
	if (present == slots->count)
		return 0;
	valid = buffer_extend(&out->valid, slots->count);
	if (!valid)
		return error_memory(err);
	if (!bits || present == slots->stored)
		memcpy(valid, slots->is_stored, slots->count);
	else if (slots->stored == slots->count)
		memcpy(valid, bits, slots->count);
	else
		for (size_t i = 0; i < slots->count; i++)
			valid[i] = (char)(slots->is_stored[i] && *bits++);
	*slots = (struct slots){ slots->count, present, valid };
	return 0;
}

static int read_column(struct orc_decoder *decoder, struct slots slots,
		       struct column *out, struct error *err);

static int read_children(struct orc_decoder *decoder, struct slots slots,
			 struct column *out, struct error *err)
{
	for (size_t i = 0; i < decoder->child_count; i++) {
		struct orc_decoder *child = &decoder->children[i];

		if (child->source)
			TRY(blame(child->source,
				  read_column(child, slots, &out->children[i],
					      err),
				  err));
	}
	return 0;
}

/* A map is a list with two children. */
static int read_lists(struct orc_decoder *decoder, size_t count,
		      struct column *out, struct error *err)
{
	size_t total = 0;

	TRY(orc_read_slices(decoder, count, &out->values, &total,
			    LIMIT_BATCH_VALUES,
			    "the number of values in one batch", err));
	return read_children(decoder, (struct slots){ total, total }, out, err);
}

static int read_column(struct orc_decoder *decoder, struct slots slots,
		       struct column *out, struct error *err)
{
	orc_read_values *read_values = value_readers[decoder->kind] ?
					       value_readers[decoder->kind] :
					       read_lists;

	out->count = slots.count;
	TRY(read_nulls(decoder, &slots, out, err));
	if (decoder->kind == ORC_STRUCT)
		return read_children(decoder, slots, out, err);
	if (slots.stored)
		TRY(read_values(decoder, slots.stored, out, err));
	return column_spread(out, column_width(decoder->wanted), err);
}

static int fit_rows(struct part_cursor *cursor, size_t *rows, struct error *err)
{
	struct orc_cursor *part = (struct orc_cursor *)cursor;
	int rc = orc_fit(&part->root, rows, err);

	*rows = MAX(*rows, 1);
	return error_wrap(err, rc, "stripe %zu", part->index);
}

static int read_rows(struct part_cursor *cursor, size_t rows,
		     struct column *batch, struct error *err)
{
	struct orc_cursor *part = (struct orc_cursor *)cursor;
	int rc = read_column(&part->root, (struct slots){ rows, rows }, batch,
			     err);

	batch->valid.len = 0; /* a null row is a row of nulls */
	return error_wrap(err, rc, "stripe %zu", part->index);
}

static int skip_rows(struct part_cursor *cursor, uint64_t *row,
		     struct error *err)
{
	struct orc_cursor *part = (struct orc_cursor *)cursor;
	size_t group;
	int rc;

	if (!part->ranges.count)
		return 0; /* no stream is read */
	if (!part->tracks.count ||
	    group_of(part, *row) == group_of(part, part_row(cursor))) {
		*row = part_row(cursor);
		return 0;
	}
	group = group_of(part, *row);
	*row = orc_group_rows(part->orc, cursor->rows, group).begin;
	rc = orc_tracks_seek(&part->tracks, group, err);
	return error_wrap(err, rc, "stripe %zu", part->index);
}

const struct reader_ops orc_reader_ops = {
	.reader_bytes = sizeof(struct orc_reader),
	.cursor_bytes = sizeof(struct orc_cursor),
	.open = open_file,
	.close = close_file,
	.begin = begin_stripe,
	.end = end_stripe,
	.fit = fit_rows,
	.read = read_rows,
	.skip = skip_rows,
	.index = &orc_index_ops,
};
