/* The command line's words. */
#include "fs/options.h"

const char options_help[] =
	"Usage: icebergfs SOURCE MOUNTPOINT [-f] [-d] [-o OPTION,...]\n"
	"       icebergfs --ls SOURCE [PATH] [-o OPTION,...]\n"
	"       icebergfs --cat SOURCE PATH... [-o OPTION,...]\n"
	"\n"
	"Mounts Apache Iceberg tables read-only. Unmount: fusermount3 -u "
	"MOUNTPOINT\n"
	"\n"
	"SOURCE is a table's folder, its metadata/ folder or one metadata "
	"file; a\n"
	"folder with tables below it; any of those on s3://, gs:// or "
	"abfss://;\n"
	"http(s)://... for a REST catalog; glue:; thrift://... for Hive;\n"
	"postgresql://..., mysql://... or a SQLite file for a SQL catalog; or\n"
	"catalog:NAME from .pyiceberg.yaml.\n"
	"\n"
	"  -f               stay in the foreground\n"
	"  -d               that, and print every FUSE request\n"
	"  --ls, --cat      the same tree with no mount\n"
	"  -h, --help       this text\n"
	"  -V, --version    the version\n"
	"\n"
	"Options, in which \\ escapes , and =:\n"
	"  refresh=SECONDS  how often to look for commits (2; 30 if remote; 0 "
	"never)\n"
	"  memory=SIZE      the budget for what is derived from the table "
	"(256M)\n"
	"  threads=N        threads that decode rows (one a processor, up to "
	"8)\n"
	"  sizes=exact      give ls -l true sizes too, however long that "
	"takes\n"
	"  csv=spreadsheet  put ' before text that a spreadsheet would run\n"
	"  pruning=off      let no question trust the table's statistics\n"
	"  remap=OLD=NEW    read locations under OLD from NEW\n"
	"  allow_path=DIR   let a shared mount read outside SOURCE\n"
	"  config=FILE      more options, one a line; keeps secrets out of ps\n"
	"  NAME.NAME=VALUE  an Iceberg property, such as s3.endpoint\n"
	"and those of mount and libfuse, such as allow_other and "
	"auto_unmount.\n"
	"\n"
	"The manual is in `man icebergfs`.\n";

static int wrong(const char *problem, struct error *err)
{
	return error_set(err, -EINVAL, "%s", problem);
}

static int set_list(struct options *options, struct span list,
		    struct error *err)
{
	while (list.len)
		TRY(options_set(options, options_split(&list, ','), err));
	return 0;
}

static int set_command(struct options *options, enum command command,
		       struct error *err)
{
	if (options->command != COMMAND_MOUNT && options->command != command &&
	    MAX(options->command, command) < COMMAND_HELP)
		return wrong("--ls and --cat exclude each other", err);
	options->command = MAX(options->command, command);
	return 0;
}

/* Gives 1 if it has used `next` too. */
static int take_letters(struct options *options, const char *letters,
			const char *next, struct error *err)
{
	for (; *letters; letters++) {
		if (*letters == 'o' && !letters[1] && !next)
			return wrong("-o needs options after it", err);
		if (*letters == 'o') {
			TRY(set_list(options,
				     span_of(letters[1] ? letters + 1 : next),
				     err));
			return !letters[1];
		}
		if (*letters == 'f')
			options->foreground = true;
		else if (*letters == 'd')
			TRY(options_set(options, SPAN("debug"), err));
		else if (*letters == 'h' || *letters == 'V')
			TRY(set_command(options,
					*letters == 'h' ? COMMAND_HELP :
							  COMMAND_VERSION,
					err));
		else
			return error_set(err, -EINVAL, "unknown flag -%c",
					 *letters);
	}
	return 0;
}

static int take_word(struct options *options, const char *word,
		     struct error *err)
{
	static const char *const commands[] = {
		[COMMAND_LS] = "--ls",
		[COMMAND_CAT] = "--cat",
		[COMMAND_HELP] = "--help",
		[COMMAND_VERSION] = "--version",
	};

	for (enum command command = COMMAND_LS; command < COUNT_OF(commands);
	     command++)
		if (!strcmp(word, commands[command]))
			return set_command(options, command, err);
	return error_set(err, -EINVAL, "unknown flag %.*s",
			 (int)strcspn(word, "="), word);
}

static int check_operands(const struct options *options, struct error *err)
{
	size_t count = options->paths.count;

	if (options->command >= COMMAND_HELP)
		return 0;
	if (!options->source || !*options->source)
		return wrong("SOURCE is missing", err);
	if (!count && options->command != COMMAND_LS)
		return wrong(options->command == COMMAND_CAT ?
				     "PATH is missing" :
				     "MOUNTPOINT is missing",
			     err);
	return count > 1 && options->command != COMMAND_CAT ?
		       wrong("too many arguments", err) :
		       0;
}

int options_parse(struct options *options, int argc, char *const *argv,
		  struct error *err)
{
	bool only_operands = false;

	options_init(options);
	for (int i = 1, used; i < argc; i += 1 + used) {
		const char *word = argv[i];

		used = 0;
		if ((only_operands || word[0] != '-' || !word[1]) &&
		    !options->source)
			options->source = word;
		else if (only_operands || word[0] != '-' || !word[1])
			used = vector_add(&options->paths, err, word);
		else if (!strcmp(word, "--"))
			only_operands = true;
		else if (word[1] == '-')
			used = take_word(options, word, err);
		else
			used = take_letters(options, word + 1,
					    i + 1 < argc ? argv[i + 1] : NULL,
					    err);
		TRY(used);
	}
	return check_operands(options, err);
}
