/* The table of object stores, and the questions that all of them answer. */
#pragma once

#include "model/io/remote/store.h"

#define STORE_KIND_COUNT 3

extern const struct store_kind *const store_kinds[STORE_KIND_COUNT];

/* The store that a scheme names, in any letter case, or NULL. */
const struct store_kind *scheme_store(struct span scheme);

#define HADOOP_ADVICE                                                        \
	"mount HDFS, as by its NFS gateway, and give that path: as SOURCE, " \
	"or with remap=hdfs://HOST:PORT=PATH"

bool scheme_is_hadoops(struct span scheme);

/* Appends " NAME:" for each store's scheme. */
void schemes_put_all(struct buffer *out);

enum setting_secrecy {
	SETTING_SECRET,	 /* as far as any store knows */
	SETTING_ADDRESS, /* which might hold a password */
	SETTING_PLAIN
};

enum setting_secrecy schemes_secrecy(const char *setting);
