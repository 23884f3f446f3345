/* Making a table's text safe inside each kind of text that we write. */
#pragma once

#include "model/base/buffer.h"

/* The length of the valid UTF-8 character that starts `s`, or 0. */
size_t utf8_length(struct span s);

/* For a TSV cell or a line of prose: \t, \n, \r, \\, and \xHH. */
void escape_line(struct buffer *out, struct span s);

/* A JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void escape_json(struct buffer *out, struct span s);

/* A CSV cell, in quotes if it needs them or is empty. */
void escape_csv(struct buffer *out, struct span s);

void escape_xml(struct buffer *out, struct span s);

/* Percent-encodes all but RFC 3986's unreserved characters and `keep`. */
void escape_url(struct buffer *out, struct span s, const char *keep);

void escape_hex(struct buffer *out, struct span s);
void escape_base64(struct buffer *out, struct span s);

/* 0 to 15, or -1. */
int hex_digit(char c);

/* Undoes percent-encoding. A stray '%' stands for itself. */
void unescape_percent(struct buffer *out, struct span s);

/* False unless the text is base64, with its padding or without. */
bool unescape_base64(struct buffer *out, struct span s);

/* Whether the text could go between JSON's quotes as it is, being ASCII. */
bool text_is_plain_json(struct span s);
bool text_is_plain_csv(struct span s);
