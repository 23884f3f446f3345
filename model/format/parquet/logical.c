#include "model/format/parquet/logical.h"

#include "model/format/parquet/ids.h"

struct annotation {
	enum logical logical;
	bool is_utc;
	bool is_unsigned;
	int64_t scale; /* as in struct type */
	int64_t precision;
};

#define ON(physical) (1U << PHYSICAL_##physical)
#define ON_INTEGERS (ON(INT32) | ON(INT64))
#define ON_BYTES (ON(BYTES) | ON(FIXED))

static const struct {
	const char *name;
	enum type_kind kind;
	unsigned physicals; /* on which it makes sense */
	uint32_t width;	    /* if only one does */
} meanings[] = {
	[LOGICAL_STRANGE] = { "an unknown annotation" },
	[LOGICAL_STRING] = { "STRING", TYPE_STRING, ON_BYTES },
	[LOGICAL_MAP] = { "MAP" },
	[LOGICAL_LIST] = { "LIST" },
	[LOGICAL_ENUM] = { "ENUM", TYPE_STRING, ON_BYTES },
	[LOGICAL_DECIMAL] = { "DECIMAL", TYPE_DECIMAL, ON_INTEGERS | ON_BYTES },
	[LOGICAL_DATE] = { "DATE", TYPE_DATE, ON(INT32) },
	[LOGICAL_TIME] = { "TIME", TYPE_TIME, ON_INTEGERS },
	[LOGICAL_TIMESTAMP] = { "TIMESTAMP", TYPE_TIMESTAMP, ON(INT64) },
	[LOGICAL_INTERVAL] = { "INTERVAL" },
	[LOGICAL_INTEGER] = { "INT", TYPE_INT, ON_INTEGERS },
	[LOGICAL_NULL] = { "UNKNOWN", TYPE_UNKNOWN, ~0U },
	[LOGICAL_JSON] = { "JSON", TYPE_STRING, ON_BYTES },
	[LOGICAL_BSON] = { "BSON", TYPE_BINARY, ON_BYTES },
	[LOGICAL_UUID] = { "UUID", TYPE_UUID, ON(FIXED), 16 },
	[LOGICAL_FLOAT16] = { "FLOAT16", TYPE_FLOAT, ON(FIXED), 2 },
	[LOGICAL_VARIANT] = { "VARIANT" },
	[LOGICAL_GEOMETRY] = { "GEOMETRY", TYPE_GEOMETRY, ON(BYTES) },
	[LOGICAL_GEOGRAPHY] = { "GEOGRAPHY", TYPE_GEOMETRY, ON(BYTES) },
};

/* By ConvertedType, which is all that older writers record. */
static const struct annotation converted_types[] = {
	{ LOGICAL_STRING },
	{ LOGICAL_MAP },
	{ LOGICAL_MAP }, /* MAP_KEY_VALUE, where it stands in for MAP */
	{ LOGICAL_LIST },
	{ LOGICAL_ENUM },
	{ LOGICAL_DECIMAL },
	{ LOGICAL_DATE },
	{ LOGICAL_TIME, .scale = 3 },
	{ LOGICAL_TIME, .scale = 6 },
	{ LOGICAL_TIMESTAMP, .scale = 3, .is_utc = true },
	{ LOGICAL_TIMESTAMP, .scale = 6, .is_utc = true },
	{ LOGICAL_INTEGER, .is_unsigned = true },
	{ LOGICAL_INTEGER, .is_unsigned = true },
	{ LOGICAL_INTEGER, .is_unsigned = true },
	{ LOGICAL_INTEGER, .is_unsigned = true },
	{ LOGICAL_INTEGER },
	{ LOGICAL_INTEGER },
	{ LOGICAL_INTEGER },
	{ LOGICAL_INTEGER },
	{ LOGICAL_JSON },
	{ LOGICAL_BSON },
	{ LOGICAL_INTERVAL },
};

static const struct leaf_type bare_types[] = {
	{ { TYPE_BOOLEAN }, PHYSICAL_BOOLEAN, 0 },
	{ { TYPE_INT }, PHYSICAL_INT32, 4 },
	{ { TYPE_LONG }, PHYSICAL_INT64, 8 },
	{ { TYPE_TIMESTAMP }, PHYSICAL_INT96, 12 },
	{ { TYPE_FLOAT }, PHYSICAL_FLOAT, 4 },
	{ { TYPE_DOUBLE }, PHYSICAL_DOUBLE, 8 },
	{ { TYPE_BINARY }, PHYSICAL_BYTES, 0 },
	{ { TYPE_FIXED }, PHYSICAL_FIXED, 0 },
	{ { TYPE_UNSUPPORTED }, PHYSICAL_STRANGE, 0 },
};

static struct annotation from_logical(const struct thrift *choice)
{
	struct annotation a = { thrift_choice(choice) };
	struct thrift member, unit;

	if (a.logical == LOGICAL_STRANGE || a.logical >= LOGICAL_NONE)
		return (struct annotation){ LOGICAL_STRANGE };
	thrift_child(choice, a.logical, &member);
	if (a.logical == LOGICAL_DECIMAL) {
		a.scale = thrift_number(&member, DECIMAL_SCALE, -1);
		a.precision = thrift_number(&member, DECIMAL_PRECISION, -1);
	} else if (a.logical == LOGICAL_INTEGER) {
		a.is_unsigned = !thrift_number(&member, INTEGER_IS_SIGNED, 1);
	} else if (a.logical == LOGICAL_TIME ||
		   a.logical == LOGICAL_TIMESTAMP) {
		thrift_child(&member, TIME_UNIT, &unit);
		a.is_utc = thrift_number(&member, TIME_IS_UTC, 0);
		a.scale = 3 * thrift_choice(&unit);
		if (!a.scale || a.scale > 9)
			a.logical = LOGICAL_STRANGE;
	}
	return a;
}

static struct annotation read_annotation(const struct thrift *element)
{
	int64_t converted = thrift_number(element, ELEMENT_CONVERTED, -1);
	struct annotation a = { LOGICAL_NONE };
	struct thrift choice;

	thrift_child(element, ELEMENT_LOGICAL, &choice);
	if (choice.present) {
		a = from_logical(&choice);
		if (a.logical != LOGICAL_STRANGE)
			return a;
	}
	if (converted < 0)
		return a;
	if ((uint64_t)converted >= COUNT_OF(converted_types))
		return (struct annotation){ LOGICAL_STRANGE };
	a = converted_types[converted];
	if (a.logical == LOGICAL_DECIMAL) {
		a.scale = thrift_number(element, ELEMENT_SCALE, 0);
		a.precision = thrift_number(element, ELEMENT_PRECISION, -1);
	}
	return a;
}

enum type_kind logical_group_kind(const struct thrift *element)
{
	switch (read_annotation(element).logical) {
	case LOGICAL_LIST:
		return TYPE_LIST;
	case LOGICAL_MAP:
		return TYPE_MAP;
	case LOGICAL_VARIANT:
		return TYPE_VARIANT;
	default:
		return TYPE_STRUCT;
	}
}

static bool suits(struct annotation a, const struct leaf_type *leaf)
{
	uint32_t width = meanings[a.logical].width;
	int64_t most_digits =
		ON_INTEGERS >> leaf->physical & 1 ? 18 : DECIMAL_MAX_DIGITS;

	if (a.logical == LOGICAL_DECIMAL &&
	    (a.precision < 1 || a.precision > most_digits || a.scale < 0 ||
	     a.scale > DECIMAL_MAX_DIGITS))
		return false;
	return (meanings[a.logical].physicals >> leaf->physical & 1) &&
	       (!width || width == leaf->width);
}

static struct type annotated_type(struct annotation a,
				  const struct leaf_type *leaf)
{
	if (a.logical == LOGICAL_INTEGER)
		return a.is_unsigned ? (struct type){ TYPE_LONG } : leaf->type;
	if (a.logical == LOGICAL_TIMESTAMP && a.is_utc)
		return (struct type){ TYPE_TIMESTAMPTZ, (unsigned)a.scale };
	return (struct type){ meanings[a.logical].kind, (unsigned)a.scale,
			      (unsigned)a.precision };
}

int logical_leaf_type(const struct thrift *element, struct leaf_type *out,
		      struct error *err)
{
	int64_t physical = thrift_number(element, ELEMENT_PHYSICAL, -1);
	int64_t length = thrift_number(element, ELEMENT_LENGTH, 0);
	struct annotation a = read_annotation(element);

	*out = bare_types[MIN((uint64_t)physical, PHYSICAL_STRANGE)];
	if (physical == PHYSICAL_FIXED) {
		if (length < 1 || length > INT32_MAX)
			return error_damaged(err, "its length is out of range");
		out->width = out->type.length = (uint32_t)length;
	}
	if (a.logical == LOGICAL_NONE || out->physical == PHYSICAL_STRANGE)
		return 0;
	out->annotation = meanings[a.logical].name;
	out->is_unsigned = a.is_unsigned;
	out->type = suits(a, out) ? annotated_type(a, out) :
				    (struct type){ TYPE_UNSUPPORTED };
	return 0;
}
