/* The names that metadata files go by. */
#pragma once

#include "model/base/span.h"

#define METADATA_SUFFIXES 4

extern const char *const metadata_suffixes[METADATA_SUFFIXES];

/* The name without its suffix, or `name` itself if it has none of those. */
struct span metadata_name_stem(struct span name);

bool metadata_is_file_name(struct span name);

#define HINT_NAME "version-hint.text"
