#include "model/format/orc/lzo.h"

#include "model/base/cursor.h"

/* Far matches count from here, and the one that adds nothing ends a block. */
#define FAR_DISTANCE 16384

struct output {
	char *data;
	size_t len;
	size_t capacity;
};

/* Copies `len` bytes from `distance` back, then `literals` from the input. */
struct instruction {
	size_t len;
	size_t distance;
	size_t literals;
	bool ends;
};

/* The bits of `code` under `mask`; if those are zero, more bytes follow. */
static size_t take_length(struct cursor *in, size_t code, size_t mask)
{
	size_t len = mask, byte;

	if (code & mask)
		return code & mask;
	while (!(byte = cursor_byte(in)) && !in->failed)
		len += 255;
	return len + byte;
}

/* A code below 16 depends on how many literals came just before it. */
static struct instruction take_instruction(struct cursor *in, size_t before)
{
	size_t code = cursor_byte(in), len, word, far;

	if (code >= 64) {
		word = (size_t)cursor_byte(in) << 3 | (code >> 2 & 7);
		return (struct instruction){ (code >> 5) + 1, word + 1,
					     code & 3 };
	}
	if (code >= 16) {
		len = take_length(in, code, code >= 32 ? 31 : 7) + 2;
		word = cursor_little(in, 2);
		if (code >= 32)
			return (struct instruction){ len, (word >> 2) + 1,
						     word & 3 };
		far = (code & 8) << 11 | word >> 2;
		return (struct instruction){ len, FAR_DISTANCE + far, word & 3,
					     .ends = !far };
	}
	if (!before)
		return (struct instruction){
			.literals = take_length(in, code, 15) + 3
		};
	word = (size_t)cursor_byte(in) << 2 | code >> 2;
	return before < 4 ? (struct instruction){ 2, word + 1, code & 3 } :
			    (struct instruction){ 3, word + 2049, code & 3 };
}

static int execute(struct instruction step, struct cursor *in,
		   struct output *out)
{
	struct span literals = cursor_take(in, step.literals);
	char *to = out->data + out->len;

	if (in->failed || step.distance > out->len)
		return -EBADMSG;
	if (step.len + literals.len > out->capacity - out->len)
		return -ENOSPC;
	if (step.distance >= step.len)
		memcpy(to, to - step.distance, step.len);
	else /* the match repeats its own beginning */
		for (size_t i = 0; i < step.len; i++)
			to[i] = (to - step.distance)[i];
	memcpy(to + step.len, literals.data, literals.len);
	out->len += step.len + literals.len;
	return 0;
}

static int unpack_block(struct cursor *in, struct output *out)
{
	struct instruction step = { 0 };

	/* Nothing can match yet, so the high codes stand for literals. */
	if (*in->at > 17)
		step.literals = cursor_byte(in) - 17U;
	while (!step.ends) {
		TRY(execute(step, in, out));
		step = take_instruction(in, step.literals);
	}
	return in->failed ? -EBADMSG : 0;
}

int lzo_unpack(struct span in, char *out, size_t capacity, size_t *len,
	       struct error *err)
{
	struct cursor packed = cursor_over(in);
	struct output output = { .data = out, .capacity = capacity };

	while (cursor_left(&packed)) {
		int rc = unpack_block(&packed, &output);

		if (rc < 0)
			return error_set(err, rc, "LZO data is %s",
					 rc == -ENOSPC ?
						 "longer than recorded" :
						 "corrupt or cut short");
	}
	*len = output.len;
	return 0;
}
