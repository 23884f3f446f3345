/*
 * The words of a question. Each function takes from the front of `text`, after
 * any white space, and leaves it alone if what is asked for is not there.
 */
#pragma once

#include "model/base/buffer.h"

/* A question that is wrong is -EINVAL. */
#define error_question(err, ...) error_set(err, -EINVAL, __VA_ARGS__)

bool token_take_symbol(struct span *text, const char *symbol);

/* A whole word, in any letter case. */
bool token_take_keyword(struct span *text, const char *keyword);

/* A value, made of quoted and bare pieces that touch. Starts zeroed. */
struct value_token {
	struct buffer text; /* decoded */
	bool is_quoted;	    /* at least in part */
	/* Among its bare pieces. */
	bool has_escape, has_stray_percent;
};

/* Gives 1 with the token replaced, or 0. It skips no white space. */
MUST_CHECK int token_take_value(struct span *text, struct value_token *out,
				struct error *err);

static inline void value_token_release(struct value_token *token)
{
	buffer_release(&token->text);
}

/* Gives 1 with a column's name in `out`, a NUL between its steps, or 0. */
MUST_CHECK int token_take_name(struct span *text, struct buffer *out,
			       struct error *err);

/* The error for text that does not go on with `wanted`. */
MUST_CHECK int token_expected(struct span text, const char *wanted,
			      struct error *err);
