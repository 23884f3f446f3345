/* The input is what a Hive metastore sends, which arrives a little at a time.
 */
#include "model/catalog/hive/wire.h"
#include "tests/fuzz/fuzz.h"

#define PIECE_BYTES 7
#define FIELD_IDS 10
#define DEPTH 5

static int receive(void *context, struct buffer *bytes, struct error *err)
{
	struct span *rest = context;
	size_t len = MIN(rest->len, PIECE_BYTES);

	if (!len)
		return error_set(err, -ECONNRESET, "closed");
	buffer_append(bytes, rest->data, len);
	*rest = span_after(*rest, len);
	return buffer_check(bytes, err);
}

/* Takes a value as every type, and touches the bytes that come of it. */
static void explore(struct wire_value value, unsigned depth)
{
	struct wire_value rest = wire_items(value), item;

	if (!value.type || !depth)
		return;
	wire_int32(value);
	digest_of(wire_text(value));
	digest_of(wire_lookup(value, "table_type"));
	while (wire_next(&rest, &item))
		explore(item, depth - 1);
	if (rest.bytes.len) /* a loop over batches would then never end */
		abort();
	for (int id = 0; id < FIELD_IDS; id++)
		explore(wire_field(value, id), depth - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(buffer_release) struct buffer bytes = { 0 };
	struct span rest = { (const char *)data, size };
	const struct wire_input input = { &bytes, receive, &rest };
	struct wire_reply reply;
	struct error err;

	if (wire_receive(&input, &reply, &err) == 0) {
		digest_of(reply.method);
		explore(reply.body, DEPTH);
	}
	return 0;
}
