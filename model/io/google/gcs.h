/* Google Cloud Storage, by its JSON API. */
#pragma once

#include "model/io/remote/store.h"

extern const struct store_kind gcs_store;
