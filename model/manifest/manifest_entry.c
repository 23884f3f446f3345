#include "model/manifest/manifest_entry.h"

#include <inttypes.h>
#include <strings.h>

#include "model/format/puffin.h"
#include "model/manifest/partition_tuple.h"

/* Field ids, from the specification. */
enum {
	ID_STATUS = 0,
	ID_SNAPSHOT = 1,
	ID_DATA_FILE = 2,
	ID_SEQUENCE = 3,
	ID_FILE_SEQUENCE = 4,
	ID_PATH = 100,
	ID_FORMAT = 101,
	ID_PARTITION = 102,
	ID_RECORD_COUNT = 103,
	ID_SIZE = 104,
	ID_COLUMN_SIZES = 108,
	ID_VALUE_COUNTS = 109,
	ID_NULL_COUNTS = 110,
	ID_LOWER_BOUNDS = 125,
	ID_UPPER_BOUNDS = 128,
	ID_SPLIT_OFFSETS = 132,
	ID_CONTENT = 134,
	ID_EQUALITY_IDS = 135,
	ID_NAN_COUNTS = 137,
	ID_SORT_ORDER = 140,
	ID_FIRST_ROW_ID = 142,
	ID_REFERENCED_FILE = 143,
	ID_CONTENT_OFFSET = 144,
	ID_CONTENT_SIZE = 145,
};

/* One record as it stands in the block, before any checks. */
struct draft {
	struct manifest_reader *reader;
	struct cursor *in;
	bool with_metrics;
	int64_t status, content;
	struct span path, format, tuple;
	const struct datum_schema *tuple_schema;
	struct manifest_entry entry;
	struct delete_target target;
	struct error *err;
};

const char *manifest_entry_content_name(const struct manifest_entry *entry)
{
	static const char *const names[] = { "data", "position_deletes",
					     "equality_deletes" };

	return names[entry->content];
}

struct digest manifest_entry_identity(const struct manifest_entry *entry)
{
	struct digest identity = digest_of(manifest_entry_path(entry));

	digest_add(&identity, entry->partition->identity);
	digest_add_number(&identity, entry->sequence_number);
	if (!entry->target)
		return identity;
	digest_add_number(&identity,
			  (int128_t)entry->target->offset * CONTENT_KINDS +
				  entry->content);

	digest_add_span(
		&identity,
		(struct span){ (const char *)entry->target->equality_ids,
			       entry->target->equality_count *
				       sizeof(int32_t) });
	return identity;
}

static bool wants_metrics(const struct draft *d, enum metric_kind kind)
{
	const struct field *only = d->reader->metrics_of;

	if (!only || kind == METRIC_SIZE)
		return d->with_metrics && !only;
	return kind != METRIC_NANS || type_held_as(only->type) == HELD_REAL;
}

/* Whether a pair is just an id and a number or bytes, as nearly all are. */
static bool is_plain_pair(const struct datum_schema *pair,
			  enum metric_kind kind)
{
	return pair->kind == DATUM_RECORD && pair->member_count == 2 &&
	       pair->members[0].schema->kind == DATUM_INT &&
	       pair->members[1].schema->kind ==
		       (kind >= METRIC_LOWER ? DATUM_BYTES : DATUM_LONG);
}

/* A filter goes through every pair of every entry, to keep one in a dozen. */
static int read_plain_metrics(struct draft *d, enum metric_kind kind)
{
	const struct field *only = d->reader->metrics_of;
	struct cursor in; /* a copy, which can live in registers */

	for (uint64_t left = datum_block(d->in); left;
	     left = datum_block(d->in)) {
		for (in = *d->in; left && !in.failed; left--) {
			int64_t id = cursor_zigzag(&in),
				number = cursor_zigzag(&in);
			struct span bound =
				kind >= METRIC_LOWER ?
					cursor_take(&in, (uint64_t)number) :
					SPAN("");

			if (!only || id == only->id)
				TRY(vector_add(
					&d->reader->extras.metrics, d->err,
					(struct metric){ kind, id, number,
							 bound }));
		}
		*d->in = in;
	}
	return 0;
}

static int read_metrics(struct draft *d, const struct datum_schema *schema,
			enum metric_kind kind)
{
	if (!wants_metrics(d, kind)) {
		datum_skip(d->in, schema);
		return 0;
	}
	schema = datum_expect(d->in, schema, DATUM_ARRAY);
	if (schema && is_plain_pair(schema->members[0].schema, kind))
		return read_plain_metrics(d, kind);
	for (uint64_t left = 0; schema && datum_next_item(d->in, &left);) {
		const struct datum_schema *pair = datum_expect(
			d->in, schema->members[0].schema, DATUM_RECORD);
		struct metric metric = { .kind = kind };

		if (!pair || pair->member_count != 2 ||
		    !datum_long(d->in, pair->members[0].schema,
				&metric.field_id))
			cursor_fail(d->in);
		else if (kind >= METRIC_LOWER ?
				 datum_bytes(d->in, pair->members[1].schema,
					     &metric.bound) :
				 datum_long(d->in, pair->members[1].schema,
					    &metric.count))
			TRY(vector_add(&d->reader->extras.metrics, d->err,
				       metric));
	}
	return 0;
}

static int read_numbers(struct draft *d,
			const struct datum_schema_member *member)
{
	const struct datum_schema *schema =
		datum_expect(d->in, member->schema, DATUM_ARRAY);
	int64_t number;

	for (uint64_t left = 0; schema && datum_next_item(d->in, &left);) {
		if (!datum_long(d->in, schema->members[0].schema, &number))
			continue;
		if (member->id == ID_SPLIT_OFFSETS)
			TRY(vector_add(&d->reader->extras.split_offsets, d->err,
				       number));
		else if (number != (int32_t)number)
			cursor_fail(d->in);
		else
			TRY(vector_add(&d->reader->equality_ids, d->err,
				       (int32_t)number));
	}
	return 0;
}

static int64_t *number_for(struct draft *d, int32_t id)
{
	switch (id) {
	case ID_STATUS:
		return &d->status;
	case ID_SNAPSHOT:
		return &d->entry.snapshot_id;
	case ID_SEQUENCE:
		return &d->entry.sequence_number;
	case ID_FILE_SEQUENCE:
		return &d->reader->extras.file_sequence_number;
	case ID_CONTENT:
		return &d->content;
	case ID_RECORD_COUNT:
		return &d->entry.record_count;
	case ID_SIZE:
		return &d->entry.size_bytes;
	case ID_SORT_ORDER:
		return &d->reader->extras.sort_order_id;
	case ID_FIRST_ROW_ID:
		return &d->entry.first_row_id;
	case ID_CONTENT_OFFSET:
		return &d->target.offset;
	case ID_CONTENT_SIZE:
		return &d->target.size_bytes;
	default:
		return NULL;
	}
}

static int read_member(struct draft *d,
		       const struct datum_schema_member *member)
{
	const struct datum_schema *schema = member->schema;
	const uint8_t *start = d->in->at;
	int64_t *number;

	switch (member->id) {
	case ID_DATA_FILE:
		schema = datum_expect(d->in, schema, DATUM_RECORD);
		for (size_t i = 0; schema && i < schema->member_count; i++)
			TRY(read_member(d, &schema->members[i]));
		return 0;
	case ID_PATH:
		return datum_bytes(d->in, schema, &d->path);
	case ID_FORMAT:
		return datum_bytes(d->in, schema, &d->format);
	case ID_REFERENCED_FILE:
		return datum_bytes(d->in, schema, &d->target.data_file);
	case ID_PARTITION:
		datum_skip(d->in, schema);
		d->tuple = span_between((const char *)start,
					(const char *)d->in->at);
		d->tuple_schema = schema;
		return 0;
	case ID_COLUMN_SIZES:
		return read_metrics(d, schema, METRIC_SIZE);
	case ID_VALUE_COUNTS:
		return read_metrics(d, schema, METRIC_VALUES);
	case ID_NULL_COUNTS:
		return read_metrics(d, schema, METRIC_NULLS);
	case ID_NAN_COUNTS:
		return read_metrics(d, schema, METRIC_NANS);
	case ID_LOWER_BOUNDS:
		return read_metrics(d, schema, METRIC_LOWER);
	case ID_UPPER_BOUNDS:
		return read_metrics(d, schema, METRIC_UPPER);
	case ID_SPLIT_OFFSETS:
	case ID_EQUALITY_IDS:
		return read_numbers(d, member);
	default:
		number = number_for(d, member->id);
		if (number)
			return datum_long(d->in, schema, number);
		datum_skip(d->in, schema);
		return 0;
	}
}

/* Entries of one partition share it, so it is decoded and named once. */
static int keep_partition(struct draft *d)
{
	struct manifest_reader *r = d->reader;
	size_t index;
	int fresh = map_add(&r->tuples, d->tuple, &index, d->err);

	TRY(fresh);
	if (fresh) {
		TRY(vector_add(&r->partitions, d->err, NULL));
		TRY(partition_tuple_decode(&r->partitions.items[index], r->spec,
					   d->tuple_schema, d->tuple, r->arena,
					   d->err));
	}
	d->entry.partition = r->partitions.items[index];
	return 0;
}

/* Equal bounds on file_path say as much as referenced_data_file does. */
static struct span sole_data_file(const struct entry_extras *extras)
{
	struct span bounds[2] = { 0 };

	for (size_t i = 0; i < extras->metrics.count; i++) {
		const struct metric *metric = &extras->metrics.items[i];

		if (metric->field_id == DELETE_FILE_PATH_ID &&
		    metric->kind >= METRIC_LOWER)
			bounds[metric->kind - METRIC_LOWER] = metric->bound;
	}
	return span_equal(bounds[0], bounds[1]) ? bounds[0] : SPAN("");
}

static int keep_target(struct draft *d)
{
	struct manifest_reader *r = d->reader;
	struct delete_target *target =
		arena_array(r->arena, 1, sizeof(*target));
	int32_t *ids =
		arena_array(r->arena, r->equality_ids.count, sizeof(*ids));
	bool is_vector = !strcasecmp(d->entry.format, "puffin");

	if (!target || !ids)
		return error_memory(d->err);
	*target = d->target;

	if (is_vector &&
	    (d->content != CONTENT_POSITION_DELETES || !target->data_file.len ||
	     target->offset < 0 || target->size_bytes < 0))
		return error_damaged(
			d->err, "a deletion vector lacks referenced_data_file, "
				"content_offset or content_size_in_bytes");
	if (!is_vector)
		target->offset = target->size_bytes = UNKNOWN;
	if (d->content == CONTENT_EQUALITY_DELETES)
		target->data_file.len = 0;
	else if (!target->data_file.len)
		target->data_file = sole_data_file(&r->extras);
	for (size_t i = 0; i < r->equality_ids.count; i++)
		ids[i] = r->equality_ids.items[i];
	target->equality_ids = ids;
	target->equality_count = r->equality_ids.count;
	target->data_file.data = arena_copy(r->arena, target->data_file);
	d->entry.target = target;
	return target->data_file.data ? 0 : error_memory(d->err);
}

static void inherit(struct draft *d)
{
	struct manifest_reader *r = d->reader;
	struct entry_extras *extras = &r->extras;
	/* In a v1 manifest, everything is 0. */
	bool inherits = d->status == STATUS_ADDED || !r->file->sequence_number;

	if (inherits && d->entry.sequence_number == UNKNOWN)
		d->entry.sequence_number = r->file->sequence_number;
	if (inherits && extras->file_sequence_number == UNKNOWN)
		extras->file_sequence_number = r->file->sequence_number;
	if (d->entry.first_row_id == UNKNOWN && d->content == CONTENT_DATA &&
	    d->status != STATUS_DELETED) {
		d->entry.first_row_id = r->next_row_id;
		r->next_row_id =
			count_add(r->next_row_id, d->entry.record_count);
	}
}

static int finish(struct draft *d)
{
	struct manifest_reader *r = d->reader;
	struct manifest_entry *entry = &d->entry;

	if (d->status < 0 || d->status >= STATUS_KINDS || d->content < 0 ||
	    d->content >= CONTENT_KINDS)
		return error_damaged(d->err,
				     "status or content is missing or invalid");
	if ((d->content != CONTENT_DATA) != r->file->holds_deletes)
		return error_damaged(
			d->err,
			"its content is not what the manifest list says");
	TRY(json_fields_check_location(d->path, "file_path", d->err));
	TRY(json_fields_check_location(d->format, "file_format", d->err));
	if (!span_is(d->format, r->last_format))
		r->last_format = arena_copy(r->arena, d->format);
	entry->format = r->last_format;
	entry->path = arena_copy(r->arena, d->path);
	if (!entry->format || !entry->path)
		return error_memory(d->err);
	entry->path_len = (uint16_t)d->path.len;
	entry->status = (unsigned)d->status & 3U;
	entry->content = (unsigned)d->content & 3U;
	entry->schema_id = d->status == STATUS_ADDED ?
				   r->schema_id & ENTRY_NO_SCHEMA :
				   ENTRY_NO_SCHEMA;
	entry->ordinal = (uint32_t)(r->records.count - 1);
	inherit(d);
	TRY(keep_partition(d));
	return d->content == CONTENT_DATA ? 0 : keep_target(d);
}

/* Either number alone is often wrong in a sound table; both mean a cut. */
static int check_whole(struct manifest_reader *r, struct error *err)
{
	int64_t counted = count_add(manifest_file_live(r->file->files),
				    MAX(r->file->files[STATUS_DELETED], 0));

	if ((int64_t)r->records.container.size < r->file->length &&
	    (int64_t)r->records.count < (counted == UNKNOWN ? 1 : counted))
		return error_damaged(err,
				     "cut short: %" PRIu64 " of %" PRId64
				     " bytes, and only %" PRIu64 " entries",
				     r->records.container.size, r->file->length,
				     r->records.count);
	r->records.sound = true;
	return 0;
}

int manifest_reader_next(struct manifest_reader *reader, bool fully,
			 struct manifest_entry *out, struct error *err)
{
	struct avro_records *records = &reader->records;
	struct entry_extras *extras = &reader->extras;
	struct draft d = {
		.reader = reader,
		.in = &records->in,
		.with_metrics = fully || reader->file->holds_deletes,
		.status = UNKNOWN,
		.entry = { .record_count = UNKNOWN,
			   .size_bytes = UNKNOWN,
			   .snapshot_id = reader->file->added_snapshot_id,
			   .sequence_number = UNKNOWN,
			   .first_row_id = UNKNOWN },
		.target = { .offset = UNKNOWN, .size_bytes = UNKNOWN },
		.err = err,
	};
	int rc = avro_records_next(records, err);

	if (rc <= 0)
		return rc ? rc : check_whole(reader, err);
	extras->file_sequence_number = extras->sort_order_id = UNKNOWN;
	extras->metrics.count = extras->split_offsets.count =
		reader->equality_ids.count = 0;
	for (size_t i = 0; i < records->schema->member_count; i++)
		TRY(read_member(&d, &records->schema->members[i]));
	if (records->in.failed)
		return avro_records_corrupt(records, err);
	rc = finish(&d);
	*out = d.entry;
	return rc < 0 ? error_wrap(err, rc, "entry %" PRIu64, records->count) :
			1;
}

static unsigned header_schema_id(const struct container *container)
{
	struct span schema = container_header(container, "schema"), json;
	const struct jscan_field key = { SPAN("schema-id"), &json };
	int64_t id = UNKNOWN;

	if (!span_to_int64(container_header(container, "schema-id"), &id) &&
	    schema.len &&
	    jscan_object(schema.data, schema.data + schema.len, &key, 1))
		id = jscan_int64_or(json, UNKNOWN);
	return (unsigned)MIN((uint64_t)id, ENTRY_NO_SCHEMA);
}

int manifest_reader_open(struct manifest_reader *reader,
			 const struct table_context *context,
			 const struct manifest_file *file, const char *location,
			 struct error *err)
{
	int64_t spec_id = file->spec_id;

	reader->file = file;
	reader->next_row_id = file->first_row_id;
	TRY(avro_records_open(&reader->records, context, location, err));
	reader->schema_id = header_schema_id(&reader->records.container);
	/* Where v1 embeds its manifests, no list says which spec each has. */
	if (spec_id == UNKNOWN &&
	    !span_to_int64(container_header(&reader->records.container,
					    "partition-spec-id"),
			   &spec_id))
		spec_id = 0;
	reader->spec = table_context_spec(context, spec_id);
	if (!reader->spec)
		return error_damaged(err,
				     "its partition spec %" PRId64
				     " is not in the table's metadata",
				     spec_id);
	return 0;
}

void manifest_reader_release(struct manifest_reader *reader)
{
	avro_records_release(&reader->records);
	map_release(&reader->tuples);
	vector_release(&reader->partitions);
	vector_release(&reader->equality_ids);
	vector_release(&reader->extras.metrics);
	vector_release(&reader->extras.split_offsets);
}
