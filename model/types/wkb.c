#include "model/types/wkb.h"

#include <math.h>

#include "model/base/cursor.h"
#include "model/base/digits.h"
#include "model/base/limits.h"

/* PostGIS marks dimensions with flags, where ISO adds thousands to the kind. */
#define EXTENDED_Z 0x80000000U
#define EXTENDED_M 0x40000000U
#define EXTENDED_SRID 0x20000000U

enum kind {
	KIND_ANY,
	KIND_POINT,
	KIND_LINE,
	KIND_POLYGON,
	KIND_MULTI_POINT,
	KIND_MULTI_LINE,
	KIND_MULTI_POLYGON,
	KIND_COLLECTION,
};

enum {
	HAS_Z = 1,
	HAS_M = 2
};

struct geometry {
	enum kind kind;
	unsigned extras; /* HAS_Z and HAS_M */
	bool big_endian;
};

static const struct {
	const char *name;
	enum kind member;
} kinds[] = {
	[KIND_POINT] = { "POINT" },
	[KIND_LINE] = { "LINESTRING" },
	[KIND_POLYGON] = { "POLYGON", KIND_LINE },
	[KIND_MULTI_POINT] = { "MULTIPOINT", KIND_POINT },
	[KIND_MULTI_LINE] = { "MULTILINESTRING", KIND_LINE },
	[KIND_MULTI_POLYGON] = { "MULTIPOLYGON", KIND_POLYGON },
	[KIND_COLLECTION] = { "GEOMETRYCOLLECTION", KIND_ANY },
};

static int put_body(struct buffer *out, struct cursor *in, struct geometry g,
		    unsigned depth, struct error *err);

static int check_whole(const struct cursor *in, struct error *err)
{
	return in->failed ? error_damaged(err, "a geometry is cut short") : 0;
}

static uint64_t take(struct cursor *in, struct geometry g, size_t width)
{
	return g.big_endian ? cursor_big(in, width) : cursor_little(in, width);
}

static int take_header(struct cursor *in, struct geometry *g, struct error *err)
{
	uint8_t order = cursor_byte(in);
	uint32_t code, iso;

	*g = (struct geometry){ .big_endian = order == 0 };
	code = (uint32_t)take(in, *g, 4);
	iso = code & ~(EXTENDED_Z | EXTENDED_M | EXTENDED_SRID);
	if (order > 1)
		return error_damaged(err, "a geometry has the byte order %u",
				     order);
	if (code & EXTENDED_SRID)
		cursor_take(in, 4);
	TRY(check_whole(in, err));
	if (iso >= 4000 || !(iso % 1000) || iso % 1000 > KIND_COLLECTION)
		return error_set(err, -ENOTSUP,
				 "the geometry type %u is not supported", iso);
	g->kind = iso % 1000;
	g->extras = iso / 1000 | (code & EXTENDED_Z ? HAS_Z : 0) |
		    (code & EXTENDED_M ? HAS_M : 0);
	return 0;
}

static unsigned dimensions(struct geometry g)
{
	return 2 + (unsigned)__builtin_popcount(g.extras);
}

static void put_position(struct buffer *out, struct cursor *in,
			 struct geometry g)
{
	for (unsigned i = 0; i < dimensions(g); i++) {
		double number = real_from_bits(take(in, g, 8));
		char room[DIGITS_MAX];
		struct span text =
			span_between(room, digits_real(room, number));

		if (span_ends(text, SPAN(".0")))
			text.len -= 2;
		if (i)
			buffer_putc(out, ' ');
		buffer_put(out, text);
	}
}

/* A point has no count, so the empty one is written as NaNs. */
static void put_point(struct buffer *out, struct cursor *in, struct geometry g)
{
	struct cursor ahead = *in;
	bool empty = true;

	for (unsigned i = 0; i < dimensions(g); i++)
		empty &= isnan(real_from_bits(take(&ahead, g, 8))) != 0;
	if (empty) {
		*in = ahead;
		buffer_puts(out, "EMPTY");
		return;
	}
	buffer_putc(out, '(');
	put_position(out, in, g);
	buffer_putc(out, ')');
}

static int put_named(struct buffer *out, struct cursor *in, unsigned depth,
		     struct error *err)
{
	static const char *const extras[] = { " ", " Z ", " M ", " ZM " };
	struct geometry g;

	if (depth > LIMIT_DEPTH)
		return error_limit(err, "a geometry's nesting", LIMIT_DEPTH);
	TRY(take_header(in, &g, err));
	buffer_puts(out, kinds[g.kind].name);
	buffer_puts(out, extras[g.extras]);
	return put_body(out, in, g, depth, err);
}

static int put_member(struct buffer *out, struct cursor *in, struct geometry g,
		      unsigned depth, struct error *err)
{
	struct geometry member = g;

	switch (g.kind) {
	case KIND_LINE:
		put_position(out, in, g);
		return check_whole(in, err);
	case KIND_POLYGON: /* a ring is a line without a header */
		member.kind = KIND_LINE;
		return put_body(out, in, member, depth, err);
	case KIND_COLLECTION:
		return put_named(out, in, depth + 1, err);
	default:
		TRY(take_header(in, &member, err));
		if (member.kind != kinds[g.kind].member ||
		    member.extras != g.extras)
			return error_damaged(
				err, "a %s has a member of another type",
				kinds[g.kind].name);
		return put_body(out, in, member, depth, err);
	}
}

static int put_body(struct buffer *out, struct cursor *in, struct geometry g,
		    unsigned depth, struct error *err)
{
	uint64_t count;

	if (g.kind == KIND_POINT) {
		put_point(out, in, g);
		return check_whole(in, err);
	}
	count = take(in, g, 4);
	for (uint64_t i = 0; i < count; i++) {
		buffer_puts(out, i ? ", " : "(");
		TRY(put_member(out, in, g, depth, err));
	}
	buffer_puts(out, count ? ")" : "EMPTY");
	return check_whole(in, err);
}

int wkb_put_text(struct buffer *out, struct span wkb, struct error *err)
{
	struct cursor in = cursor_over(wkb);

	TRY(put_named(out, &in, 0, err));
	if (cursor_left(&in))
		return error_damaged(err, "a geometry has %zu bytes left over",
				     cursor_left(&in));
	return buffer_check(out, err);
}
