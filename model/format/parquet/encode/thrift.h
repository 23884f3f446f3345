/* Writing Thrift's compact protocol. Failure sticks to the buffer. */
#pragma once

#include "model/base/buffer.h"
#include "model/format/parquet/thrift.h"

/* One struct. Its fields must be put in rising order, at most 15 apart. */
struct thrift_writer {
	struct buffer *out;
	unsigned last_id;
};

void thrift_put_bool(struct thrift_writer *w, unsigned id, bool value);
void thrift_put_i32(struct thrift_writer *w, unsigned id, int64_t value);
void thrift_put_i64(struct thrift_writer *w, unsigned id, uint64_t value);
void thrift_put_string(struct thrift_writer *w, unsigned id, struct span text);

/* Begins a field that is a struct, which must end before `w` goes on. */
struct thrift_writer thrift_put_struct(struct thrift_writer *w, unsigned id);
void thrift_end(struct thrift_writer *w);

/* A struct without fields, as most members of unions are. */
void thrift_put_empty(struct thrift_writer *w, unsigned id);

/* Begins a list. Its items follow: as below, or each by a writer of its own. */
void thrift_put_list(struct thrift_writer *w, unsigned id, enum wire type,
		     uint64_t count);
void thrift_add_number(struct buffer *out, int64_t value);
void thrift_add_string(struct buffer *out, struct span text);

void thrift_add_varint(struct buffer *out, uint64_t value);
