#include "fs/fuse/server.h"

#include "fs/fuse/caller.h"

static void interrupt(fuse_req_t req, void *token)
{
	(void)req;
	((struct cancel *)token)->requested = true;
}

static bool confirm(const struct cancel *token)
{
	return caller_wants_out(((const struct request *)token)->caller);
}

void request_begin(struct request *r, fuse_req_t req, fuse_ino_t ino)
{
	r->token = (struct cancel){ .confirm = confirm };
	r->req = req;
	r->server = fuse_req_userdata(req);
	r->inode = server_inode(r->server, ino);
	r->caller = fuse_req_ctx(req)->pid;
	inodes_observe(&r->server->inodes);
	cancel_adopt(&r->token);
	fuse_req_interrupt_func(req, interrupt, &r->token);
}

fuse_req_t request_end(struct request *r)
{
	fuse_req_interrupt_func(r->req, NULL, NULL);
	cancel_adopt(NULL);
	inodes_observe(&r->server->inodes);
	return r->req;
}

void request_fail(struct request *r, const char *name, int rc)
{
	const struct node *node = r->inode->node;
	bool absent = rc == -ENOENT && node->kind->type == NODE_FOLDER;
	bool as_it_is = absent || rc == -EINTR || rc == -EACCES ||
			rc == -ESTALE || rc == -ENOTDIR ||
			(rc == -EINVAL &&
			 (node->kind->parses_names || node->subject.question));

	if (rc != -EINTR && (!absent || node->kind->explains))
		node_log(node, name, &r->err);
	fuse_reply_err(request_end(r), as_it_is ? -rc : EIO);
}

void server_add_handle(struct server *server, struct handle *handle,
		       struct fuse_file_info *fi)
{
	pthread_mutex_lock(&server->lock);
	handle->next = server->handles;
	handle->link = &server->handles;
	if (handle->next)
		handle->next->link = &handle->next;
	server->handles = handle;
	pthread_mutex_unlock(&server->lock);
	fi->fh = (uintptr_t)handle;
}

void server_close_handle(struct server *server, struct handle *handle)
{
	pthread_mutex_lock(&server->lock);
	*handle->link = handle->next;
	if (handle->next)
		handle->next->link = handle->link;
	pthread_mutex_unlock(&server->lock);
	handle->destroy(server, handle);
}
