/*
 * What is particular to one object store: an address, an authorisation, and the
 * parsers of its listings and its errors. The rest of this folder adds ranges,
 * read-ahead, retries, renewal and the rules on where credentials go.
 */
#pragma once

#include "model/io/http/client.h"
#include "model/io/http/lease.h"
#include "model/io/remote/page.h"

/* An object to read, or a page of a listing. */
struct store_request {
	struct span bucket; /* the location's authority */
	struct span key;    /* of a listing, what the keys start with */
	bool is_listing;
	bool deep;	   /* a listing that does not stop at a '/' */
	bool encoded;	   /* see `needs_encoding` in page.h */
	struct span token; /* of the page; empty for the first */
};

/* One try at a request. */
struct store_attempt {
	const struct store_request *request;
	struct properties grant; /* a catalog's settings and keys, if any */
	struct http_request http;
	/* The URL leads where the user has said that their keys may go. */
	bool at_home;
	/* If the store has such things. Both are borrowed. */
	const char *region;
	struct span account;
};

/* What a reply that is no success says. Starts zeroed. */
struct store_problem {
	struct buffer words; /* empty unless the store itself has answered */
	int rc;		     /* if not 0, in place of what the status implies */
	const char *advice;  /* optional: what the user can do about it */
	const char *own_advice; /* likewise, but only if the keys are theirs */
	bool moved;		/* address() now knows better */
};

/* A store as the user has set it up. Safe from several threads. */
struct store {
	const struct store_kind *kind;
	const struct properties *settings; /* the user's; outlive the store */
	struct http_client *http;
	struct lease *login; /* the user's keys; NULL to stay anonymous */
};

/* The lists of names end with NULL. */
struct store_kind {
	const char *name;
	const char *const *schemes;	   /* the first stands for all */
	const char *form;		   /* of a location, for messages */
	const char *const *prefixes;	   /* of the names of its settings */
	const char *const *plain_settings; /* whose values are no secret */
	const char *endpoint_setting;
	/* Keys come as a set, and its first member says that it is there. */
	const char *const *key_set;
	const char *expiry_setting; /* how its name starts; in milliseconds */
	const char *how_to_ask;	    /* for a local source to read it */
	const char *where_keys_are; /* for a user who has none */
	size_t struct_bytes; /* of its own struct, which starts with a store */
	bool lacks_suffix_ranges; /* it cannot be asked for the last N bytes */

	/* Whether a location's authority is of the store's form. */
	bool (*is_bucket)(struct span authority);
	/* Optional: appends the one spelling of an authority. */
	void (*put_bucket)(struct buffer *out, struct span authority);
	/* Given `kind` and `settings`, fills in the rest. Sends no request. */
	int (*init)(struct store *store, struct error *err);
	/* Of all but `http`. Also after init() has failed. */
	void (*release)(struct store *store);

	/* Sets the attempt's URL, and the members that follow it. */
	int (*address)(struct store *store, struct store_attempt *attempt,
		       struct error *err);
	bool (*has_keys)(const struct store_attempt *attempt,
			 const struct properties *keys);
	/* Optional: whether the catalog is to sign, having given no keys. */
	bool (*wants_signer)(const struct store *store,
			     const struct store_attempt *attempt);
	/* Adds the store's own headers. `keys` is NULL for none. */
	int (*authorise)(struct store *store, struct store_attempt *attempt,
			 const struct properties *keys, struct error *err);
	int (*parse_page)(struct store_page *out, struct span body,
			  struct error *err);
	/* A body that it does not understand is no failure. */
	int (*parse_problem)(struct store *store,
			     const struct store_attempt *attempt,
			     const struct http_reply *reply,
			     struct store_problem *out, struct error *err);
};
