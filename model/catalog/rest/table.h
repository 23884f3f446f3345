/* A table of a REST catalog, and the storage keys that come with it. */
#pragma once

#include "model/catalog/rest/session.h"

/* `io->remote` is the user's own storage, which the table's is laid over. */
MUST_CHECK int rest_table_new(struct table_source **out,
			      struct rest_session *session,
			      const struct file_io *io, struct identifier name,
			      struct error *err);
