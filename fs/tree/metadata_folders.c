/* metadata/ and schemas/. */
#include "fs/report/reports.h"
#include "fs/tree/kinds.h"
#include "fs/tree/tree.h"
#include "model/base/digits.h"
#include "model/base/parallel.h"
#include "model/io/location.h"
#include "model/maintenance/missing_files.h"
#include "model/table/metadata_log.h"

struct sighting {
	bool exists;
	struct file_status status;
};

/*
 * What storage said of each of a version's metadata files. A memo. Where asking
 * costs requests, it serves listings and lookups until the next refresh.
 */
struct census {
	struct memo memo;
	struct sighting *sightings; /* in the order of the files */
};

struct survey {
	const struct metadata *version;
	const struct metadata_log *files;
	struct sighting *sightings;
};

static int sight(const struct survey *survey, size_t index,
		 struct sighting *out, struct error *err)
{
	const char *location = survey->files->locations.items[index].data;
	int rc = file_io_stat(&survey->version->context->io, location,
			      &out->status, NULL, err);

	out->exists = rc == 0;
	if (rc == -EACCES && missing_files_are_refused(survey->version))
		return 0;
	return rc == -ENODATA || rc == -ENOTSUP ?
		       0 :
		       error_wrap(err, rc, "%s", location);
}

static int sight_one(void *context, size_t index, struct error *err)
{
	const struct survey *survey = context;

	return sight(survey, index, &survey->sightings[index], err);
}

static int take_census(void *value, const void *input, struct error *err)
{
	struct survey survey = *(const struct survey *)input;
	size_t count = survey.files->locations.count;
	struct census *census = value;

	census->sightings = calloc(count, sizeof(*census->sightings));
	if (!census->sightings)
		return error_memory(err);
	census->memo.bytes = count * sizeof(*census->sightings);
	census->memo.bypass =
		location_is_local(survey.files->locations.items[count - 1]);
	survey.sightings = census->sightings;
	return parallel_for(count, survey.version->context->threads, sight_one,
			    &survey, err);
}

static void clear_census(void *value)
{
	free(((struct census *)value)->sightings);
}

static const struct memo_kind census_kind = { "metadata census",
					      sizeof(struct census),
					      take_census, clear_census };

static struct digest census_key(const struct visit *visit)
{
	struct digest key = visit->now->identity;

	digest_add_number(&key, visit->folder->tree->round);
	return key;
}

static int find_metadata(const struct visit *visit, struct node *child,
			 struct error *err)
{
	const struct table_context *context = visit->now->context;
	SCOPED(memo_release) const struct metadata_log *files = NULL;
	SCOPED(memo_release) const struct census *census = NULL;
	struct sighting seen;
	size_t index;

	TRY(metadata_log_get(visit->now, &files, err));
	TRY(file_names_find(&files->names, span_of(child->name), &index, err));
	census = memo_peek(table_context_cache(context), &census_kind,
			   census_key(visit));
	if (census)
		seen = census->sightings[index];
	else
		TRY(sight(&(struct survey){ visit->now, files }, index, &seen,
			  err));
	if (!seen.exists)
		return node_absent(err);
	TRY(raw_bind_location(child, visit->now, files->locations.items[index],
			      (int64_t)seen.status.size, err));
	/* Unlike a data file's, its name can be used again. */
	digest_add(&child->identity, seen.status.stamp);
	child->size = seen.status.size;
	child->modified_ms = seen.status.modified_ms;
	return 0;
}

static int list_metadata(const struct visit *visit, struct listing *listing,
			 struct error *err)
{
	const struct table_context *context = visit->now->context;
	SCOPED(memo_release) const struct metadata_log *files = NULL;
	SCOPED(memo_release) const struct census *census = NULL;
	SCOPED(buffer_release) struct buffer name = { 0 };

	TRY(metadata_log_get(visit->now, &files, err));
	TRY(memo_get(table_context_cache(context), &census_kind,
		     census_key(visit), &(struct survey){ visit->now, files },
		     &census, err));
	for (size_t i = 0; i < files->locations.count; i++) {
		name.len = 0;
		file_names_put(&files->names, i, &name);
		TRY(buffer_check(&name, err));
		if (census->sightings[i].exists)
			TRY(listing_add(listing, buffer_span(&name), NODE_FILE,
					err));
	}
	return 0;
}

const struct node_kind metadata_kind = { .find = find_metadata,
					 .list = list_metadata,
					 .changes = true };

static struct span schema_name(const struct schema *schema, char *text)
{
	return span_between(text,
			    stpcpy(digits_signed(text, schema->id), ".json"));
}

static int find_schema(const struct visit *visit, struct node *child,
		       struct error *err)
{
	const struct table_context *context = visit->now->context;
	char text[DIGITS_MAX];

	for (size_t i = 0; i < context->schemas.count; i++) {
		if (span_is(schema_name(context->schemas.items[i], text),
			    child->name)) {
			child->subject.schema_id =
				context->schemas.items[i]->id;
			node_bind_report(child, visit->now,
					 &numbered_schema_json);
			return 0;
		}
	}
	return node_absent(err);
}

static int list_schemas(const struct visit *visit, struct listing *listing,
			struct error *err)
{
	const struct table_context *context = visit->now->context;
	char text[DIGITS_MAX];

	for (size_t i = 0; i < context->schemas.count; i++)
		TRY(listing_add(listing,
				schema_name(context->schemas.items[i], text),
				NODE_FILE, err));
	return 0;
}

const struct node_kind schemas_kind = { .find = find_schema,
					.list = list_schemas,
					.changes = true };
