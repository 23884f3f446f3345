/* Counts, sizes, times and names as reports put them to people. */
#pragma once

#include "fs/report/report.h"
#include "model/base/calendar.h"
#include "model/base/escape.h"
#include "model/base/jwrite.h"

/* Each is null if unknown. An id is a string, which jq cannot round. */
void json_put_id(struct jwrite *w, const char *key, int128_t snapshot_id);
void json_put_count(struct jwrite *w, const char *key, int64_t count);

/* A few words, returned by value so that they fit into a printf. */
struct phrase {
	char text[96];
};

struct phrase humanize_count(int64_t count); /* 1,234; "?" if unknown */
struct phrase humanize_counted(int64_t count, const char *noun); /* 2 files */
struct phrase humanize_bytes(int64_t bytes);			 /* 1.2 MiB */
struct phrase humanize_id(int128_t snapshot_id);
struct phrase humanize_time(int64_t time_ms);

/* The text of a JSON value, made safe for a line of prose. */
void put_json_text(struct buffer *out, struct span json);

/* Such as "spark 3.5.1", or nothing. */
void put_engine(struct buffer *out, const struct snapshot_summary *summary);

/* The snapshot's refs, as git shows them: "main, tag: v1". */
void put_refs(struct buffer *out, const struct metadata *metadata,
	      const struct snapshot *snapshot);

/* Appends spaces until the text from `start` is `width` characters wide. */
void pad_from(struct buffer *out, size_t start, size_t width);
size_t text_width(struct span text);
