/* Requests about open files. */
#pragma once

#include "fs/fuse/server.h"

void serve_open(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi);
void serve_read(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset,
		struct fuse_file_info *fi);

/* Of a file or a folder. */
void serve_release(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi);
