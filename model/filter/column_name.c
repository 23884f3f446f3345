#include "model/filter/column_name.h"

#include <utf8proc.h>

#include "model/filter/tokens.h"

/* How many bytes of two names are compared to find the nearest. */
#define COMPARED_BYTES 64

static const struct field metadata_columns[] = {
	{ COLUMN_FILE, "_file", { TYPE_STRING } },
	{ COLUMN_POS, "_pos", { TYPE_LONG } },
	{ COLUMN_ROW_ID, "_row_id", { TYPE_LONG } },
	{ COLUMN_LAST_UPDATED, "_last_updated_sequence_number", { TYPE_LONG } },
	{ COLUMN_LIVE, "_live", { TYPE_BOOLEAN } },
	{ COLUMN_LAST_SNAPSHOT, "_last_snapshot_id", { TYPE_STRING } },
	{ COLUMN_CHANGE_TYPE, "_change_type", { TYPE_STRING } },
};

/* From best to worst. A dot may be in a name as well as between two. */
enum likeness {
	SAME,
	SAME_BUT_FOR_DOTS,
	SAME_BUT_FOR_CASE,
	SAME_BUT_FOR_BOTH,
	DIFFERENT
};

struct search {
	struct span name;
	struct buffer spelled; /* the path in hand, with a NUL between steps */
	struct column_path path;

	/* A name that is different ranks lower for each edit that it needs. */
	size_t best_rank;
	struct column_path best, rival;
};

/* Takes a character, in lower case. A byte that is not UTF-8 is negative. */
static int32_t take_folded(struct span *text)
{
	int32_t code;
	utf8proc_ssize_t len =
		utf8proc_iterate((const uint8_t *)text->data,
				 (utf8proc_ssize_t)text->len, &code);

	code = len > 0 ? utf8proc_tolower(code) : -(uint8_t)text->data[0];
	*text = span_after(*text, (size_t)MAX(len, 1));
	return code;
}

static enum likeness compare_names(struct span a, struct span b)
{
	bool dots_differ = false, case_differs = false;

	while (a.len && b.len) {
		const char *x = a.data, *y = b.data;
		int32_t left = take_folded(&a), right = take_folded(&b);

		if (left == right)
			case_differs |= !span_equal(span_between(x, a.data),
						    span_between(y, b.data));
		else if ((left ? left : '.') == (right ? right : '.'))
			dots_differ = true;
		else
			return DIFFERENT;
	}
	if (a.len || b.len)
		return DIFFERENT;
	if (case_differs)
		return dots_differ ? SAME_BUT_FOR_BOTH : SAME_BUT_FOR_CASE;
	return dots_differ ? SAME_BUT_FOR_DOTS : SAME;
}

/* Levenshtein's distance, a row of its table at a time. */
static size_t count_edits(struct span a, struct span b)
{
	size_t row[COMPARED_BYTES + 1], width = MIN(b.len, COMPARED_BYTES);

	for (size_t k = 0; k <= width; k++)
		row[k] = k;
	for (size_t i = 0; i < MIN(a.len, COMPARED_BYTES); i++) {
		size_t diagonal = row[0]++;

		for (size_t k = 1; k <= width; k++) {
			size_t replaced = diagonal + ((a.data[i] | 0x20) !=
						      (b.data[k - 1] | 0x20));

			diagonal = row[k];
			row[k] = MIN(MIN(row[k], row[k - 1]) + 1, replaced);
		}
	}
	return row[width];
}

static void consider(struct search *s, const struct field *field)
{
	size_t parent_len = s->spelled.len, rank;

	if (s->path.depth)
		buffer_putc(&s->spelled, '\0');
	buffer_puts(&s->spelled, field->name);
	s->path.steps[s->path.depth++] = field;
	rank = compare_names(s->name, buffer_span(&s->spelled));
	if (rank == DIFFERENT && s->best_rank >= DIFFERENT)
		rank += count_edits(s->name, buffer_span(&s->spelled));
	if (rank < s->best_rank) {
		s->best_rank = rank;
		s->best = s->path;
		s->rival.depth = 0;
	} else if (rank == s->best_rank && rank < DIFFERENT) {
		s->rival = s->path;
	}
	for (size_t i = 0;
	     field->type.kind == TYPE_STRUCT && i < field->child_count; i++)
		consider(s, &field->children[i]);
	s->path.depth--;
	s->spelled.len = parent_len;
}

static bool offers(const struct column_scope *scope, const struct field *ours)
{
	if (ours->id == COLUMN_CHANGE_TYPE)
		return scope->has_changes;
	if (field_child(scope->columns, ours->name))
		return false;
	if (ours->id == COLUMN_LIVE || ours->id == COLUMN_LAST_SNAPSHOT)
		return scope->is_stored;
	return ours->id == COLUMN_FILE || ours->id == COLUMN_POS ||
	       scope->has_lineage;
}

void column_name_apart(struct buffer *out, const char *name,
		       const struct field *taken)
{
	size_t extra = 0;

	do {
		out->len = 0;
		buffer_repeat(out, '_', extra++);
		buffer_puts(out, name);
	} while (!out->failed && field_child(taken, buffer_text(out)));
}

static bool names_change_type(const struct column_scope *scope,
			      struct span name, struct buffer *scratch)
{
	column_name_apart(scratch, "_change_type", scope->columns);
	return scope->has_changes && span_equal(name, buffer_span(scratch));
}

static void put_path(struct buffer *out, const struct column_path *path)
{
	for (size_t i = 0; i < path->depth; i++)
		buffer_printf(out, "%s%s", i ? "." : "", path->steps[i]->name);
}

static int explain(const struct search *s, struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	buffer_puts(&text,
		    s->rival.depth ? "the name '" : "there is no column '");
	for (size_t i = 0; i < s->name.len; i++)
		buffer_putc(&text, s->name.data[i] ? s->name.data[i] : '.');
	if (s->best.depth) {
		buffer_puts(&text, s->rival.depth ? "' could mean '" :
						    "'; the nearest is '");
		put_path(&text, &s->best);
	}
	if (s->rival.depth) {
		buffer_puts(&text, "' or '");
		put_path(&text, &s->rival);
	}
	TRY(buffer_check(&text, err));
	return error_question(err, "%s'", buffer_text(&text));
}

static void search_release(struct search *s)
{
	buffer_release(&s->spelled);
}

static int find_column(const struct column_scope *scope, struct span name,
		       struct column_path *out, struct error *err)
{
	const size_t last = COUNT_OF(metadata_columns) - 1;
	SCOPED(search_release)
	struct search s = { .name = name, .best_rank = SIZE_MAX };

	if (names_change_type(scope, name, &s.spelled)) {
		*out = (struct column_path){ { &metadata_columns[last] }, 1 };
		return 0;
	}
	s.spelled.len = 0;
	for (size_t i = 0; i < scope->columns->child_count; i++)
		consider(&s, &scope->columns->children[i]);
	for (size_t i = 0; s.best_rank != SAME && i <= last; i++)
		if (offers(scope, &metadata_columns[i]))
			consider(&s, &metadata_columns[i]);
	TRY(buffer_check(&s.spelled, err));
	if (s.best_rank >= DIFFERENT || s.rival.depth)
		return explain(&s, err);
	*out = s.best;
	return 0;
}

int column_take(const struct column_scope *scope, struct span *text,
		struct column_path *out, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	int found = token_take_name(text, &name, err);

	TRY(found ? found : token_expected(*text, "a column", err));
	return find_column(scope, buffer_span(&name), out, err);
}

static struct field struct_of(struct field *children, size_t count)
{
	return (struct field){ .id = FIELD_NO_ID,
			       .name = "",
			       .type = { TYPE_STRUCT },
			       .required = true,
			       .children = children,
			       .child_count = count };
}

static int append(struct column_list *list, struct field flat,
		  struct field nested, struct error *err)
{
	TRY(vector_add(&list->flat_fields, err, flat));
	TRY(vector_add(&list->nested_fields, err, nested));
	list->flat =
		struct_of(list->flat_fields.items, list->flat_fields.count);
	list->nested =
		struct_of(list->nested_fields.items, list->nested_fields.count);
	return 0;
}

/* The column's place among the first `count`, or `count`. */
static size_t place_of(const struct column_list *list, size_t count, int32_t id)
{
	size_t i = 0;

	while (i < count && list->flat.children[i].id != id)
		i++;
	return i;
}

int column_list_add(struct column_list *list, const struct column_path *path,
		    struct arena *arena, size_t *index, struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	struct field flat = *column_path_end(path), *chain;

	*index = place_of(list, list->flat.child_count, flat.id);
	if (*index < list->flat.child_count)
		return 0;
	put_path(&name, path);
	flat.name = arena_copy(arena, buffer_span(&name));
	chain = arena_array(arena, path->depth, sizeof(*chain));
	if (name.failed || !flat.name || !chain)
		return error_memory(err);
	for (size_t i = 0; i < path->depth; i++) {
		chain[i] = *path->steps[i];
		flat.required &= chain[i].required;
		if (i + 1 < path->depth) {
			chain[i].children = &chain[i + 1];
			chain[i].child_count = 1;
		}
	}
	return append(list, flat, chain[0], err);
}

int column_list_add_all(struct column_list *list, const struct field *columns,
			struct error *err)
{
	const size_t named = list->flat.child_count;

	for (size_t i = 0; i < columns->child_count; i++)
		if (place_of(list, named, columns->children[i].id) == named)
			TRY(append(list, columns->children[i],
				   columns->children[i], err));
	return 0;
}

void column_list_init(struct column_list *list)
{
	*list = (struct column_list){ .flat = struct_of(NULL, 0),
				      .nested = struct_of(NULL, 0) };
}

void column_list_release(struct column_list *list)
{
	vector_release(&list->flat_fields);
	vector_release(&list->nested_fields);
}
