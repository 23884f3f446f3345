/* Calling the methods of a Hive metastore. Safe from several threads. */
#pragma once

#include "model/catalog/hive/wire.h"
#include "model/catalog/pool.h"
#include "model/io/http/setting.h"

/* Starts zeroed, and is not to be moved once it is set up. */
struct hive_client {
	VECTOR(struct hive_server) servers; /* to be tried in order */
	const char *ugi;		    /* USER:GROUP, or NULL */
	struct timeouts timeouts;
	struct pool pool;
	struct arena arena;
};

/* Set the first two members, and write the arguments' fields. */
struct hive_call {
	const char *method;
	/* The id of the exception that says "no such name"; 0 if none does. */
	int absent_id;
	struct buffer arguments;

	struct buffer reply;
	struct wire_value result; /* borrows `reply` */
};

/* Sends nothing. Release the client also on failure. */
MUST_CHECK int hive_client_init(struct hive_client *client,
				const struct properties *settings,
				struct error *err);
void hive_client_release(struct hive_client *client);

/*
 * Gives 1 with a result of that type, or 0 for no such name. A method that this
 * version of Hive lacks is -ENOSYS.
 */
MUST_CHECK int hive_send(struct hive_client *client, struct hive_call *call,
			 enum wire_type type, struct error *err);

void hive_call_release(struct hive_call *call);
