#include "model/io/library.h"

#include <dlfcn.h>
#include <string.h>

static bool find_functions(const struct library *library, void *handle)
{
	char *slot = library->functions;

	for (const char *const *name = library->names; *name; name++) {
		void *function = dlsym(handle, *name);

		if (!function)
			return false;
		memcpy(slot, &function, sizeof(function));
		slot += sizeof(function);
	}
	return true;
}

/* The library stays for good: its threads and handlers may outlive any use. */
static int load(struct library *library, struct error *err)
{
	void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);

	library->loaded = handle && find_functions(library, handle);
	if (library->loaded)
		return 0;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): glibc's is per thread. */
	return error_set(err, -ENOTSUP, "%s; install the package %s", dlerror(),
			 library->package);
}

int library_load(struct library *library, struct error *err)
{
	int rc;

	pthread_mutex_lock(&library->lock);
	rc = library->loaded ? 0 : load(library, err);
	pthread_mutex_unlock(&library->lock);
	return rc;
}
