#include "model/maintenance/latest_check.h"

#include <strings.h>

#include "model/io/location.h"
#include "model/table/metadata_log.h"
#include "model/table/metadata_name.h"

#define AT_RISK ", so files in use could look unused"

struct check {
	const struct metadata *metadata;
	const struct metadata_log *known;
	int64_t asked_ms;
	const char *folder;
};

/* Gives 1 if the file is a version that was written after ours. */
static int is_later(const struct check *check, const char *location,
		    struct error *err)
{
	SCOPED(metadata_release) struct metadata *other = NULL;
	const struct metadata *ours = check->metadata;
	const struct metadata_origin origin = { ours->context->io, location,
						.reason = "" };
	struct file_status status;
	int rc = file_io_stat(&origin.io, location, &status, NULL, err);

	/* A store need not tell the time, and then the file itself must. */
	if (rc == 0 && status.modified_ms &&
	    (status.modified_ms < ours->last_updated_ms ||
	     status.modified_ms >= check->asked_ms))
		return 0;
	if (rc == 0)
		rc = metadata_load(&other, &origin, ours, err);
	if (rc != 0) /* what has gone, or is no metadata, keeps nothing alive */
		return rc == -ENODATA || rc == -EBADMSG ? 0 : rc;
	return other->last_updated_ms > ours->last_updated_ms;
}

static int visit(void *context, const struct storage_entry *entry,
		 struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	const struct check *check = context;
	size_t index;
	int rc;

	if (entry->status.is_folder || !metadata_is_file_name(entry->name))
		return 0;
	buffer_printf(&location, "%s/%.*s", check->folder,
		      SPAN_ARG(entry->name));
	TRY(buffer_check(&location, err));
	rc = file_names_find_location(&check->known->names,
				      buffer_span(&location), &index, err);
	if (rc == -ENOENT)
		rc = is_later(check, buffer_text(&location), err);
	return rc > 0 ? error_set(err, -ENOTSUP,
				  "refused: %s is later than %s" AT_RISK,
				  buffer_text(&location),
				  check->metadata->file) :
			rc;
}

static int check_folder(struct check *check, struct buffer *folder,
			struct error *err)
{
	int rc = buffer_check(folder, err);

	check->folder = buffer_text(folder);
	if (rc == 0)
		rc = file_io_list(&check->metadata->context->io,
				  &(struct storage_query){ check->folder,
							   .visit = visit,
							   .context = check },
				  err);
	return rc == -ENODATA ? 0 : rc;
}

/* As in Java, anything but "true" turns it off. */
int latest_check_ownership(const struct metadata *metadata, struct error *err)
{
	const char *collects =
		properties_get(&metadata->properties, "gc.enabled");

	if (collects && strcasecmp(collects, "true") != 0)
		return error_set(
			err, -ENOTSUP,
			"refused: gc.enabled is false, which says that other "
			"tables or commits share this one's files" AT_RISK);
	return 0;
}

int latest_check(const struct metadata *metadata, int64_t asked_ms,
		 struct error *err)
{
	SCOPED(memo_release) const struct metadata_log *known = NULL;
	SCOPED(buffer_release) struct buffer found = { 0 };
	SCOPED(buffer_release) struct buffer home = { 0 };
	const struct locator *locator = &metadata->context->locator;
	struct check check = { metadata, .asked_ms = asked_ms };

	if (metadata->omission)
		return error_set(err, -ENOTSUP, "refused: %s" AT_RISK,
				 metadata->omission);
	if (metadata->pinned)
		return error_set(err, -ENOTSUP,
				 "refused: SOURCE has pinned %s" AT_RISK
				 "; mount the table's folder",
				 metadata->file);
	if (metadata->ambiguous)
		return error_set(err, -ENOTSUP,
				 "refused: it is ambiguous whether %s is the "
				 "current version" AT_RISK
				 "; table.json has the warnings",
				 metadata->file);
	if (!metadata->in_place) /* a catalog's word is final */
		return 0;
	TRY(metadata_log_get(metadata, &known, err));
	check.known = known;
	buffer_put(&found, location_folder(span_of(metadata->file)));
	TRY(check_folder(&check, &found, err));

	/* SOURCE may be a mere copy of the table's metadata folder. */
	TRY(locator_resolve(locator, span_of(locator->recorded_root), &home,
			    err));
	buffer_puts(&home, "/metadata");
	return span_equal(buffer_span(&home), buffer_span(&found)) ?
		       0 :
		       check_folder(&check, &home, err);
}
