#include "model/filter/selection.h"

#include "model/filter/filter_parse.h"
#include "model/filter/tokens.h"

/* A selection, with those for its sides, and all that they point to. */
struct bound_question {
	struct memo memo;
	struct selection selections[CHANGE_INSERT + 1];
	struct filter filters[CHANGE_INSERT + 1];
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

static int select_column(struct binder *b, struct span *text, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	struct column_path path;
	size_t index;
	int found;

	if (token_take_symbol(text, "*"))
		return column_list_add_all(&b->selection->columns,
					   b->scope.columns, err);
	found = token_take_name(text, &name, err);
	if (found <= 0)
		return found ? found : token_expected(*text, "a column", err);
	TRY(column_find(&b->scope, buffer_span(&name), &path, err));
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
	do
		TRY(select_column(b, &text, err));
	while (token_take_symbol(&text, ","));
	return span_trim(text).len ?
		       token_expected(text,
				      "a comma (a name with a space needs "
				      "\"double quotes\")",
				      err) :
		       0;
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

static bool has_place(const struct column_list *list)
{
	return field_find(&list->flat, COLUMN_FILE) ||
	       field_find(&list->flat, COLUMN_POS);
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
	static const char *const change_types[] = { NULL, "DELETE", "INSERT" };
	struct selection *selection = &bound->selections[change];
	struct filter *filter = &bound->filters[change];
	struct binder b = {
		.scope = { .columns = query->columns ? query->columns :
						       &query->schema->root,
			   .has_lineage = query->has_lineage,
			   .has_changes = query->has_changes,
			   .is_stored = query->is_stored },
		.parser = { .scope = &b.scope,
			    .change_type = change_types[change],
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
	column_list_init(&filter->columns);
	TRY(bind_steps(&b, query->question, err));
	if (!selection->has_select)
		TRY(column_list_add_all(&selection->columns, b.scope.columns,
					err));
	selection->filter = filter->expression ? filter : NULL;
	selection->uses_place =
		has_place(&selection->columns) || has_place(&filter->columns);
	bound->memo.bytes += 2 * vector_bytes(&selection->columns.flat_fields);
	return b.parser.uses_change_type;
}

static int build(void *value, const void *input, struct error *err)
{
	const struct selection_query *query = input;
	struct bound_question *bound = value;
	int has_sides = bind(bound, query, CHANGE_NONE, err);

	TRY(has_sides);
	for (enum change change = CHANGE_DELETE;
	     has_sides && change <= CHANGE_INSERT; change++) {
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
		column_list_release(&bound->filters[i].columns);
	}
	arena_release(&bound->arena);
	memo_drop(bound->columns_owner);
	schema_unref(bound->schema);
}

/* Gives 1 if the question filters or selects. */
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
	if (!narrows)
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
