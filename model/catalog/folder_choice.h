/* Deciding between the metadata files that could be the current one. */
#pragma once

#include "model/catalog/folder_search.h"
#include "model/table/metadata.h"

/* Loads the candidates, and gives the winner with its reason and warnings. */
MUST_CHECK int choice_load(struct metadata **out, const struct search *search,
			   const struct file_io *io, const char *folder,
			   const struct metadata *previous, struct error *err);
