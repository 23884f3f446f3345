/* The folders whose names come from a snapshot's manifests. */
#include "fs/report/answer.h"
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"
#include "model/manifest/manifest_names.h"
#include "model/scan/diff.h"

static int get_files(const struct visit *visit, const struct subject *subject,
		     enum fileset_content content, const struct fileset **out,
		     struct error *err)
{
	struct fileset_query query = subject_files(subject, content);

	query.context = visit->now->context;
	return fileset_get(&query, out, err);
}

static int get_raw_files(const struct visit *visit, const struct fileset **out,
			 struct error *err)
{
	static const struct {
		enum change change;
		enum fileset_content content;
	} folders[] = {
		[FOLDER_DATA] = { CHANGE_NONE, FILES_DATA },
		[FOLDER_DELETES] = { CHANGE_NONE, FILES_DELETES },
		[FOLDER_ADDED] = { CHANGE_INSERT, FILES_ALL },
		[FOLDER_REMOVED] = { CHANGE_DELETE, FILES_ALL },
	};
	SCOPED(answer_release) struct answer answer = { 0 };
	struct subject subject = visit->folder->subject;

	subject.context = visit->now->context;
	TRY(answer_open_files(&answer, &subject, err));
	return answer_fileset(&answer, folders[visit->folder->variant].change,
			      folders[visit->folder->variant].content, out,
			      err);
}

static void view(struct listing *listing, const void *memo,
		 const struct file_names *names, enum node_type type)
{
	listing->memo = memo;
	listing->names = names;
	listing->viewed_type = type;
}

static int find_raw_file(const struct visit *visit, struct node *child,
			 struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;
	const struct manifest_entry *entry;
	const struct snapshot *commit;
	size_t index;

	TRY(get_raw_files(visit, &set, err));
	TRY(file_names_find(&set->names, span_of(child->name), &index, err));
	entry = set->entries.items[index];
	/* One inode has one time, whichever snapshot it is reached by. */
	commit = metadata_snapshot(
		visit->now, table_context_snapshot_id(visit->now->context,
						      entry->snapshot_id));
	child->modified_ms =
		commit ? commit->timestamp_ms :
		visit->now->snapshots.count ?
			 visit->now->snapshots.items[0]->timestamp_ms :
			 0;
	return raw_bind(child, visit->now, manifest_entry_path(entry),
			entry->size_bytes, err);
}

static int list_raw_files(const struct visit *visit, struct listing *listing,
			  struct error *err)
{
	const struct fileset *set;

	TRY(get_raw_files(visit, &set, err));
	view(listing, set, &set->names, NODE_FILE);
	return 0;
}

/* In a question on the table itself, the files are the current snapshot's. */
static int prepare_raw_files(const struct visit *visit, struct node *node,
			     struct error *err)
{
	(void)err;
	if (!node->subject.snapshot)
		node_bind_version(node, visit->now);
	return 0;
}

const struct node_kind raw_files_kind = { .prepare = prepare_raw_files,
					  .find = find_raw_file,
					  .list = list_raw_files };

/* files/FILE/ */

static int prepare_raw_link(const struct visit *visit, struct node *node,
			    struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;
	SCOPED(buffer_release) struct buffer target = { 0 };
	bool deletes = node->subject.file_holds_deletes;
	size_t index;

	TRY(get_files(visit, &node->subject,
		      deletes ? FILES_DELETES : FILES_DATA, &set, err));
	TRY(file_names_find_location(&set->names, span_of(node->subject.file),
				     &index, err));
	buffer_puts(&target, deletes ? "../../deletes/" : "../../data/");
	file_names_put(&set->names, index, &target);
	return link_bind(node, &target, err);
}

static const struct node_kind raw_link_kind = { .type = NODE_LINK,
						.prepare = prepare_raw_link };

static const struct node_kind file_kind = {
	.children =
		(const struct child[]){
			{ "info.json", &file_info_json },
			{ "raw", .kind = &raw_link_kind },
			{ .group = row_children },
			{ 0 },
		},
};

static int find_file(const struct visit *visit, struct node *child,
		     struct error *err)
{
	SCOPED(memo_release) const struct fileset *set = NULL;
	size_t index;

	TRY(get_files(visit, &child->subject, FILES_ALL, &set, err));
	TRY(file_names_find(&set->names, span_of(child->name), &index, err));
	child->kind = &file_kind;
	child->subject.file_holds_deletes =
		set->entries.items[index]->content != CONTENT_DATA;
	return node_keep(child, manifest_entry_path(set->entries.items[index]),
			 &child->subject.file, err);
}

static int list_files(const struct visit *visit, struct listing *listing,
		      struct error *err)
{
	const struct fileset *set;

	TRY(get_files(visit, &visit->folder->subject, FILES_ALL, &set, err));
	view(listing, set, &set->names, NODE_FOLDER);
	return 0;
}

const struct node_kind files_kind = { .find = find_file, .list = list_files };

/* manifests/MANIFEST/, whose variant says whether it holds deletes. */

static bool holds_deletes(const struct visit *visit)
{
	return visit->folder->variant;
}

static bool holds_data(const struct visit *visit)
{
	return !holds_deletes(visit);
}

static int prepare_manifest_file(const struct visit *visit, struct node *node,
				 struct error *err)
{
	return raw_bind(node, visit->now, span_of(node->subject.manifest),
			(int64_t)visit->folder->recorded_size, err);
}

static const struct node_kind manifest_file_kind = {
	.type = NODE_FILE, .prepare = prepare_manifest_file
};

static const struct node_kind manifest_kind = {
	.children =
		(const struct child[]){
			{ "manifest.avro", .kind = &manifest_file_kind },
			{ "info.json", &manifest_info_json },
			{ "entries.jsonl", &entries_jsonl },
			{ "data", NULL, &raw_files_kind, FOLDER_DATA,
			  holds_data },
			{ "deletes", NULL, &raw_files_kind, FOLDER_DELETES,
			  holds_deletes },
			{ 0 },
		},
};

static int find_manifest(const struct visit *visit, struct node *child,
			 struct error *err)
{
	SCOPED(memo_release) const struct manifest_names *names = NULL;
	const struct manifest_file *file;
	size_t index;

	TRY(manifest_names_get(visit->now->context, child->subject.snapshot,
			       &names, err));
	TRY(file_names_find(&names->names, span_of(child->name), &index, err));
	file = &names->list->files.items[index];
	child->kind = &manifest_kind;
	child->variant = file->holds_deletes;
	child->recorded_size = (uint64_t)MAX(file->length, 0);
	return node_keep(child, file->path, &child->subject.manifest, err);
}

static int list_manifests(const struct visit *visit, struct listing *listing,
			  struct error *err)
{
	const struct manifest_names *names;

	TRY(manifest_names_get(visit->now->context,
			       visit->folder->subject.snapshot, &names, err));
	view(listing, names, &names->names, NODE_FOLDER);
	return 0;
}

const struct node_kind manifests_kind = { .find = find_manifest,
					  .list = list_manifests };
