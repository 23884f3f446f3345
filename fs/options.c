#include "fs/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "model/base/escape.h"
#include "model/base/parallel.h"
#include "model/catalog/catalog.h"
#include "model/io/http/token.h"
#include "model/io/location.h"
#include "model/io/schemes.h"

#define MOST_DEFAULT_THREADS 8
/* Enough that slow reads never leave a quick request without a thread. */
#define DEFAULT_FUSE_THREADS 512

struct option {
	struct options *options;
	const char *name;
	const char *value;   /* NULL if there is no '=' */
	struct span escaped; /* the value as it was given */
	struct error *err;
};

/* Each list has a space on both sides of every name. */
static const char catalog_properties[] =
	" type uri warehouse prefix token token-command credential scope "
	"oauth2-server-uri audience resource namespace-separator "
	"view-endpoints-supported ugi ";
static const char for_libfuse[] =
	" allow_other allow_root debug default_permissions fsname "
	"subtype max_read exec noexec sync async dirsync atime noatime context "
	"fscontext defcontext rootcontext ";
/* What mount(8) and fstab pass along, or what a read-only mount overrules. */
static const char without_effect[] =
	" ro rw dev nodev suid nosuid defaults auto noauto user users nouser "
	"owner group nofail _netdev comment relatime norelatime strictatime "
	"nostrictatime lazytime nolazytime diratime nodiratime ";

static bool is_among(const char *list, const char *name)
{
	size_t len = strlen(name);

	for (const char *at = list;
	     len && !strchr(name, ' ') && (at = strstr(at + 1, name));)
		if (at[-1] == ' ' && at[len] == ' ')
			return true;
	return false;
}

static int unescape(struct options *options, struct span text, const char **out,
		    struct error *err)
{
	char *copy = arena_copy(&options->env.arena, text), *to = copy;

	if (!copy)
		return error_memory(err);
	for (const char *from = copy; *from; *to++ = *from++)
		from += from[0] == '\\' && from[1] && strchr(",=\\", from[1]);
	*to = '\0';
	*out = copy;
	return 0;
}

static int bad_value(const struct option *o, const char *wanted)
{
	return error_set(o->err, -EINVAL, "%s=%s: use %s", o->name, o->value,
			 wanted);
}

static int take_number(const struct option *o, int base, unsigned lowest,
		       unsigned highest, unsigned *out)
{
	char *end;
	unsigned long number = strtoul(o->value, &end, base);

	if (!isdigit((uint8_t)o->value[0]) || *end || number < lowest ||
	    number > highest)
		return error_set(
			o->err, -EINVAL,
			base == 8 ? "%s=%s: use an octal number from %o to %o" :
				    "%s=%s: use a whole number from %u to %u",
			o->name, o->value, lowest, highest);
	*out = (unsigned)number;
	return 0;
}

/* Digits with an optional fraction; gives what follows them, or NULL. */
static const char *take_amount(const char *text, double *out)
{
	size_t len = strspn(text, "0123456789.");
	char *end;

	*out = strtod(text, &end);
	return len && end == text + len ? end : NULL;
}

static int set_refresh(const struct option *o)
{
	double seconds;
	const char *rest = take_amount(o->value, &seconds);

	if (!rest || *rest || seconds > 1e9)
		return bad_value(o, "a number of seconds, or 0 for never");
	o->options->env.refresh_ms =
		seconds > 0 ? (int64_t)fmax(round(seconds * 1000), 1) : 0;
	return 0;
}

static int set_memory(const struct option *o)
{
	static const char units[] = "KMGT";
	double bytes;
	const char *rest = take_amount(o->value, &bytes);
	const char *unit =
		rest && *rest ? strchr(units, toupper((uint8_t)*rest)) : NULL;

	if (unit) {
		bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
		rest += 1 + (rest[1] == 'i');
	}
	if (!rest || (*rest && strcasecmp(rest, "B") != 0) || bytes > 0x1p60)
		return bad_value(o, "a size such as 256M or 2G");
	o->options->env.memory_bytes = (size_t)bytes;
	return 0;
}

static int set_threads(const struct option *o)
{
	unsigned count;

	TRY(take_number(o, 10, 1, PARALLEL_MAX, &count));
	o->options->env.threads = count;
	return 0;
}

static int set_sizes(const struct option *o)
{
	o->options->exact_sizes = !strcmp(o->value, "exact");
	return o->options->exact_sizes || !strcmp(o->value, "lazy") ?
		       0 :
		       bad_value(o, "exact or lazy");
}

static int set_pruning(const struct option *o)
{
	o->options->env.no_pruning = !strcmp(o->value, "off");
	return o->options->env.no_pruning || !strcmp(o->value, "on") ?
		       0 :
		       bad_value(o, "on or off");
}

static int set_csv(const struct option *o)
{
	o->options->spreadsheet = !strcmp(o->value, "spreadsheet");
	return o->options->spreadsheet || !strcmp(o->value, "exact") ?
		       0 :
		       bad_value(o, "spreadsheet or exact");
}

/* `real` makes a local path absolute, as the daemon leaves this folder. */
static int keep_location(const struct option *o, struct span escaped, bool real,
			 const char **out)
{
	SCOPED(buffer_release) struct buffer normal = { 0 };
	char absolute[PATH_MAX];

	TRY(unescape(o->options, escaped, out, o->err));
	location_normalise(&normal, span_of(*out));
	TRY(buffer_check(&normal, o->err));
	*out = buffer_text(&normal);
	if (real && **out != '/' && location_is_local(span_of(*out))) {
		if (!realpath(*out, absolute))
			return bad_value(
				o, "a path that exists, or an absolute one");
		*out = absolute;
	}
	*out = arena_copy(&o->options->env.arena, span_of(*out));
	return *out ? 0 : error_memory(o->err);
}

static int set_remap(const struct option *o)
{
	struct span to = o->escaped, from = options_split(&to, '=');
	struct remap remap;

	if (!from.len || !to.len)
		return bad_value(o, "remap=OLD=NEW");
	TRY(keep_location(o, from, false, &remap.from));
	TRY(keep_location(o, to, true, &remap.to));
	return vector_add(&o->options->env.remaps, o->err, remap);
}

static int set_allow_path(const struct option *o)
{
	const char *location;

	if (!*o->value)
		return bad_value(
			o, "a folder, or a prefix such as s3://BUCKET/PATH");
	TRY(keep_location(o, o->escaped, true, &location));
	return environment_allow(&o->options->env, location, o->err);
}

static int take_line(void *options, struct span option, struct error *err)
{
	return options_set(options, option, err);
}

int options_set_lines(struct options *options, struct span text,
		      struct error *err)
{
	return config_parse(text, &(struct config_sink){ take_line, options },
			    err);
}

static int set_config(const struct option *o)
{
	return config_read(o->value,
			   &(struct config_sink){ take_line, o->options },
			   o->err);
}

/* Gives 1 if the option is one of the mount's numbers. */
static int set_mount_number(const struct option *o)
{
	struct options *all = o->options;
	const struct {
		const char *name;
		int base;
		unsigned lowest, highest, *out;
	} numbers[] = {
		{ "uid", 10, 0, UINT_MAX - 1, &all->uid },
		{ "gid", 10, 0, UINT_MAX - 1, &all->gid },
		{ "umask", 8, 0, 0777, &all->umask },
		{ "max_read", 10, 4096, INT_MAX, &all->max_read },
		{ "max_threads", 10, 2, 100000, &all->max_threads },
		{ "max_idle_threads", 10, 1, 100000, &all->max_idle_threads },
	};

	for (size_t i = 0; o->value && i < COUNT_OF(numbers); i++) {
		if (!strcmp(o->name, numbers[i].name)) {
			TRY(take_number(o, numbers[i].base, numbers[i].lowest,
					numbers[i].highest, numbers[i].out));
			return 1;
		}
	}
	return 0;
}

static int set_mount_option(const struct option *o, struct span text)
{
	struct options *all = o->options;
	int known = set_mount_number(o);
	const char *whole;

	TRY(known);
	if (is_among(for_libfuse, o->name)) {
		all->env.confined |=
			is_among(" allow_other allow_root ", o->name);
		all->foreground |= !strcmp(o->name, "debug");
		TRY(unescape(all, text, &whole, o->err));
		return vector_add(&all->fuse_options, o->err, whole);
	}
	if (!strcmp(o->name, "auto_unmount"))
		all->auto_unmount = true;
	else if (!strcmp(o->name, "clone_fd"))
		all->clone_fd = true;
	else if (!strcmp(o->name, "nonempty"))
		all->nonempty = true;
	else if (!strcmp(o->name, INSTANCE_CREDENTIALS))
		return properties_set(&all->env.properties, span_of(o->name),
				      span_of(o->value ? o->value : "true"),
				      o->err);
	else if (!known && !is_among(without_effect, o->name))
		return error_set(o->err, -EINVAL, "unknown option '%s'",
				 o->name);
	return 0;
}

int options_set(struct options *options, struct span text, struct error *err)
{
	static const struct {
		const char *name;
		int (*set)(const struct option *o);
	} ours[] = {
		{ "refresh", set_refresh }, { "memory", set_memory },
		{ "threads", set_threads }, { "sizes", set_sizes },
		{ "csv", set_csv },	    { "pruning", set_pruning },
		{ "remap", set_remap },	    { "allow_path", set_allow_path },
		{ "config", set_config },
	};
	struct option o = { .options = options, .escaped = text, .err = err };
	struct span name = options_split(&o.escaped, '=');
	size_t i = 0;

	if (!text.len || span_starts(name, SPAN("x-")) ||
	    span_starts(name, SPAN("X-")))
		return 0;
	TRY(unescape(options, name, &o.name, err));
	if (name.len < text.len)
		TRY(unescape(options, o.escaped, &o.value, err));
	while (i < COUNT_OF(ours) && strcmp(ours[i].name, o.name) != 0)
		i++;
	if (i == COUNT_OF(ours) && !strchr(o.name, '.') &&
	    !is_among(catalog_properties, o.name))
		return set_mount_option(&o, text);
	if (!o.value)
		return error_set(err, -EINVAL,
				 "the option '%s' needs a value, after '='",
				 o.name);
	return i < COUNT_OF(ours) ?
		       ours[i].set(&o) :
		       properties_set(&options->env.properties, span_of(o.name),
				      span_of(o.value), err);
}

void options_init(struct options *options)
{
	cpu_set_t usable;
	int processors = sched_getaffinity(0, sizeof(usable), &usable) ?
				 MOST_DEFAULT_THREADS :
				 CPU_COUNT(&usable);

	*options = (struct options){
		.env = { .threads =
				 (size_t)MIN(processors, MOST_DEFAULT_THREADS),
			 .memory_bytes = 256 * MIB,
			 .refresh_ms = -1 },
		.uid = getuid(),
		.gid = getgid(),
		.max_threads = DEFAULT_FUSE_THREADS,
		.max_idle_threads = 16,
	};
}

/* By a list of what is safe, as any new property might be a secret. */
static bool may_show(const char *name)
{
	return span_starts(span_of(name), SPAN("io.manifest.")) ||
	       !strcmp(name, INSTANCE_CREDENTIALS) ||
	       schemes_secrecy(name) == SETTING_PLAIN ||
	       is_among(" type glue.id glue.region warehouse prefix scope "
			"rest.sigv4-enabled "
			"rest.signing-name rest.signing-region ",
			name);
}

static void put_setting(struct buffer *out, const char *name, const char *value,
			const char *more)
{
	escape_line(out, span_of(name));
	buffer_putc(out, '=');
	escape_line(out, span_of(value));
	buffer_puts(out, more ? "=" : "");
	escape_line(out, span_of(more));
	buffer_putc(out, '\n');
}

static void put_address(struct buffer *out, const char *name,
			const char *address)
{
	SCOPED(buffer_release) struct buffer shown = { 0 };

	catalog_put_source(&shown, address);
	put_setting(out, name, buffer_text(&shown), NULL);
	out->failed |= shown.failed;
}

void options_describe(const struct options *options, struct buffer *out)
{
	const struct environment *env = &options->env;

	put_address(out, "source", options->source);
	buffer_printf(
		out,
		"refresh=%.10g\nmemory=%zu\nthreads=%zu\nsizes=%s\ncsv=%s\n",
		(double)env->refresh_ms / 1000, env->memory_bytes, env->threads,
		options->exact_sizes ? "exact" : "lazy",
		options->spreadsheet ? "spreadsheet" : "exact");
	buffer_printf(out, "pruning=%s\n", env->no_pruning ? "off" : "on");
	for (size_t i = 0; i < env->remaps.count; i++)
		put_setting(out, "remap", env->remaps.items[i].from,
			    env->remaps.items[i].to);
	for (size_t i = 0; env->confined && i < env->allowed.count; i++)
		put_setting(out, "allow_path", env->allowed.items[i], NULL);
	for (size_t i = 0; i < env->properties.values.count; i++) {
		const char *name = properties_name(&env->properties, i),
			   *value = env->properties.values.items[i];

		if (schemes_secrecy(name) == SETTING_ADDRESS ||
		    is_among(" uri glue.endpoint oauth2-server-uri ", name))
			put_address(out, name, value);
		else
			put_setting(out, name,
				    may_show(name) ? value : "(hidden)", NULL);
	}
}

int options_open_tree(struct options *options, struct tree *tree,
		      struct error *err)
{
	TRY(tree_connect(tree, &options->env, options->source, err));
	options_describe(options, &tree->settings);
	return tree_make_root(tree, options->spreadsheet, err);
}

void options_release(struct options *options)
{
	vector_release(&options->paths);
	vector_release(&options->fuse_options);
	environment_release(&options->env);
}
