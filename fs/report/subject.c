#include "fs/report/subject.h"

struct subject subject_copy(const struct subject *subject)
{
	table_ref(subject->table);
	metadata_ref(subject->metadata);
	if (subject->context)
		table_context_ref(subject->context);
	snapshot_ref(subject->snapshot);
	snapshot_ref(subject->base);
	return *subject;
}

void subject_release(struct subject *subject)
{
	snapshot_unref(subject->base);
	snapshot_unref(subject->snapshot);
	table_context_unref(subject->context);
	metadata_unref(subject->metadata);
	table_unref(subject->table);
	*subject = (struct subject){ 0 };
}

struct fileset_query subject_files(const struct subject *subject,
				   enum fileset_content content)
{
	return (struct fileset_query){
		.context = subject->context,
		.snapshot = subject->snapshot,
		.content = content,
		.partition = subject->partition,
		.manifest = subject->manifest,
	};
}

struct diff_query subject_diff(const struct subject *subject)
{
	return (struct diff_query){
		.context = subject->context,
		.from = subject->base,
		.to = subject->snapshot,
	};
}
