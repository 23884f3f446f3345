/* Raw files and links. */
#include "fs/tree/kinds.h"

/* A location names the same bytes in every version. */
static bool never(const struct node *node, const struct metadata *now)
{
	(void)node;
	(void)now;
	return false;
}

const struct node_kind raw_kind = { .type = NODE_FILE, .has_moved = never };
const struct node_kind link_kind = { .type = NODE_LINK };

int raw_bind_location(struct node *node, const struct metadata *version,
		      struct span location, int64_t recorded_size,
		      struct error *err)
{
	node->kind = &raw_kind;
	node->recorded_size = (uint64_t)MAX(recorded_size, 1);
	node_bind_context(node, version);
	/* This replaces all that the identity has had from the path. */
	node->identity = version->context->incarnation;
	digest_add_span(&node->identity, location);
	return node_keep(node, location, &node->target, err);
}

int raw_bind(struct node *node, const struct metadata *version,
	     struct span recorded, int64_t recorded_size, struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };

	TRY(locator_resolve(&version->context->locator, recorded, &location,
			    err));
	return raw_bind_location(node, version, buffer_span(&location),
				 recorded_size, err);
}

int link_bind(struct node *node, const struct buffer *target, struct error *err)
{
	TRY(buffer_check(target, err));
	node->kind = &link_kind;
	node->size = target->len;
	digest_add_span(&node->identity, buffer_span(target));
	return node_keep(node, buffer_span(target), &node->target, err);
}

int link_bind_snapshot(struct node *node, const struct metadata *version,
		       const char *prefix, const struct snapshot *snapshot,
		       struct error *err)
{
	SCOPED(buffer_release) struct buffer target = { 0 };

	buffer_puts(&target, prefix);
	snapshot_put_name(&target, snapshot);
	node_bind_version(node, version);
	node->modified_ms = snapshot->timestamp_ms;
	return link_bind(node, &target, err);
}
