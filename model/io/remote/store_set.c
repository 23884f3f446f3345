#include "model/io/remote/store_set.h"

#include <strings.h>

#include "model/io/http/setting.h"
#include "model/io/location.h"

static bool holds(const struct store_kind *kind, const char *location)
{
	return scheme_store(location_split(span_of(location)).scheme) == kind;
}

static bool is_spoken_of(const struct store_kind *kind,
			 const struct environment *env,
			 const struct properties *settings)
{
	for (const char *const *prefix = kind->prefixes; *prefix; prefix++)
		for (size_t i = 0; i < settings->values.count; i++)
			if (!strncasecmp(properties_name(settings, i), *prefix,
					 strlen(*prefix)))
				return true;
	for (size_t i = 0; i < env->remaps.count; i++)
		if (holds(kind, env->remaps.items[i].to))
			return true;
	return holds(kind, setting_get(settings, "warehouse"));
}

static void store_free(struct store *store)
{
	if (!store)
		return;
	store->kind->release(store);
	http_client_free(store->http);
	free(store);
}

static int store_new(struct store **out, const struct store_kind *kind,
		     const struct properties *settings, struct error *err)
{
	struct store *store = calloc(1, kind->struct_bytes);
	int rc;

	if (!store)
		return error_memory(err);
	*store = (struct store){ .kind = kind, .settings = settings };
	rc = kind->init(store, err);
	if (rc < 0)
		store_free(store);
	else
		*out = store;
	return rc;
}

static int open_store(struct store_set *set, size_t index, struct store **out,
		      struct error *err)
{
	int rc = 0;

	pthread_mutex_lock(&set->lock);
	if (!set->stores[index])
		rc = store_new(&set->stores[index], store_kinds[index],
			       &set->settings, err);
	*out = set->stores[index];
	pthread_mutex_unlock(&set->lock);
	return rc;
}

int store_set_new(struct store_set **out, const struct environment *env,
		  const struct properties *settings, bool allow_all,
		  struct error *err)
{
	SCOPED(store_set_release) struct store_set *set = malloc(sizeof(*set));
	struct store *store;

	if (!set)
		return error_memory(err);
	*set = (struct store_set){ .offers.lock = PTHREAD_MUTEX_INITIALIZER,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	setting_note_folder();
	TRY(properties_merge(&set->settings, settings, err));
	for (size_t i = 0; i < STORE_KIND_COUNT; i++) {
		bool wanted = is_spoken_of(store_kinds[i], env, settings);

		set->allowed[i] = wanted || allow_all;
		if (wanted)
			TRY(open_store(set, i, &store, err));
	}
	*out = set;
	set = NULL;
	return 0;
}

void store_set_free(struct store_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < STORE_KIND_COUNT; i++)
		store_free(set->stores[i]);
	vector_release(&set->offers.all);
	properties_release(&set->settings);
	free(set);
}

int store_set_find(struct store_set *set, const char *location,
		   struct store **out, struct error *err)
{
	struct location parts = location_split(span_of(location));
	const struct store_kind *kind = scheme_store(parts.scheme);

	if (!kind)
		return error_set(
			err, -ENOTSUP,
			"the storage scheme '%.*s' is not supported; %s",
			SPAN_ARG(parts.scheme),
			scheme_is_hadoops(parts.scheme) ?
				HADOOP_ADVICE :
				"remap=OLD=NEW can point at a copy");
	if (!kind->is_bucket(
		    parts.authority)) /* not quoted: it may hold keys */
		return error_set(err, -EINVAL, "not of the form %s",
				 kind->form);
	for (size_t i = 0; set && i < STORE_KIND_COUNT; i++)
		if (store_kinds[i] == kind && set->allowed[i])
			return open_store(set, i, out, err);
	return error_set(err, -ENOTSUP,
			 "a local source reads %s only when given %s",
			 kind->name, kind->how_to_ask);
}
