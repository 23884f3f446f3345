/*
 * A shared library that is loaded when it is first needed, so that those who
 * never need it neither install it nor wait for it.
 *
 *	#define PQ_FUNCTIONS(F) F(PQconnectdb) F(PQfinish)
 *	LIBRARY_DEFINE(pq, "libpq.so.5", "libpq5", PQ_FUNCTIONS)
 *
 * After library_load(&pq_library, err) has succeeded, pq.PQfinish() can be
 * called, with the type that the library's own header declares.
 */
#pragma once

#include <pthread.h>

#include "model/base/error.h"

struct library {
	const char *file;
	const char *package;	  /* Debian's, which has the file */
	const char *const *names; /* ends with NULL */
	void *functions;	  /* a pointer for each name */

	pthread_mutex_t lock; /* guards `loaded`, and the filling in */
	bool loaded;
};

/* Safe from several threads. A failure is tried again at the next call. */
MUST_CHECK int library_load(struct library *library, struct error *err);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared. */
#define LIBRARY_MEMBER(name) __typeof__(name) *name;
#define LIBRARY_NAME(name) #name,

#define LIBRARY_DEFINE(table, file, package, FUNCTIONS)                \
	static struct {                                                \
		FUNCTIONS(LIBRARY_MEMBER)                              \
	} table;                                                       \
	static struct library table##_library = {                      \
		file, package,                                         \
		(const char *const[]){ FUNCTIONS(LIBRARY_NAME) NULL }, \
		&(table), PTHREAD_MUTEX_INITIALIZER                    \
	};
