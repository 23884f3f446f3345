#include "model/catalog/pyiceberg.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>
#include <yaml.h>

#include "model/catalog/rest/token_sources.h"
#include "model/io/http/setting.h"
#include "model/io/http/token.h"

#define FILE_NAME ".pyiceberg.yaml"
/* Aliases can make a small document endless. */
#define DEPTH_MAX 16
#define NODES_MAX 100000
#define LIST_MAX_BYTES MIB
/* Follows "catalog" and a catalog's name, which may hold dots itself. */
#define STEP "\n"

/* Everything that is set, under names such as "catalog\nprod\ns3.region". */
struct config {
	struct properties values;
	struct buffer path; /* of the file; empty if none was found */
};

struct walk {
	yaml_document_t *document;
	struct properties *out;
	struct buffer name;
	size_t nodes;
};

static void config_release(struct config *config)
{
	properties_release(&config->values);
	buffer_release(&config->path);
}

static void put_lower(struct buffer *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		buffer_putc(out, (char)tolower((uint8_t)text.data[i]));
}

static void put_separator(struct buffer *name, unsigned depth)
{
	if (depth)
		buffer_puts(name, depth <= 2 ? STEP : ".");
}

static struct span text_of(const yaml_node_t *scalar)
{
	return (struct span){ (const char *)scalar->data.scalar.value,
			      scalar->data.scalar.length };
}

static int misplaced(const yaml_node_t *node, const char *problem,
		     struct error *err)
{
	return error_set(err, -EINVAL, "line %zu: %s",
			 node->start_mark.line + 1, problem);
}

static int take_value(struct walk *walk, const yaml_node_t *node,
		      struct span value, struct error *err)
{
	struct span name = buffer_span(&walk->name);

	TRY(buffer_check(&walk->name, err));
	if (map_find(&walk->out->names, name) != MAP_ABSENT)
		return misplaced(node, "this setting is given twice", err);
	return properties_set(walk->out, name, value, err);
}

/* The only lists that we use are of scopes, which OAuth2 joins by spaces. */
static int take_list(struct walk *walk, const yaml_node_t *node,
		     struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };

	for (const yaml_node_item_t *at = node->data.sequence.items.start;
	     at < node->data.sequence.items.top; at++) {
		const yaml_node_t *item =
			yaml_document_get_node(walk->document, *at);

		if (++walk->nodes > NODES_MAX || text.len > LIST_MAX_BYTES)
			return misplaced(node, "too deep or too large", err);
		if (item->type != YAML_SCALAR_NODE)
			return 0;
		buffer_puts(&text, text.len ? " " : "");
		buffer_put(&text, text_of(item));
	}
	TRY(buffer_check(&text, err));
	return take_value(walk, node, buffer_span(&text), err);
}

static int take_node(struct walk *walk, const yaml_node_t *node, unsigned depth,
		     struct error *err)
{
	size_t len = walk->name.len;

	if (depth > DEPTH_MAX || ++walk->nodes > NODES_MAX)
		return misplaced(node, "too deep or too large", err);
	if (node->type == YAML_SCALAR_NODE)
		return take_value(walk, node, text_of(node), err);
	if (node->type != YAML_MAPPING_NODE)
		return take_list(walk, node, err);
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		const yaml_node_t *key =
			yaml_document_get_node(walk->document, pair->key);

		if (key->type != YAML_SCALAR_NODE ||
		    span_is(text_of(key), "<<"))
			return misplaced(key, "a name must be plain text", err);
		put_separator(&walk->name, depth);
		put_lower(&walk->name, text_of(key));
		TRY(take_node(
			walk,
			yaml_document_get_node(walk->document, pair->value),
			depth + 1, err));
		walk->name.len = len;
	}
	return 0;
}

static int take_document(struct properties *out, yaml_document_t *document,
			 struct error *err)
{
	const yaml_node_t *root = yaml_document_get_root_node(document);
	struct walk walk = { document, out };
	int rc;

	if (!root || (root->type == YAML_SCALAR_NODE && !text_of(root).len))
		return 0;
	if (root->type != YAML_MAPPING_NODE)
		return misplaced(root, "expected 'catalog:'", err);
	rc = take_node(&walk, root, 0, err);
	buffer_release(&walk.name);
	return rc;
}

static int syntax_error(const yaml_parser_t *parser, struct error *err)
{
	if (!parser->problem)
		return error_memory(err);
	if (parser->error == YAML_READER_ERROR)
		return error_set(err, -EINVAL, "byte %zu: %s; save it as UTF-8",
				 parser->problem_offset, parser->problem);
	return error_set(err, -EINVAL, "line %zu: %s",
			 parser->problem_mark.line + 1, parser->problem);
}

static int parse(struct properties *out, struct span text, struct error *err)
{
	yaml_document_t document;
	yaml_parser_t parser;
	int rc;

	if (!yaml_parser_initialize(&parser))
		return error_memory(err);
	yaml_parser_set_input_string(&parser, (const unsigned char *)text.data,
				     text.len);
	if (yaml_parser_load(&parser, &document)) {
		rc = take_document(out, &document, err);
		yaml_document_delete(&document);
	} else {
		rc = syntax_error(&parser, err);
	}
	yaml_parser_delete(&parser);
	return rc;
}

/* A file that sets nothing is as good as none. */
static int read_file_in(struct config *config, const char *folder,
			struct error *err)
{
	SCOPED(buffer_release) struct buffer text = { 0 };
	const char *path;
	int rc;

	setting_put_path(&config->path, folder);
	if (!span_ends(buffer_span(&config->path), SPAN("/")))
		buffer_putc(&config->path, '/');
	buffer_puts(&config->path, FILE_NAME);
	path = buffer_text(&config->path);
	TRY(buffer_check(&config->path, err));
	TRY(setting_read_file(path, &text, err));
	rc = parse(&config->values, buffer_span(&text), err);
	TRY(error_wrap(err, rc, "%s", path));
	if (!config->values.values.count)
		config->path.len = 0;
	return 0;
}

/* PYICEBERG_CATALOG__PROD__S3__ACCESS_KEY_ID is prod's s3.access-key-id. */
static int take_variable(struct properties *out, struct span text,
			 struct error *err)
{
	SCOPED(buffer_release) struct buffer name = { 0 };
	struct span key = span_split(&text, '=');
	unsigned depth = 0;

	while (key.len) {
		if (span_skip(&key, SPAN("__"))) {
			put_separator(&name, ++depth);
		} else if (span_skip(&key, SPAN("_"))) {
			buffer_putc(&name, '-');
		} else {
			put_lower(&name, (struct span){ key.data, 1 });
			key = span_after(key, 1);
		}
	}
	TRY(buffer_check(&name, err));
	return properties_set(out, buffer_span(&name), text, err);
}

/* Anyone may have put a file in the working folder, as in a cloned project. */
static int refuse_powers(struct config *config, struct error *err)
{
	static const char *const powers[] = { STEP REST_TOKEN_COMMAND,
					      STEP INSTANCE_CREDENTIALS };

	for (size_t i = 0; i < config->values.values.count; i++)
		for (size_t j = 0; j < COUNT_OF(powers); j++)
			if (span_ends(config->values.names.keys.items[i],
				      span_of(powers[j])))
				return error_set(
					err, -EACCES,
					"%s: a file in the working folder may "
					"not set %s; to trust it, set "
					"PYICEBERG_HOME to its folder",
					buffer_text(&config->path),
					powers[j] + strlen(STEP));
	return 0;
}

static int read_config(struct config *config, struct error *err)
{
	const char *folders[] = { setting_variable("PYICEBERG_HOME"), "~/",
				  "" };
	const struct span prefix = SPAN("PYICEBERG_");

	for (size_t i = 0; !config->path.len && i < COUNT_OF(folders); i++) {
		if (folders[i])
			TRY(read_file_in(config, folders[i], err));
		if (folders[i] && !*folders[i])
			TRY(refuse_powers(config, err));
	}
	for (char **variable = environ; variable && *variable; variable++)
		if (!strncasecmp(*variable, prefix.data, prefix.len))
			TRY(take_variable(&config->values,
					  span_of(*variable + prefix.len),
					  err));
	return 0;
}

/* Takes the settings of the catalog `wanted`, and names the others. */
static int select_catalog(struct properties *out, const struct properties *all,
			  struct span wanted, struct map *others,
			  struct error *err)
{
	for (size_t i = 0; i < all->values.count; i++) {
		struct span key = all->names.keys.items[i], owner;
		size_t index;

		if (!span_skip(&key, SPAN("catalog" STEP)))
			continue;
		owner = span_split(&key, STEP[0]);
		if (!key.len)
			continue;
		if (span_equal(owner, wanted))
			TRY(properties_set(out, key,
					   span_of(all->values.items[i]), err));
		else
			TRY(map_add(others, owner, &index, err));
	}
	return 0;
}

static int unknown(struct config *config, const struct map *others,
		   struct error *err)
{
	SCOPED(buffer_release) struct buffer names = { 0 };

	for (size_t i = 0; i < others->keys.count; i++)
		buffer_printf(&names, "%s%s", i ? ", " : "; the catalogs are ",
			      others->keys.items[i].data);
	return error_set(err, -ENOENT,
			 "no such catalog is in the PYICEBERG_CATALOG__* "
			 "variables%s%s%s",
			 config->path.len ? " or " : "",
			 config->path.len ?
				 buffer_text(&config->path) :
				 ", and no " FILE_NAME " is in "
				 "$PYICEBERG_HOME, the home folder or here",
			 buffer_text(&names));
}

int pyiceberg_load(struct properties *out, struct buffer *name,
		   struct error *err)
{
	SCOPED(config_release) struct config config = { 0 };
	SCOPED(buffer_release) struct buffer wanted = { 0 };
	SCOPED(map_release) struct map others = { 0 };

	TRY(read_config(&config, err));
	if (!name->len)
		buffer_puts(name,
			    setting_get(&config.values, "default-catalog"));
	if (!name->len)
		buffer_puts(name, "default");
	put_lower(&wanted, buffer_span(name));
	TRY(buffer_check(name, err));
	TRY(buffer_check(&wanted, err));
	TRY(select_catalog(out, &config.values, buffer_span(&wanted), &others,
			   err));
	return out->values.count ? 0 : unknown(&config, &others, err);
}
