/*
 * A question, and what it means for rows of one schema: which of them count,
 * and which columns they keep. A selection is immutable, and its one identity
 * covers all that it changes about an answer.
 */
#pragma once

#include "model/base/memo.h"
#include "model/filter/column_name.h"
#include "model/filter/expression.h"
#include "model/table/schema.h"

enum question_step {
	STEP_WHERE,
	STEP_SELECT,
	STEP_LIMIT,
	STEP_KEY
};

/* The last step of a question, as it was typed. NULL is the empty question. */
struct question {
	enum question_step step;
	const char *text;
	const struct question *before;
};

bool question_has(const struct question *question, enum question_step step);

#define NO_LIMIT UINT64_MAX

/* False unless the text is a whole number, as people write them. */
bool question_parse_limit(const char *text, uint64_t *out);

/* The least of its limits. A selection knows nothing of them. */
uint64_t question_limit(const struct question *question);

enum change {
	CHANGE_NONE,
	CHANGE_DELETE,
	CHANGE_INSERT,
	/* Under a key: a delete and an insert that have the same. */
	CHANGE_UPDATE_BEFORE,
	CHANGE_UPDATE_AFTER,
	CHANGE_KINDS
};

/* As `_change_type` spells it. */
static inline const char *change_name(enum change change)
{
	static const char *const names[] = { "", "DELETE", "INSERT",
					     "UPDATE_BEFORE", "UPDATE_AFTER" };

	return names[change];
}

struct filter {
	const struct expression *expression;
	struct column_list columns; /* that its predicates test */
	struct digest identity;
};

struct selection {
	const struct memo *owner;
	struct digest identity;
	const struct filter *filter; /* NULL if every row counts */
	struct column_list columns;  /* of the answer */
	bool has_select;	     /* or else those are the schema's */
	/* It uses `_file` or `_pos`, which change when a row is only moved. */
	bool uses_place;
	bool uses_lineage; /* which a file's rows gain when its table does */

	/*
	 * If it uses `_change_type`, the selections in which that has each of
	 * its values; else NULL. `filter` then lets through what any does.
	 */
	const struct selection *sides[CHANGE_KINDS];

	/* What identifies a row, if anything. `columns` holds all of it. */
	struct column_list key;
	/* With a key: the same with no sides, and in which no rows pair up. */
	const struct selection *unpaired;
};

#define NO_KEY_ADVICE                                                          \
	"edits need a key, and the schema has no identifier fields; name one " \
	"with key/COLUMNS/"

enum keying {
	KEY_IF_ASKED,
	KEY_IGNORED,
	KEY_NEEDED /* the question's, or else the schema's identifier fields */
};

struct selection_query {
	struct cache *cache;
	const struct question *question;
	const struct schema *schema;
	/* Optional: columns to use in place of the schema's, and their memo. */
	const struct field *columns;
	const void *columns_owner;
	bool has_lineage, has_changes, is_stored;
	enum keying keying;
};

/*
 * Holds the selection, until selection_drop(). It is NULL if it would change
 * nothing. A question that is wrong is -EINVAL.
 */
MUST_CHECK int selection_get(const struct selection_query *query,
			     const struct selection **out, struct error *err);

/* All that follow accept NULL. */

/* The selection that judges rows with that change. */
static inline const struct selection *
selection_for(const struct selection *selection, enum change change)
{
	return selection && selection->sides[change] ?
		       selection->sides[change] :
		       selection;
}

/* The selection that finds the changes, before any are paired. */
static inline const struct selection *
selection_unpaired(const struct selection *selection)
{
	return selection && selection->unpaired ? selection->unpaired :
						  selection;
}

static inline const struct filter *
selection_filter(const struct selection *selection)
{
	return selection ? selection->filter : NULL;
}

static inline struct digest
selection_identity(const struct selection *selection)
{
	return selection ? selection->identity : (struct digest){ 0 };
}

/* Another hold. Gives its argument. */
const struct selection *selection_hold(const struct selection *selection);
void selection_drop(const struct selection *selection);
DEFINE_RELEASE(selection_release, const struct selection, selection_drop)
