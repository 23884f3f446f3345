#include "model/manifest/manifest_list.h"

#include <assert.h>

#include "model/base/limits.h"
#include "model/base/stats.h"
#include "model/manifest/list_cut.h"
#include "model/table/history.h"

#define MOST_EXPECTED_ROWS 1024

/* Field ids, from the specification. */
enum {
	ID_PATH = 500,
	ID_LENGTH = 501,
	ID_SPEC = 502,
	ID_ADDED_SNAPSHOT = 503,
	ID_ADDED_FILES = 504,
	ID_EXISTING_FILES = 505,
	ID_DELETED_FILES = 506,
	ID_PARTITIONS = 507,
	ID_CONTAINS_NULL = 509,
	ID_LOWER_BOUND = 510,
	ID_UPPER_BOUND = 511,
	ID_ADDED_ROWS = 512,
	ID_EXISTING_ROWS = 513,
	ID_DELETED_ROWS = 514,
	ID_SEQUENCE = 515,
	ID_MIN_SEQUENCE = 516,
	ID_CONTENT = 517,
	ID_CONTAINS_NAN = 518,
	ID_FIRST_ROW_ID = 520,
};

struct input {
	const struct table_context *context;
	const struct snapshot *snapshot;
	bool is_witness; /* read only to check its child's list against */
};

static const struct manifest_file unrecorded = {
	.length = UNKNOWN,
	.spec_id = UNKNOWN,
	.added_snapshot_id = NO_SNAPSHOT,
	.first_row_id = UNKNOWN,
	.files = { UNKNOWN, UNKNOWN, UNKNOWN },
	.rows = { UNKNOWN, UNKNOWN, UNKNOWN },
};

int64_t manifest_file_live(const int64_t counts[STATUS_KINDS])
{
	return count_add(counts[STATUS_ADDED], counts[STATUS_EXISTING]);
}

static int64_t *number_for(struct manifest_file *file, int32_t id)
{
	static const size_t offsets[] = {
		[ID_LENGTH - ID_PATH] = offsetof(struct manifest_file, length),
		[ID_SPEC - ID_PATH] = offsetof(struct manifest_file, spec_id),
		[ID_ADDED_SNAPSHOT - ID_PATH] =
			offsetof(struct manifest_file, added_snapshot_id),
		[ID_ADDED_FILES - ID_PATH] =
			offsetof(struct manifest_file, files[STATUS_ADDED]),
		[ID_EXISTING_FILES - ID_PATH] =
			offsetof(struct manifest_file, files[STATUS_EXISTING]),
		[ID_DELETED_FILES - ID_PATH] =
			offsetof(struct manifest_file, files[STATUS_DELETED]),
		[ID_ADDED_ROWS - ID_PATH] =
			offsetof(struct manifest_file, rows[STATUS_ADDED]),
		[ID_EXISTING_ROWS - ID_PATH] =
			offsetof(struct manifest_file, rows[STATUS_EXISTING]),
		[ID_DELETED_ROWS - ID_PATH] =
			offsetof(struct manifest_file, rows[STATUS_DELETED]),
		[ID_SEQUENCE - ID_PATH] =
			offsetof(struct manifest_file, sequence_number),
		[ID_MIN_SEQUENCE - ID_PATH] =
			offsetof(struct manifest_file, min_sequence_number),
		[ID_FIRST_ROW_ID - ID_PATH] =
			offsetof(struct manifest_file, first_row_id),
	};

	static_assert(offsetof(struct manifest_file, path) == 0,
		      "0 is no number");
	if (id < ID_PATH || id > ID_FIRST_ROW_ID || !offsets[id - ID_PATH])
		return NULL;
	return (int64_t *)((char *)file + offsets[id - ID_PATH]);
}

static int keep_bytes(struct cursor *in, const struct datum_schema *schema,
		      struct arena *arena, struct span *out, struct error *err)
{
	if (!datum_bytes(in, schema, out))
		return 0;
	out->data = arena_copy(arena, *out);
	return out->data ? 0 : error_memory(err);
}

static int read_summary(struct cursor *in, const struct datum_schema *schema,
			struct arena *arena, struct partition_summary *out,
			struct error *err)
{
	int64_t contains_null = 1, contains_nan = 1;

	*out = (struct partition_summary){ 0 };
	schema = datum_expect(in, schema, DATUM_RECORD);
	for (size_t i = 0; schema && i < schema->member_count; i++) {
		const struct datum_schema_member *member = &schema->members[i];

		if (member->id == ID_CONTAINS_NULL)
			datum_long(in, member->schema, &contains_null);
		else if (member->id == ID_CONTAINS_NAN)
			datum_long(in, member->schema, &contains_nan);
		else if (member->id == ID_LOWER_BOUND ||
			 member->id == ID_UPPER_BOUND)
			TRY(keep_bytes(in, member->schema, arena,
				       member->id == ID_LOWER_BOUND ?
					       &out->lower :
					       &out->upper,
				       err));
		else
			datum_skip(in, member->schema);
	}
	out->contains_null = contains_null;
	out->has_no_nan = !contains_nan;
	return 0;
}

static int read_summaries(struct cursor *in, const struct datum_schema *schema,
			  struct arena *arena, struct manifest_file *file,
			  struct error *err)
{
	struct partition_summary found[LIMIT_PARTITION_FIELDS], *kept;
	size_t count = 0;

	schema = datum_expect(in, schema, DATUM_ARRAY);
	for (uint64_t left = 0; schema && datum_next_item(in, &left); count++) {
		if (count == COUNT_OF(found))
			return error_limit(
				err, "the number of partition fields", count);
		TRY(read_summary(in, schema->members[0].schema, arena,
				 &found[count], err));
	}
	kept = arena_array(arena, count, sizeof(*kept));
	if (!kept)
		return error_memory(err);
	file->summaries = memcpy(kept, found, count * sizeof(*kept));
	file->summary_count = count;
	return 0;
}

static int read_row(struct manifest_list *list, struct avro_records *r,
		    struct error *err)
{
	struct manifest_file file = unrecorded;
	int64_t content = 0;

	for (size_t i = 0; i < r->schema->member_count; i++) {
		const struct datum_schema_member *member =
			&r->schema->members[i];
		int64_t *number = member->id == ID_CONTENT ?
					  &content :
					  number_for(&file, member->id);

		if (number)
			datum_long(&r->in, member->schema, number);
		else if (member->id == ID_PATH)
			TRY(keep_bytes(&r->in, member->schema, &list->arena,
				       &file.path, err));
		else if (member->id == ID_PARTITIONS)
			TRY(read_summaries(&r->in, member->schema, &list->arena,
					   &file, err));
		else
			datum_skip(&r->in, member->schema);
	}
	if (r->in.failed || content < 0 || content > 1)
		return avro_records_corrupt(r, err);
	TRY(json_fields_check_location(file.path, "manifest_path", err));
	file.holds_deletes = content;
	return vector_add(&list->files, err, file);
}

/* Most lists are one block, nearly all of it paths. Its count may be a lie. */
static int expect_rows(struct manifest_list *list, const struct avro_records *r,
		       struct error *err)
{
	TRY(vector_reserve(&list->files,
			   MIN(r->left_in_block + 1, MOST_EXPECTED_ROWS), err));
	return arena_reserve(&list->arena, cursor_left(&r->in)) ?
		       0 :
		       error_memory(err);
}

static int get(const struct input *input, const struct manifest_list **out,
	       struct error *err);

static int check_whole(const struct manifest_list *list, const struct input *in,
		       struct error *err)
{
	SCOPED(memo_release) const struct manifest_list *before = NULL;
	struct snapshot *parent;
	int rc = 0;

	if (in->is_witness || !list_cut_is_possible(list, in->snapshot))
		return 0;
	parent =
		history_snapshot(in->context->history, in->snapshot->parent_id);
	if (parent)
		rc = get(&(struct input){ .context = in->context,
					  .snapshot = parent,
					  .is_witness = true },
			 &before, err);
	snapshot_unref(parent);
	/* What is wrong with the parent's list is no fault of this one. */
	if (rc < 0 && rc != -ENODATA && rc != -EBADMSG && rc != -ENOTSUP)
		return rc;
	return list_cut_check(list, in->snapshot, before, err);
}

static int read_file(struct manifest_list *list, const struct input *in,
		     const char *location, struct error *err)
{
	SCOPED(avro_records_release) struct avro_records r = { 0 };
	int more;

	TRY(avro_records_open(&r, in->context, location, err));
	stats_add(COUNT_MANIFEST_LISTS_PARSED, 1);
	while ((more = avro_records_next(&r, err)) > 0) {
		if (r.count == 1)
			TRY(expect_rows(list, &r, err));
		TRY(read_row(list, &r, err));
	}
	TRY(more);
	TRY(check_whole(list, in, err));
	list->is_open_ended = !r.has_room;
	list->size_bytes = r.container.size;
	list->content = r.place;
	r.sound = !in->is_witness || !list_cut_is_possible(list, in->snapshot);
	return 0;
}

static int read_embedded(struct manifest_list *list, struct span paths,
			 struct error *err)
{
	struct span item;

	if (!jscan_elements(paths).len)
		return error_damaged(
			err,
			"the snapshot has neither manifest-list nor manifests");
	while (jscan_next_element(&paths, &item)) {
		struct manifest_file file = unrecorded;

		TRY(json_fields_name(item, "a manifest's location",
				     &list->arena, &file.path.data, err));
		file.path = span_of(file.path.data);
		TRY(json_fields_check_location(file.path,
					       "a manifest's location", err));
		TRY(vector_add(&list->files, err, file));
	}
	return 0;
}

static int build(void *value, const void *input, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	const struct input *in = input;
	struct snapshot_details details = snapshot_details(in->snapshot);
	struct manifest_list *list = value;
	const char *recorded;
	int rc;

	if (details.manifest_list.len) {
		TRY(json_fields_name(details.manifest_list, "manifest-list",
				     &list->arena, &recorded, err));
		TRY(locator_resolve(&in->context->locator, span_of(recorded),
				    &location, err));
		rc = read_file(list, in, buffer_text(&location), err);
		rc = error_wrap(err, rc, "manifest list %s",
				buffer_text(&location));
	} else {
		rc = read_embedded(list, details.manifests, err);
	}
	list->memo.bypass = in->is_witness;
	list->memo.bytes = vector_bytes(&list->files) + list->arena.bytes;
	return rc;
}

static void clear(void *value)
{
	struct manifest_list *list = value;

	vector_release(&list->files);
	arena_release(&list->arena);
}

static int get(const struct input *input, const struct manifest_list **out,
	       struct error *err)
{
	static const struct memo_kind kind = { "manifest list",
					       sizeof(struct manifest_list),
					       build, clear };
	struct cache *cache = table_context_cache(input->context);
	struct digest key = input->context->place;

	digest_add(&key, snapshot_identity(input->snapshot));
	/* A witness goes unchecked, or one slip would load every ancestor. */
	if (input->is_witness) {
		*out = memo_peek(cache, &kind, key);
		if (*out)
			return 0;
		digest_add_text(&key, "witness");
	}
	return memo_get(cache, &kind, key, input, out, err);
}

int manifest_list_get(const struct table_context *context,
		      const struct snapshot *snapshot,
		      const struct manifest_list **out, struct error *err)
{
	return get(&(struct input){ .context = context, .snapshot = snapshot },
		   out, err);
}

void manifest_list_pass_by(const struct manifest_list *list)
{
	memo_pass_by(list);
	content_forget(list->content);
}

static bool is_same_row(const struct manifest_file *a,
			const struct manifest_file *b)
{
	return span_equal(a->path, b->path) && a->length == b->length &&
	       a->spec_id == b->spec_id &&
	       a->sequence_number == b->sequence_number &&
	       a->added_snapshot_id == b->added_snapshot_id &&
	       a->first_row_id == b->first_row_id;
}

/* The last row of that kind before *end, which then ends just after it. */
static const struct manifest_file *
last_of_kind(const struct manifest_list *list, bool holds_deletes, size_t *end)
{
	while (*end &&
	       list->files.items[*end - 1].holds_deletes != holds_deletes)
		--*end;
	return *end ? &list->files.items[*end - 1] : NULL;
}

void list_fronts_find(struct list_front *first, struct list_front *second)
{
	for (size_t kind = 0; kind < COUNT_OF(first->ends); kind++) {
		size_t *x = &first->ends[kind], *y = &second->ends[kind];

		*x = first->list ? first->list->files.count : 0;
		*y = second->list ? second->list->files.count : 0;
		for (;; --*x, --*y) {
			const struct manifest_file *a =
				last_of_kind(first->list, kind, x);
			const struct manifest_file *b =
				last_of_kind(second->list, kind, y);

			if (!a || !b || !is_same_row(a, b))
				break;
		}
	}
}
