#include "model/filter/selection.h"

#include "model/base/jscan.h"
#include "model/filter/filter_parse.h"
#include "model/filter/tokens.h"

/* A selection, with those for its sides, and all that they point to. */
struct bound_question {
	struct memo memo;
	struct selection selections[CHANGE_KINDS];
	struct filter filters[CHANGE_KINDS];
	struct selection unpaired; /* borrows from the first of those */
	struct schema *schema;
	const void *columns_owner;
	struct arena arena;
};

struct binder {
	struct column_scope scope;
	struct filter_parser parser;
	struct selection *selection;
	struct filter *filter;
};

static const struct question *last_step(const struct question *question,
					enum question_step step)
{
	while (question && question->step != step)
		question = question->before;
	return question;
}

bool question_has(const struct question *question, enum question_step step)
{
	return last_step(question, step);
}

bool question_parse_limit(const char *text, uint64_t *out)
{
	struct span rest = span_trim(span_of(text));
	size_t digits = 0;

	for (*out = 0; rest.len; rest = span_after(rest, 1)) {
		unsigned digit = (unsigned)(rest.data[0] - '0');

		/* A separator counts only where it sets off thousands. */
		if (digits && strchr(",_", rest.data[0]) && rest.len % 4 == 0)
			continue;
		if (digit > 9 || ++digits > 18)
			return false;
		*out = *out * 10 + digit;
	}
	return digits;
}

uint64_t question_limit(const struct question *question)
{
	uint64_t least = NO_LIMIT, limit;

	for (; question; question = question->before)
		if (question->step == STEP_LIMIT &&
		    question_parse_limit(question->text, &limit))
			least = MIN(least, limit);
	return least;
}

/* Has `take` take each of some columns, which have commas between them. */
static int bind_list(struct binder *b, struct span text,
		     int (*take)(struct binder *b, struct span *text,
				 struct error *err),
		     struct error *err)
{
	do
		TRY(take(b, &text, err));
	while (token_take_symbol(&text, ","));
	return span_trim(text).len ?
		       token_expected(text,
				      "a comma (a name with a space needs "
				      "\"double quotes\")",
				      err) :
		       0;
}

static int select_column(struct binder *b, struct span *text, struct error *err)
{
	struct column_path path;
	size_t index;

	if (token_take_symbol(text, "*"))
		return column_list_add_all(&b->selection->columns,
					   b->scope.columns, err);
	TRY(column_take(&b->scope, text, &path, err));
	/* Wherever there is a change type, it leads the row already. */
	if (column_path_end(&path)->id == COLUMN_CHANGE_TYPE)
		return 0;
	return column_list_add(&b->selection->columns, &path, b->parser.arena,
			       &index, err);
}

static int bind_select(struct binder *b, struct span text, struct error *err)
{
	if (b->selection->has_select)
		return error_question(err, "a question takes only one select");
	b->selection->has_select = true;
	return bind_list(b, text, select_column, err);
}

/* Rows that differ only in their keys are different, so they must show it. */
static int add_to_key(struct binder *b, const struct column_path *path,
		      struct error *err)
{
	struct selection *selection = b->selection;
	struct arena *arena = b->parser.arena;
	size_t index;

	TRY(column_list_add(&selection->key, path, arena, &index, err));
	if (field_find(&selection->columns.flat, column_path_end(path)->id))
		return 0;
	selection->has_select = true;
	return column_list_add(&selection->columns, path, arena, &index, err);
}

static int key_column(struct binder *b, struct span *text, struct error *err)
{
	struct column_path path;

	TRY(column_take(&b->scope, text, &path, err));
	if (column_path_end(&path)->id == COLUMN_CHANGE_TYPE)
		return error_question(err, "_change_type cannot be in a key, "
					   "since the key is what decides it");
	return add_to_key(b, &path, err);
}

/* False unless the column is there, and reached through structs alone. */
static bool find_path(const struct schema *schema, int64_t id,
		      struct column_path *out)
{
	const struct schema_column *column = schema_find(schema, id);

	if (!column || column->parent->type.kind != TYPE_STRUCT ||
	    (column->parent != &schema->root &&
	     !find_path(schema, column->parent->id, out)))
		return false;
	out->steps[out->depth++] = column->field;
	return true;
}

static int bind_identifiers(struct binder *b, const struct schema *schema,
			    struct error *err)
{
	struct span rest = schema_identifier_ids(schema), id;

	while (jscan_next_element(&rest, &id)) {
		struct column_path path = { 0 };

		if (!find_path(schema, jscan_int64_or(id, INT64_MIN), &path))
			return error_damaged(
				err,
				"schema %d: identifier-field-ids names a field "
				"that is absent, or inside a list or a map",
				schema->id);
		TRY(add_to_key(b, &path, err));
	}
	return b->selection->key.flat.child_count ?
		       0 :
		       error_question(err, NO_KEY_ADVICE);
}

static bool has_key(const struct selection_query *query)
{
	return query->keying == KEY_NEEDED ||
	       (query->keying == KEY_IF_ASKED &&
		question_has(query->question, STEP_KEY));
}

static int bind_key(struct binder *b, const struct selection_query *query,
		    struct error *err)
{
	const struct question *key = last_step(query->question, STEP_KEY);

	if (!key)
		return bind_identifiers(b, query->schema, err);
	if (question_has(key->before, STEP_KEY))
		return error_question(err, "a question takes only one key; put "
					   "commas between its columns");
	return bind_list(b, span_of(key->text), key_column, err);
}

static int bind_steps(struct binder *b, const struct question *question,
		      struct error *err)
{
	if (!question)
		return 0;
	TRY(bind_steps(b, question->before, err));
	if (question->step == STEP_SELECT)
		return bind_select(b, span_of(question->text), err);
	if (question->step != STEP_WHERE)
		return 0;
	digest_add_text(&b->filter->identity, question->text);
	return filter_parse(&b->parser, span_of(question->text),
			    &b->filter->expression, err);
}

static bool uses(const struct selection *selection, int32_t id)
{
	return field_find(&selection->columns.flat, id) ||
	       (selection->filter &&
		field_find(&selection->filter->columns.flat, id));
}

/* What names mean: the same text may be another filter elsewhere. */
static struct digest scope_identity(const struct selection_query *query)
{
	struct digest identity = query->schema->identity;

	digest_add_number(&identity, query->is_stored * 4 +
					     query->has_lineage * 2 +
					     query->has_changes);
	for (size_t i = 0; query->columns && i < query->columns->child_count;
	     i++)
		for (const struct field *field = &query->columns->children[i];
		     field; field = field->child_count ? field->children : NULL)
			digest_add_number(&identity, field->id);
	return identity;
}

static struct digest identify(const struct selection_query *query)
{
	struct digest identity = scope_identity(query);

	digest_add_number(&identity, has_key(query));
	for (const struct question *q = query->question; q; q = q->before) {
		if (q->step == STEP_LIMIT)
			continue;
		digest_add_number(&identity, q->step);
		digest_add_text(&identity, q->text);
	}
	return identity;
}

/* Gives 1 if the question uses the change type. */
static int bind(struct bound_question *bound,
		const struct selection_query *query, enum change change,
		struct error *err)
{
	struct selection *selection = &bound->selections[change];
	struct filter *filter = &bound->filters[change];
	struct binder b = {
		.scope = { .columns = query->columns ? query->columns :
						       &query->schema->root,
			   .has_lineage = query->has_lineage,
			   .has_changes = query->has_changes,
			   .is_stored = query->is_stored },
		.parser = { .scope = &b.scope,
			    .change_type = change ? change_name(change) : NULL,
			    .has_updates = has_key(query),
			    .columns = &filter->columns,
			    .arena = &bound->arena },
		.selection = selection,
		.filter = filter,
	};

	selection->owner = &bound->memo;
	selection->identity = identify(query);
	filter->identity = scope_identity(query);
	digest_add_number(&selection->identity, change);
	digest_add_number(&filter->identity, change);
	column_list_init(&selection->columns);
	column_list_init(&selection->key);
	column_list_init(&filter->columns);
	TRY(bind_steps(&b, query->question, err));
	if (!selection->has_select)
		TRY(column_list_add_all(&selection->columns, b.scope.columns,
					err));
	if (has_key(query))
		TRY(bind_key(&b, query, err));
	selection->filter = filter->expression ? filter : NULL;
	selection->uses_place =
		uses(selection, COLUMN_FILE) || uses(selection, COLUMN_POS);
	selection->uses_lineage = uses(selection, COLUMN_ROW_ID) ||
				  uses(selection, COLUMN_LAST_UPDATED);
	bound->memo.bytes += 2 * vector_bytes(&selection->columns.flat_fields);
	return b.parser.uses_change_type;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct selection_query *query = input;
	struct bound_question *bound = value;
	int has_sides = bind(bound, query, CHANGE_NONE, err);
	const enum change last =
		has_key(query) ? CHANGE_UPDATE_AFTER : CHANGE_INSERT;

	TRY(has_sides);
	if (has_key(query)) {
		bound->unpaired = bound->selections[CHANGE_NONE];
		digest_add_number(&bound->unpaired.identity, CHANGE_KINDS);
		bound->selections[CHANGE_NONE].unpaired = &bound->unpaired;
	}
	for (enum change change = CHANGE_DELETE; has_sides && change <= last;
	     change++) {
		TRY(bind(bound, query, change, err));
		bound->selections[CHANGE_NONE].sides[change] =
			&bound->selections[change];
	}
	bound->schema = schema_ref((struct schema *)query->schema);
	if (query->columns_owner)
		bound->columns_owner = memo_hold(query->columns_owner);
	bound->memo.bytes += bound->arena.bytes;
	return 0;
}

static void clear(void *value)
{
	struct bound_question *bound = value;

	for (size_t i = 0; i < COUNT_OF(bound->selections); i++) {
		column_list_release(&bound->selections[i].columns);
		column_list_release(&bound->selections[i].key);
		column_list_release(&bound->filters[i].columns);
	}
	arena_release(&bound->arena);
	memo_drop(bound->columns_owner);
	schema_unref(bound->schema);
}

/* Gives 1 if the question has more than limits. */
static int check_size(const struct question *question, struct error *err)
{
	size_t bytes = 0, steps = 0;
	bool narrows = false;

	for (; question; question = question->before) {
		steps++;
		bytes += strlen(question->text);
		narrows |= question->step != STEP_LIMIT;
	}
	if (steps > LIMIT_QUESTION_STEPS)
		return error_question(
			err, "the number of steps is past the limit of %d",
			LIMIT_QUESTION_STEPS);
	if (bytes > LIMIT_QUESTION_BYTES)
		return error_question(
			err,
			"the length of a question is past the limit of %zu",
			LIMIT_QUESTION_BYTES);
	return narrows;
}

int selection_get(const struct selection_query *query,
		  const struct selection **out, struct error *err)
{
	static const struct memo_kind kind = { "selection",
					       sizeof(struct bound_question),
					       build, clear };
	const struct bound_question *bound;
	int narrows = check_size(query->question, err);

	*out = NULL;
	TRY(narrows);
	if (!narrows && !has_key(query))
		return 0;
	TRY(memo_get(query->cache, &kind, identify(query), query, &bound, err));
	*out = &bound->selections[CHANGE_NONE];
	return 0;
}

const struct selection *selection_hold(const struct selection *selection)
{
	if (selection)
		memo_hold(selection->owner);
	return selection;
}

void selection_drop(const struct selection *selection)
{
	if (selection)
		memo_drop(selection->owner);
}
