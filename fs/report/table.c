/* table.json and snapshot.json. */
#include "fs/report/reports.h"
#include "fs/report/specs.h"

static int render_table(const struct subject *subject, struct buffer *out,
			struct error *err)
{
	const struct metadata *metadata = subject->metadata;
	const struct table_context *context = metadata->context;
	struct span properties = metadata_member(metadata, "properties"),
		    orders = metadata_member(metadata, "sort-orders");
	struct jwrite w = { out };

	(void)err;
	jwrite_open(&w, NULL, '{');
	jwrite_text(&w, "table_uuid",
		    span_of(*metadata->uuid ? metadata->uuid : NULL));
	jwrite_number(&w, "format_version", context->format_version);
	jwrite_text(&w, "location", span_of(metadata->location));
	jwrite_text(&w, "found_at", span_of(context->locator.root));
	jwrite_literal(&w, "moved", context->locator.moved ? "true" : "false");
	jwrite_text(&w, "metadata_file", span_of(metadata->file));
	jwrite_text(&w, "metadata_file_reason", span_of(metadata->reason));
	jwrite_open(&w, "warnings", '[');
	for (size_t i = 0; i < metadata->warnings.count; i++)
		jwrite_text(&w, NULL, span_of(metadata->warnings.items[i]));
	jwrite_close(&w, ']');
	if (metadata->last_updated_ms == UNKNOWN)
		jwrite_literal(&w, "last_updated_at", "null");
	else
		jwrite_instant(&w, "last_updated_at",
			       metadata->last_updated_ms);
	json_put_id(&w, "current_snapshot_id",
		    metadata->current ? metadata->current->id : NO_SNAPSHOT);
	jwrite_number(&w, "current_schema_id", context->current_schema->id);
	jwrite_number(&w, "default_spec_id", context->default_spec_id);
	jwrite_number(
		&w, "default_sort_order_id",
		jscan_int64_or(
			metadata_member(metadata, "default-sort-order-id"), 0));
	jwrite_copy(&w, "properties", properties.len ? properties : SPAN("{}"));
	jwrite_open(&w, "partition_specs", '[');
	specs_put_json(&w, context);
	jwrite_close(&w, ']');
	jwrite_copy(&w, "sort_orders", orders.len ? orders : SPAN("[]"));
	jwrite_close(&w, '}');
	return 0;
}

static int render_snapshot(const struct subject *subject, struct buffer *out,
			   struct error *err)
{
	SCOPED(buffer_release) struct buffer key = { 0 };
	struct span rest = snapshot_json(subject->snapshot);
	struct jscan_member member;
	struct jwrite w = { out };

	jwrite_open(&w, NULL, '{');
	while (jscan_next_member(&rest, &member)) {
		key.len = 0;
		jscan_unescape(&key, member.key);
		jwrite_key(&w, buffer_span(&key));
		if (span_is(member.key, "snapshot-id"))
			json_put_id(&w, NULL, subject->snapshot->id);
		else if (span_is(member.key, "parent-snapshot-id"))
			json_put_id(&w, NULL, subject->snapshot->parent_id);
		else
			jwrite_copy(&w, NULL, member.value);
	}
	jwrite_close(&w, '}');
	return buffer_check(&key, err);
}

const struct report table_json = { DEPENDS_ON_VERSION, render_table };
const struct report snapshot_json_file = { DEPENDS_ON_CONTEXT,
					   render_snapshot };
