#include "model/io/environment.h"

#include <limits.h>

#include "model/base/cancel.h"
#include "model/base/log.h"
#include "model/io/local.h"
#include "model/io/location.h"

#define CACHE_PROPERTY(name) "io.manifest.cache" name

static int get_number(const struct environment *env, const char *name,
		      int64_t *out, struct error *err)
{
	const char *value = properties_get(&env->properties, name);

	if (value && (!span_to_int64(span_of(value), out) || *out < 0))
		return error_set(
			err, -EINVAL,
			"%s=%s: use a whole number that is not negative", name,
			value);
	return 0;
}

/*
 * Other properties may be a catalog's own, but a slip in these would be silent.
 */
static int check_cache_names(const struct properties *properties,
			     struct error *err)
{
	for (size_t i = 0; i < properties->values.count; i++) {
		struct span rest = span_of(properties_name(properties, i));

		if (span_skip(&rest, SPAN(CACHE_PROPERTY(""))) &&
		    !span_is(rest, "-enabled") &&
		    !span_is(rest, ".max-total-bytes") &&
		    !span_is(rest, ".max-content-length") &&
		    !span_is(rest, ".expiration-interval-ms"))
			return error_set(err, -EINVAL, "unknown option '%s'",
					 properties_name(properties, i));
	}
	return 0;
}

static int start_content_cache(struct environment *env, struct error *err)
{
	int64_t total_bytes = 104857600, file_bytes = 8388608,
		expiry_ms = 60000;
	bool enabled = true;

	TRY(properties_get_flag(&env->properties, CACHE_PROPERTY("-enabled"),
				&enabled, err));
	TRY(get_number(env, CACHE_PROPERTY(".max-total-bytes"), &total_bytes,
		       err));
	TRY(get_number(env, CACHE_PROPERTY(".max-content-length"), &file_bytes,
		       err));
	TRY(get_number(env, CACHE_PROPERTY(".expiration-interval-ms"),
		       &expiry_ms, err));
	if (!enabled)
		return 0;
	env->content_max_file_bytes = (size_t)MIN(total_bytes, file_bytes);
	env->content = cache_new((struct cache_settings){
		(size_t)total_bytes, expiry_ms, clock_steady_ms });
	return env->content ? 0 : error_memory(err);
}

void environment_advise_memory(void)
{
	static atomic_flag was_said = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&was_said))
		log_problem("warning: the same files are being read again and "
			    "again for want of room; raise memory= to make "
			    "this faster");
}

int environment_start(struct environment *env, struct error *err)
{
	TRY(check_cache_names(&env->properties, err));
	TRY(start_content_cache(env, err));
	env->derived = cache_new((struct cache_settings){
		.max_bytes = env->memory_bytes,
		.now_ms = clock_steady_ms,
		.too_small = environment_advise_memory });
	if (!env->derived)
		return error_memory(err);
	return local_storage_new(&env->local, env, err);
}

int environment_allow(struct environment *env, const char *location,
		      struct error *err)
{
	SCOPED(buffer_release) struct buffer normal = { 0 };
	char real[PATH_MAX];
	const char *copy;

	location_normalise(&normal, span_of(location));
	TRY(buffer_check(&normal, err));
	copy = buffer_text(&normal);
	if (location_is_local(span_of(copy)) && realpath(copy, real))
		copy = real;
	copy = arena_copy(&env->arena, span_of(copy));
	return copy ? vector_add(&env->allowed, err, copy) : error_memory(err);
}

int environment_permit(const struct environment *env, const char *location,
		       struct error *err)
{
	struct span text = span_of(location);
	/* Some object stores resolve "..", which would lead back out. */
	bool climbs = strstr(location, "/../") || span_ends(text, SPAN("/.."));

	if (!env->confined)
		return 0;
	for (size_t i = 0; !climbs && i < env->allowed.count; i++)
		if (location_within(text, span_of(env->allowed.items[i]), NULL))
			return 0;
	return error_set(err, -EACCES,
			 "outside the source's folder, which a shared mount "
			 "reads only with allow_path=PREFIX");
}

bool environment_remap(const struct environment *env, struct buffer *location)
{
	const struct remap *best = NULL;
	struct span rest, best_rest = { 0 };

	for (size_t i = 0; i < env->remaps.count; i++) {
		const struct remap *remap = &env->remaps.items[i];

		if (location_within(buffer_span(location), span_of(remap->from),
				    &rest) &&
		    (!best || rest.len <= best_rest.len)) {
			best = remap;
			best_rest = rest;
		}
	}
	if (best)
		location_reroot(location, best_rest, span_of(best->to));
	return best;
}

void environment_drop_caches(const struct environment *env)
{
	cache_invalidate_all(env->derived);
	if (env->content)
		cache_invalidate_all(env->content);
}

void environment_release(struct environment *env)
{
	cache_free(env->derived);
	cache_free(env->content);
	storage_unref(env->local);
	properties_release(&env->properties);
	vector_release(&env->remaps);
	vector_release(&env->allowed);
	arena_release(&env->arena);
	*env = (struct environment){ 0 };
}
