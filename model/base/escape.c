#include "model/base/escape.h"

#include "model/base/bytescan.h"

size_t utf8_length(struct span s)
{
	static const uint32_t lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t first = (uint8_t)s.data[0];
	size_t len = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
	uint32_t code = first & (0x7fU >> len);

	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first > 0xf4 || len > s.len)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((s.data[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | ((uint8_t)s.data[i] & 0x3f);
	}
	return code < lowest[len] || code > 0x10ffff ||
			       (code >= 0xd800 && code <= 0xdfff) ?
		       0 :
		       len;
}

/* The letter that follows a backslash for `c`, or 0. */
static char escape_letter(char c)
{
	switch (c) {
	case '\t':
		return 't';
	case '\n':
		return 'n';
	case '\r':
		return 'r';
	case '\\':
		return '\\';
	default:
		return 0;
	}
}

/* Copies the leading characters that need no thought. False at the end. */
static bool copy_plain(struct buffer *out, struct span *s)
{
	size_t plain = bytescan_json(*s);

	if (!s->len)
		return false;
	buffer_append(out, s->data, plain);
	*s = span_after(*s, plain);
	return s->len > 0;
}

static bool is_control(struct span s, size_t len)
{
	uint8_t first = (uint8_t)s.data[0];

	/* Terminals obey U+0080 to U+009F too. */
	return first < 0x20 || first == 0x7f ||
	       (len == 2 && first == 0xc2 && (uint8_t)s.data[1] < 0xa0);
}

void escape_line(struct buffer *out, struct span s)
{
	while (copy_plain(out, &s)) {
		size_t len = utf8_length(s);

		if (escape_letter(s.data[0])) {
			buffer_printf(out, "\\%c", escape_letter(s.data[0]));
		} else if (!len || is_control(s, len)) {
			buffer_printf(out, "\\x%02x", (uint8_t)s.data[0]);
			len = 1;
		} else {
			buffer_append(out, s.data, len);
		}
		s = span_after(s, len);
	}
}

void escape_json(struct buffer *out, struct span s)
{
	buffer_putc(out, '"');
	while (copy_plain(out, &s)) {
		size_t len = utf8_length(s);
		char pair[] = { '\\', escape_letter(s.data[0]) };

		if (s.data[0] == '"')
			pair[1] = '"';
		if (pair[1])
			buffer_append(out, pair, sizeof(pair));
		else if (!len)
			buffer_puts(out, "\\ufffd");
		else if ((uint8_t)s.data[0] < 0x20)
			buffer_printf(out, "\\u%04x", (unsigned)s.data[0]);
		else
			buffer_append(out, s.data, len);
		s = span_after(s, MAX(len, 1));
	}
	buffer_putc(out, '"');
}

void escape_csv(struct buffer *out, struct span s)
{
	if (s.len && text_is_plain_csv(s)) {
		buffer_put(out, s);
		return;
	}
	buffer_putc(out, '"');
	for (const char *quote;
	     s.len && (quote = memchr(s.data, '"', s.len));) {
		struct span head = span_between(s.data, quote + 1);

		buffer_put(out, head);
		buffer_putc(out, '"');
		s = span_after(s, head.len);
	}
	buffer_put(out, s);
	buffer_putc(out, '"');
}

void escape_xml(struct buffer *out, struct span s)
{
	while (s.len) {
		size_t len = utf8_length(s);
		/* XML has no way to write U+FFFE and U+FFFF. */
		bool illegal = span_starts(s, SPAN("\xef\xbf\xbe")) ||
			       span_starts(s, SPAN("\xef\xbf\xbf"));

		if (!len || illegal || is_control(s, len))
			buffer_puts(out, "&#xfffd;");
		else if (strchr("<>&\"'", s.data[0]))
			buffer_printf(out, "&#%d;", s.data[0]);
		else
			buffer_append(out, s.data, len);
		s = span_after(s, MAX(len, 1));
	}
}

void escape_url(struct buffer *out, struct span s, const char *keep)
{
	for (size_t i = 0; i < s.len; i++) {
		char c = s.data[i];

		if ((c >= '0' && c <= '9') ||
		    ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
		    (c && (strchr("-._~", c) || strchr(keep, c))))
			buffer_putc(out, c);
		else
			buffer_printf(out, "%%%02X", (uint8_t)c);
	}
}

void escape_hex(struct buffer *out, struct span s)
{
	char *room = buffer_extend(out, 2 * s.len);

	for (size_t i = 0; room && i < s.len; i++) {
		*room++ = "0123456789abcdef"[(uint8_t)s.data[i] >> 4];
		*room++ = "0123456789abcdef"[s.data[i] & 15];
	}
}

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklm"
				    "nopqrstuvwxyz0123456789+/";

void escape_base64(struct buffer *out, struct span s)
{
	for (size_t at = 0; at < s.len; at += 3) {
		size_t len = MIN(s.len - at, 3);
		uint32_t group = 0;

		for (size_t i = 0; i < len; i++)
			group |= (uint32_t)(uint8_t)s.data[at + i]
				 << (16 - 8 * i);
		for (size_t i = 0; i <= len; i++)
			buffer_putc(out,
				    base64_digits[group >> (18 - 6 * i) & 63]);
		buffer_repeat(out, '=', 3 - len);
	}
}

bool unescape_base64(struct buffer *out, struct span s)
{
	uint32_t group = 0;
	unsigned bits = 0;

	while (span_ends(s, SPAN("=")))
		s.len--;
	for (size_t i = 0; i < s.len; i++) {
		const char *digit = strchr(base64_digits, s.data[i]);

		if (!digit || !*digit)
			return false;
		group = group << 6 | (uint32_t)(digit - base64_digits);
		bits += 6;
		if (bits >= 8) {
			bits -= 8;
			buffer_putc(out, (char)(group >> bits));
		}
	}
	return bits < 6;
}

int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 :
							-1;
}

void unescape_percent(struct buffer *out, struct span s)
{
	for (size_t i = 0; i < s.len; i++) {
		char c = s.data[i];

		if (c == '%' && s.len - i > 2 &&
		    hex_digit(s.data[i + 1]) >= 0 &&
		    hex_digit(s.data[i + 2]) >= 0) {
			c = (char)(hex_digit(s.data[i + 1]) * 16 +
				   hex_digit(s.data[i + 2]));
			i += 2;
		}
		buffer_putc(out, c);
	}
}

bool text_is_plain_json(struct span s)
{
	return bytescan_json(s) == s.len;
}

bool text_is_plain_csv(struct span s)
{
	return bytescan_csv(s) == s.len;
}
