/* A Hive metastore, at a thrift: uri. */
#pragma once

#include "model/catalog/metastore.h"

extern const struct metastore_ops hive_metastore;
