/*
 * Thrift's binary protocol, without frames. A message does not say how long it
 * is, so it is checked as it arrives, and ends where its outer struct does.
 * After that, values are spans of it, and one of an unexpected type is as good
 * as absent.
 */
#pragma once

#include "model/base/buffer.h"

enum wire_type {
	WIRE_STOP, /* also what is absent */
	WIRE_BOOL = 2,
	WIRE_BYTE,
	WIRE_DOUBLE,
	WIRE_I16 = 6,
	WIRE_I32 = 8,
	WIRE_I64 = 10,
	WIRE_STRING,
	WIRE_STRUCT,
	WIRE_MAP,
	WIRE_SET,
	WIRE_LIST,
};

struct wire_value {
	uint8_t type;
	struct span bytes;
};

/* A message on its way in. */
struct wire_input {
	struct buffer *bytes;
	/* Appends at least one more byte, or fails. */
	int (*receive)(void *context, struct buffer *bytes, struct error *err);
	void *context;
};

struct wire_reply {
	bool is_exception; /* of Thrift itself, and not of the method */
	struct span method;
	struct wire_value body; /* a struct */
};

/* Receives one whole reply, which borrows `input->bytes`. */
MUST_CHECK int wire_receive(const struct wire_input *input,
			    struct wire_reply *out, struct error *err);

struct wire_value wire_field(struct wire_value structure, int id);
struct span wire_text(struct wire_value string);
int32_t wire_int32(struct wire_value number);

/* The string under `key` in a map of strings. */
struct span wire_lookup(struct wire_value map, const char *key);

/* Takes the next item of a list: `rest` starts as wire_items() of it. */
struct wire_value wire_items(struct wire_value list);
bool wire_next(struct wire_value *rest, struct wire_value *item);

/* A call is its head, and then a struct: fields, and wire_put_stop(). */
void wire_put_call(struct buffer *out, const char *method);
void wire_put_field(struct buffer *out, enum wire_type type, int id);
void wire_put_stop(struct buffer *out);
void wire_put_int32(struct buffer *out, uint32_t number);
void wire_put_text(struct buffer *out, struct span text);
/* The items follow. */
void wire_put_list(struct buffer *out, enum wire_type type, size_t count);

/* A field and its value. */
void wire_put_text_field(struct buffer *out, int id, struct span text);
