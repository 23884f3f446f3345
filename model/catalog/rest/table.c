#include "model/catalog/rest/table.h"

#include <strings.h>

#include "model/base/jscan.h"
#include "model/base/log.h"
#include "model/catalog/pointer.h"
#include "model/catalog/rest/reply.h"
#include "model/catalog/rest/signer.h"
#include "model/io/http/setting.h"
#include "model/io/location.h"
#include "model/io/remote/storage.h"
#include "model/table/metadata.h"

#define PLANNING_MODE "scan-planning-mode"

/* Renews keys from any thread, with no help from the table's source. */
struct table_vendor {
	struct vendor base;
	struct rest_session *session;
	char *route;
	/* "config" and "credentials", as JSON from the latest reply. */
	struct lease keys;
	struct rest_signer signer;
};

struct source {
	struct table_source source;
	struct pointer pointer; /* holds the reference to its storage */
	struct storage *base; /* the user's own, which the table's lies over */
	struct table_vendor *vendor;
	struct digest identity; /* of the table, as it was last loaded */
	struct buffer etag;	/* of the reply that gave the known version */
};

static int take_terms(struct lease_terms *out, const struct rest_table *table,
		      struct error *err)
{
	out->expires_ms = rest_keys_expire_ms(table);
	TRY(properties_set(&out->values, SPAN("config"), table->config, err));
	return properties_set(&out->values, SPAN("credentials"),
			      table->credentials, err);
}

/* Gives 1 with the table, or 0 if it still has that `etag`. */
static int fetch(const struct table_vendor *vendor, const char *etag,
		 struct http_reply *reply, struct rest_table *out,
		 struct error *err)
{
	struct rest_request request = { .route = vendor->route,
					.gives_table = true,
					.wants_keys = true,
					.etag = etag };
	int rc = rest_send(vendor->session, &request, reply, err);

	/*
	 * To be given keys is a grant of its own in Polaris, and a bad request
	 * where it has none to give. The user may have keys already.
	 */
	if (rc < 0 && (reply->status == HTTP_FORBIDDEN ||
		       reply->status == HTTP_BAD_REQUEST)) {
		request.wants_keys = false;
		rc = rest_send(vendor->session, &request, reply, err);
	}
	TRY(rc);
	if (reply->status == HTTP_NOT_MODIFIED)
		return 0;
	TRY(rest_parse_table(out, buffer_span(&reply->body), err));
	return 1;
}

static int renew(void *context, struct lease_terms *out, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	struct rest_table table = { 0 };
	int rc = fetch(context, NULL, &reply, &table, err);

	/* Whoever asks is reading a file, which has not ceased to exist. */
	if (rc == -ENOENT)
		rc = -EACCES;
	TRY(error_wrap(err, rc, "asking the catalog for new storage keys"));
	return take_terms(out, &table, err);
}

static int grant(struct vendor *base, const char *location,
		 struct lease_ticket *ticket, struct properties *out,
		 struct error *err)
{
	SCOPED(properties_release) struct properties json = { 0 };
	struct table_vendor *vendor = (struct table_vendor *)base;

	TRY(lease_get(&vendor->keys, ticket, &json, err));
	TRY(properties_merge(out, &vendor->session->served, err));
	TRY(vendor_merge_settings(out, span_of(setting_get(&json, "config")),
				  err));
	return rest_merge_credential(
		out, span_of(setting_get(&json, "credentials")), location, err);
}

static int sign(struct vendor *base, struct store_attempt *attempt, bool afresh,
		struct error *err)
{
	return rest_sign(&((struct table_vendor *)base)->signer, attempt,
			 afresh, err);
}

static void destroy_vendor(struct vendor *base)
{
	struct table_vendor *vendor = (struct table_vendor *)base;

	lease_release(&vendor->keys);
	rest_signer_release(&vendor->signer);
	rest_session_unref(vendor->session);
	free(vendor->route);
	free(vendor);
}

static int vendor_new(struct table_vendor **out, struct rest_session *session,
		      struct identifier name, struct error *err)
{
	static const struct vendor_ops ops = { grant, sign, destroy_vendor };
	SCOPED(buffer_release) struct buffer route = { 0 };
	struct table_vendor *vendor;

	TRY(rest_route(&route, session, name, CATALOG_TABLE, err));
	vendor = malloc(sizeof(*vendor));
	if (!vendor)
		return error_memory(err);
	*vendor = (struct table_vendor){ { &ops, 1 },
					 rest_session_ref(session),
					 buffer_detach(&route) };
	lease_init(&vendor->keys, renew, vendor);
	vendor->signer = (struct rest_signer){ session, vendor->route,
					       PTHREAD_MUTEX_INITIALIZER };
	*out = vendor;
	return 0;
}

/* Such a server may hide rows or columns that are there in the files. */
static int check_planning(const struct table_vendor *vendor,
			  const struct rest_table *table, struct error *err)
{
	SCOPED(properties_release) struct properties config = { 0 };
	const char *mode;

	TRY(properties_merge_json(&config, table->config, err));
	mode = setting_get(&config, PLANNING_MODE);
	if (!mode)
		mode = setting_get(&vendor->session->served, PLANNING_MODE);
	if (mode && !strcasecmp(mode, "server"))
		return error_set(err, -ENOTSUP,
				 "the catalog wants to plan this table's scans "
				 "itself (" PLANNING_MODE "=server), which is "
				 "not supported");
	return 0;
}

/* What a table keeps when it is renamed, and shares with no copy of it. */
static struct digest identify(const struct rest_table *table)
{
	struct span uuid = { 0 }, root = { 0 }, text = table->metadata;
	const struct jscan_field fields[] = {
		{ SPAN("table-uuid"), &uuid },
		{ SPAN("location"), &root },
	};
	struct digest digest;

	if (text.len)
		jscan_object(text.data, text.data + text.len, fields,
			     COUNT_OF(fields));
	digest = digest_of(root.len ? root : location_folder(table->location));
	digest_add_span(&digest, uuid);
	return digest;
}

/* After every answer, so that the name which answered last is asked first. */
static int offer_keys(struct source *source, struct error *err)
{
	return remote_storage_offer(source->base, &source->vendor->base,
				    source->identity,
				    &source->pointer.io.remote, err);
}

/*
 * Glue makes the metadata in its reply anew from its own record of the columns.
 * The ids of nested fields can differ from the files', which would then read as
 * null, and the log of metadata files is empty. So the file is read instead.
 */
static int follow_glue(struct pointer *pointer, struct span location,
		       struct span rebuilt, const struct metadata *known,
		       struct metadata **out, struct error *err)
{
	SCOPED(metadata_release) struct metadata *metadata = NULL;
	struct pointer second = *pointer;
	struct error warning;
	int rc = pointer_follow(pointer, location, (struct span){ 0 }, known,
				out, err);

	if (rc != -EACCES || !rebuilt.len)
		return rc;
	rc = pointer_follow(&second, location, rebuilt, known, &metadata,
			    &warning);
	if (rc <= 0)
		return rc ? -EACCES : 0;
	error_format(&warning,
		     "Glue's own account of the table is shown, in which "
		     "nested columns may wrongly be null, since the file may "
		     "not be read: %s",
		     err->message);
	TRY(metadata_warn(metadata, warning.message, err));
	metadata->omission =
		"Glue's account of the table omits its earlier metadata files";
	*pointer = second;
	*out = metadata_ref(metadata);
	return 1;
}

/* For others the reply is right, and Nessie's differs from the file on purpose.
 */
static int follow(struct source *source, const struct rest_table *table,
		  const struct metadata *known, struct metadata **out,
		  struct error *err)
{
	SCOPED(buffer_release) struct buffer location = { 0 };
	const struct rest_session *session = source->vendor->session;
	int rc;

	jscan_put_text(&location, table->location);
	TRY(buffer_check(&location, err));
	rc = (session->is_glue ? follow_glue : pointer_follow)(
		&source->pointer, buffer_span(&location), table->metadata,
		known, out, err);
	if (rc > 0 && session->is_nessie)
		(*out)->omission = "Nessie shows one commit of the table, and "
				   "keeps others";
	return rc;
}

/*
 * Glue and Unity list tables of other formats, and then deny them. Nobody else
 * would pass on why a name is absent.
 */
static int load_failure(const struct source *source,
			const struct metadata *known, int rc, struct error *err)
{
	error_prepend(err, "catalog: %s", source->vendor->route);
	if (rc == -ENOENT && !known)
		log_problem("%s", err->message);
	return rc;
}

static int load(struct table_source *base, const struct metadata *known,
		struct metadata **out, struct error *err)
{
	SCOPED(http_reply_release) struct http_reply reply = { 0 };
	SCOPED(lease_terms_release) struct lease_terms terms = { 0 };
	struct source *source = (struct source *)base;
	struct buffer *etag = &source->etag;
	struct rest_table table;
	int rc = fetch(source->vendor,
		       known && etag->len ? buffer_text(etag) : NULL, &reply,
		       &table, err);

	if (rc == 0)
		return offer_keys(source, err);
	if (rc < 0)
		return load_failure(source, known, rc, err);
	TRY(check_planning(source->vendor, &table, err));
	TRY(take_terms(&terms, &table, err));
	lease_put(&source->vendor->keys, &terms);
	source->identity = identify(&table);
	TRY(offer_keys(source, err));
	rc = follow(source, &table, known, out, err);
	if (rc >= 0) {
		buffer_release(etag); /* one that is not kept costs only time */
		buffer_put(etag, http_header(&reply, "ETag"));
	}
	return rc;
}

static void destroy(struct table_source *base)
{
	struct source *source = (struct source *)base;

	remote_storage_withdraw(source->base, &source->vendor->base);
	vendor_unref(&source->vendor->base);
	storage_unref(source->pointer.io.remote);
	storage_unref(source->base);
	buffer_release(&source->etag);
	free(source);
}

int rest_table_new(struct table_source **out, struct rest_session *session,
		   const struct file_io *io, struct identifier name,
		   struct error *err)
{
	static const struct table_source_ops ops = { load, destroy };
	struct table_vendor *vendor;
	struct source *source;

	TRY(vendor_new(&vendor, session, name, err));
	source = malloc(sizeof(*source));
	if (!source) {
		vendor_unref(&vendor->base);
		return error_memory(err);
	}
	*source = (struct source){
		.source = { &ops },
		.pointer = { { io->env }, "the REST catalog points at it" },
		.base = storage_ref(io->remote),
		.vendor = vendor,
	};
	*out = &source->source;
	return 0;
}
