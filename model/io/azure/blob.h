/* Azure Storage and OneLake, by the Blob API, which serves Data Lake too. */
#pragma once

#include "model/io/remote/store.h"

extern const struct store_kind azure_store;
