/* Which files in a metadata folder could be the current one. */
#pragma once

#include "model/catalog/folder_listing.h"

struct candidate {
	const char *name;
	int64_t number; /* -1 if the name has none */
	bool hinted;
	struct digest stamp;
};

/* Starts zeroed. */
struct search {
	VECTOR(struct candidate) candidates; /* highest number first */
	bool listed; /* or else followed from the hint */
	const char
		*unnumbered; /* one such name that was passed over, or NULL */
	bool hint_names_nothing;
	bool hint_is_ahead; /* of every file, as if the newest had been lost */
	struct arena arena;
};

/* `hint` is the text of version-hint.text, or empty. Opens no file. */
MUST_CHECK int search_folder(struct search *search, const struct file_io *io,
			     const char *folder,
			     const struct folder_listing *listing,
			     struct span hint, struct error *err);

void search_release(struct search *search);
