/* Making sure that a slow lookup does not hold up the others in its folder. */
#pragma once

#include "fs/fuse/server.h"

/* Call after mounting, and before the loop. */
void parallel_lookups_enable(struct fuse_session *session);
