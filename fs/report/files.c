/* files.tsv. Section 0 is its header, and each further one a folder's files. */
#include "fs/report/answer.h"
#include "fs/report/cost.h"
#include "fs/report/reports.h"
#include "fs/report/tsv.h"
#include "model/maintenance/stored_files.h"

#define CHUNK_BYTES (256 * KIB)
#define COLUMNS                                                               \
	"path content file_format partition record_count file_size_in_bytes " \
	"added_snapshot_id sequence_number file_path"
#define SECTIONS 2
#define LOOK_AHEAD 8

struct section {
	const char *change; /* the first cell of a diff's line; else NULL */
	const struct fileset *files;
	const struct fileset *folder; /* that names them, if another does */
	struct buffer prefix;	      /* the way to that folder */
};

struct files_feed {
	struct feed feed;
	struct feed_position at;
	const struct subject *subject;
	struct section sections[SECTIONS];
	struct buffer path;
	/* Three cells that most lines share with the one before. */
	struct buffer kind;
	const struct manifest_entry *kind_of;
	struct keepers keepers; /* in stored/ */
};

static void spell_kind(struct files_feed *f, const struct manifest_entry *entry)
{
	const struct manifest_entry *last = f->kind_of;

	if (last && last->partition == entry->partition &&
	    last->format == entry->format && last->content == entry->content)
		return;
	f->kind_of = entry;
	f->kind.len = 0;
	tsv_text(&f->kind, span_of(manifest_entry_content_name(entry)));
	tsv_text(&f->kind, span_of(entry->format));
	tsv_text(&f->kind, entry->partition->path);
}

/* Commas part the names, so one in a name is percent-encoded. */
static void put_keepers(const struct files_feed *f,
			const struct manifest_entry *entry, struct buffer *out)
{
	SCOPED(buffer_release) struct buffer names = { 0 };
	const struct metadata *metadata = f->subject->metadata;
	const size_t file = ((const struct stored_file *)entry)->number;

	for (size_t i = 0; i < metadata->named_refs.count; i++) {
		if (!keepers_include(&f->keepers, file, i))
			continue;
		buffer_puts(&names, names.len ? "," : "");
		name_escape(&names, metadata->named_refs.items[i].name, ",");
	}
	tsv_text(out, buffer_span(&names));
	out->failed |= names.failed;
}

static int put_line(struct files_feed *f, const struct section *section,
		    size_t index, struct buffer *out, struct error *err)
{
	const struct manifest_entry *entry =
		section->files->entries.items[index];
	const struct fileset *folder =
		section->folder ? section->folder : section->files;

	if (section->folder)
		TRY(file_names_find_location(&folder->names,
					     manifest_entry_path(entry), &index,
					     err));
	f->path.len = 0;
	buffer_put(&f->path, buffer_span(&section->prefix));
	file_names_put(&folder->names, index, &f->path);
	if (section->change)
		tsv_text(out, span_of(section->change));
	tsv_text(out, buffer_span(&f->path));
	spell_kind(f, entry);
	buffer_put(out, buffer_span(&f->kind));
	tsv_count(out, entry->record_count);
	tsv_count(out, entry->size_bytes);
	tsv_id(out, table_context_snapshot_id(f->subject->context,
					      entry->snapshot_id));
	tsv_count(out, entry->sequence_number);
	tsv_text(out, manifest_entry_path(entry));
	if (f->subject->is_stored)
		put_keepers(f, entry, out);
	tsv_end(out);
	TRY(buffer_check(&f->kind, err));
	return buffer_check(&f->path, err);
}

static int next(struct feed *feed, struct feed_chunk *chunk, struct error *err)
{
	struct files_feed *f = (struct files_feed *)feed;
	struct buffer *out = &chunk->text;

	chunk->start = f->at;
	out->len = chunk->skipped = 0;
	if (f->at.section == 0) {
		buffer_puts(out, f->subject->is_diff ? "change\t" : "");
		tsv_header(out, f->subject->is_stored ? COLUMNS " kept_by" :
							COLUMNS);
		f->at.section++;
	}
	while (f->at.section <= SECTIONS && out->len < CHUNK_BYTES &&
	       !out->failed) {
		const struct section *section = &f->sections[f->at.section - 1];

		if (f->at.item + LOOK_AHEAD < section->files->entries.count)
			__builtin_prefetch(
				section->files->entries
					.items[f->at.item + LOOK_AHEAD]
					->path);
		if (f->at.item < section->files->entries.count)
			TRY(put_line(f, section, f->at.item++, out, err));
		else
			f->at = (struct feed_position){ f->at.section + 1 };
	}
	TRY(buffer_check(out, err));
	return out->len > 0;
}

static void destroy(struct feed *feed)
{
	struct files_feed *f = (struct files_feed *)feed;

	for (size_t i = 0; i < SECTIONS; i++) {
		memo_drop(f->sections[i].files);
		memo_drop(f->sections[i].folder);
		buffer_release(&f->sections[i].prefix);
	}
	buffer_release(&f->path);
	buffer_release(&f->kind);
	keepers_release(&f->keepers);
	free(f);
}

static int load(struct section *section, const struct answer *answer,
		enum change change, enum fileset_content content,
		const char *folder, struct error *err)
{
	buffer_printf(&section->prefix, "%s/", folder);
	TRY(buffer_check(&section->prefix, err));
	return answer_fileset(answer, change, content, &section->files, err);
}

static int load_sections(struct section *sections,
			 const struct subject *subject, struct error *err)
{
	SCOPED(answer_release) struct answer answer = { 0 };
	struct fileset_query deletes;

	TRY(answer_open_files(&answer, subject, err));
	if (subject->is_diff) {
		sections[0].change = "added";
		sections[1].change = "removed";
		TRY(load(&sections[0], &answer, CHANGE_INSERT, FILES_ALL,
			 "added", err));
		return load(&sections[1], &answer, CHANGE_DELETE, FILES_ALL,
			    "removed", err);
	}
	TRY(load(&sections[0], &answer, CHANGE_NONE, FILES_DATA, "data", err));
	deletes = answer_files(&answer, CHANGE_NONE, FILES_DELETES);
	if (!subject->partition || subject->question)
		return load(&sections[1], &answer, CHANGE_NONE, FILES_DELETES,
			    "deletes", err);

	/* A partition has no deletes/, so point at the snapshot's. */
	for (struct span steps = span_of(subject->partition); steps.len;
	     span_split(&steps, '/'))
		buffer_puts(&sections[1].prefix, "../");
	TRY(load(&sections[1], &answer, CHANGE_NONE, FILES_DELETES,
		 "../deletes", err));
	deletes.partition = NULL;
	return sections[1].files->entries.count ?
		       fileset_get(&deletes, &sections[1].folder, err) :
		       0;
}

static int open_files(struct feed **out, const struct feed_request *request,
		      struct error *err)
{
	struct files_feed *f = malloc(sizeof(*f));
	int rc;

	if (!f)
		return error_memory(err);
	*f = (struct files_feed){ { next, destroy },
				  request->from,
				  request->subject };
	rc = load_sections(f->sections, request->subject, err);
	if (rc == 0 && f->subject->is_stored)
		rc = keepers_find(
			&f->keepers, f->subject->metadata,
			((const struct stored_files *)f->sections[0].files)
				->reachable,
			err);
	if (rc < 0)
		destroy(&f->feed);
	else
		*out = &f->feed;
	return rc;
}

const struct report files_tsv = { .depends = DEPENDS_ON_ROWS,
				  .open = open_files,
				  .is_cheap = cost_few_files };
