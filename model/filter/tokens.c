#include "model/filter/tokens.h"

#include <strings.h>

#include "model/base/escape.h"

static struct span skip_space(struct span text)
{
	while (text.len && text.data[0] && strchr(" \t\r\n", text.data[0]))
		text = span_after(text, 1);
	return text;
}

/* How much of the text can stand without quotes, up to any `stop`. */
static struct span bare_part(struct span text, const char *stop)
{
	struct span rest = text;

	while (rest.len && !strchr(" \t\r\n'\"`,()[]=<>", rest.data[0]) &&
	       !span_starts(rest, SPAN("!=")) &&
	       !span_starts(rest, span_of(stop)))
		rest = span_after(rest, 1);
	return span_between(text.data, rest.data);
}

bool token_take_symbol(struct span *text, const char *symbol)
{
	struct span rest = skip_space(*text);

	if (!span_skip(&rest, span_of(symbol)))
		return false;
	*text = rest;
	return true;
}

bool token_take_keyword(struct span *text, const char *keyword)
{
	struct span rest = skip_space(*text), word = bare_part(rest, " ");

	if (word.len != strlen(keyword) ||
	    strncasecmp(word.data, keyword, word.len) != 0)
		return false;
	*text = span_after(rest, word.len);
	return true;
}

/* The text starts with a quote, which stands for itself where it is doubled. */
static int take_quoted(struct span *text, struct buffer *out, struct error *err)
{
	const struct span quote = { text->data, 1 }, whole = *text;

	*text = span_after(*text, 1);
	for (;;) {
		if (!memchr(text->data, quote.data[0], text->len))
			return error_question(err,
					      "the quote is not closed in %.*s",
					      SPAN_ARG(whole));
		buffer_put(out, span_split(text, quote.data[0]));
		if (!span_skip(text, quote))
			return 0;
		buffer_put(out, quote);
	}
}

static void take_bare(struct span *text, struct span piece,
		      struct value_token *out)
{
	size_t before = out->text.len, percents = 0, escapes;

	unescape_percent(&out->text, piece);
	escapes = (piece.len - (out->text.len - before)) / 2;
	for (size_t i = 0; i < piece.len; i++)
		percents += piece.data[i] == '%';
	out->has_escape |= escapes > 0;
	out->has_stray_percent |= percents > escapes;
	*text = span_after(*text, piece.len);
}

/* Editors put these in, and as part of a value they would find nothing. */
static bool starts_with_curly_quote(struct span text)
{
	return span_starts(text, SPAN("\u2018")) ||
	       span_starts(text, SPAN("\u2019")) ||
	       span_starts(text, SPAN("\u201c"));
}

/* So would the operators of shells, patterns and other languages. */
static int refuse_foreign_operator(struct span piece, struct error *err)
{
	for (size_t i = 0; i < piece.len; i++)
		if (strchr(i ? "*?|&;{}\\" : "*?|&;{}\\!~", piece.data[i]))
			return error_question(
				err,
				"%c is no operator here; write LIKE, OR, AND, "
				"!= or null, or put the text in 'quotes'",
				piece.data[i]);
	return 0;
}

int token_take_value(struct span *text, struct value_token *out,
		     struct error *err)
{
	const char *start = text->data;

	*out = (struct value_token){ .text = out->text };
	out->text.len = 0;
	if (span_starts(*text, SPAN("\"")) || starts_with_curly_quote(*text))
		return error_question(
			err, "a value goes in plain 'single quotes', at %.*s",
			SPAN_ARG(*text));
	for (;;) {
		struct span piece = bare_part(*text, "..");

		if (piece.len) {
			TRY(refuse_foreign_operator(piece, err));
			take_bare(text, piece, out);
		} else if (span_starts(*text, SPAN("'"))) {
			out->is_quoted = true;
			TRY(take_quoted(text, &out->text, err));
		} else {
			TRY(buffer_check(&out->text, err));
			return text->data != start;
		}
	}
}

int token_take_name(struct span *text, struct buffer *out, struct error *err)
{
	const char *start;

	*text = skip_space(*text);
	start = text->data;
	out->len = 0;
	for (;;) {
		struct span piece = bare_part(*text, ".");

		if (piece.len) {
			unescape_percent(out, piece);
			*text = span_after(*text, piece.len);
		} else if (span_starts(*text, SPAN("\"")) ||
			   span_starts(*text, SPAN("`"))) {
			TRY(take_quoted(text, out, err));
		} else if (span_skip(text, SPAN("."))) {
			buffer_putc(out, '\0');
		} else {
			TRY(buffer_check(out, err));
			return text->data != start;
		}
	}
}

int token_expected(struct span text, const char *wanted, struct error *err)
{
	text = skip_space(text);
	if (!text.len)
		return error_question(err, "expected %s at the end", wanted);
	return error_question(err, "expected %s at: %.*s", wanted,
			      SPAN_ARG(text));
}
