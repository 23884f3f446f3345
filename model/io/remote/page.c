#include "model/io/remote/page.h"

#include "model/io/remote/extent.h"

int store_page_keep(struct store_page *page, struct span text, struct span *out,
		    struct error *err)
{
	*out = (struct span){ arena_copy(&page->arena, text), text.len };
	return out->data ? 0 : error_memory(err);
}

int store_page_add(struct store_page *page, bool is_folder, struct error *err)
{
	struct store_page_draft draft = page->draft;
	struct file_status *status = &draft.entry.status;

	page->draft = (struct store_page_draft){ 0 };
	if (!draft.entry.name.len || (!is_folder && !draft.sized))
		return error_damaged(err,
				     "a listed object lacks its key or size");
	status->is_folder |= is_folder;
	status->stamp = object_stamp(draft.etag, status->size);
	return vector_add(&page->entries, err, draft.entry);
}

void store_page_release(struct store_page *page)
{
	vector_release(&page->entries);
	arena_release(&page->arena);
}
