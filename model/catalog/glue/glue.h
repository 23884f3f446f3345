/* AWS's Glue Data Catalog, through its own API. */
#pragma once

#include "model/catalog/metastore.h"

/* As a SOURCE it may go on with the catalog's id, which is an account's. */
#define GLUE_SCHEME "glue:"

extern const struct metastore_ops glue_metastore;
