/*
 * How a file can have a true size and yet cost nothing to list.
 *
 * A generated file's size is known only once all of it is rendered. Size 0 with
 * direct_io, as in procfs, makes tar, rsync, tac and DuckDB silently wrong, and
 * exact sizes would make `ls -l` render the table. So the size is found as late
 * as it can be, and until then the kernel has a placeholder: 1, or the size
 * that a manifest records for a raw file.
 *
 * A LOOKUP never renders. It gives the size if that is known, and otherwise the
 * placeholder, not to be cached, so that a stat() must follow with GETATTR.
 * That waits for the true size, unless the caller is one of the tools in
 * caller.c, which are tested not to rely on it.
 *
 * The node's `size` is what we know, and the inode's `told_size` is what the
 * kernel is sure to know. While that is unknown, the file is opened with
 * direct_io, whose reads ignore the size, and reads for the page cache fail,
 * since sendfile() would stop at the placeholder. Afterwards it is cached like
 * any other file.
 *
 * The step from one to the other has a race: a reply with the placeholder may
 * still be on its way, and would cut the file short if it arrived last. So
 * publish() first stores the file's last byte in the page cache. That sets the
 * kernel's size, and makes it discard the replies to all earlier requests.
 */
#include "fs/fuse/sizes.h"

#include "fs/fuse/caller.h"
#include "fs/fuse/housekeeping.h"
#include "fs/fuse/prune.h"
#include "model/base/calendar.h"

#define BLOCK_BYTES (128 * KIB)
/* Tools read this much at once if told to, and each read costs two wake-ups. */
#define STREAM_BLOCK_BYTES (512 * KIB)
#define SHORT_TEXT_BYTES (16 * KIB)

static double briefly(const struct server *server)
{
	int64_t refresh_ms = server->tree->env->refresh_ms;

	return refresh_ms ? MIN((double)refresh_ms / 4000, BRIEFLY_SECONDS) :
			    BRIEFLY_SECONDS;
}

/* A table's own folders are as new as its last commit. */
static int64_t modified_ms(const struct node *node)
{
	SCOPED(metadata_release) struct metadata *now = NULL;

	if ((node->kind->changes || node_grows(node)) && node->subject.table &&
	    !node->subject.snapshot)
		now = table_peek(node->subject.table);
	return now && now->last_updated_ms != UNKNOWN ? now->last_updated_ms :
							node->modified_ms;
}

/* Such a folder is dated 1970, since any other guess could pass for true. */
static bool awaits_table(const struct node *node)
{
	SCOPED(metadata_release) struct metadata *now = NULL;

	if (!node->parent || node->parent->subject.table ||
	    !node->subject.table)
		return false;
	now = table_peek(node->subject.table);
	return !now;
}

double sizes_describe(const struct server *server, struct inode *inode,
		      struct stat *st)
{
	static const mode_t modes[] = {
		[NODE_FOLDER] = S_IFDIR | 0555,
		[NODE_FILE] = S_IFREG | 0444,
		[NODE_LINK] = S_IFLNK | 0777,
	};
	const struct node *node = inode->node;
	enum node_type type = node->kind->type;
	bool is_raw = type == NODE_FILE && !node->report;
	uint64_t size = type == NODE_LINK || node_grows(node) ? node->size :
			type == NODE_FILE ? inode->told_size :
					    0;
	bool is_undated = awaits_table(node);
	int64_t time_ms = modified_ms(node);

	*st = (struct stat){
		.st_ino = node->inode_number,
		.st_mode = modes[type] &
			   ~(type == NODE_LINK ? 0 : server->options->umask),
		/*
		 * Above 1, du and tar count it once. For a folder, 1 is
		 * "unknown".
		 */
		.st_nlink = is_raw ? 2 : 1,
		.st_uid = server->options->uid,
		.st_gid = server->options->gid,
		.st_size = (off_t)(size == SIZE_UNKNOWN ?
					   content_placeholder(node) :
					   size),
		.st_blksize = node->report && node->report->open ?
				      STREAM_BLOCK_BYTES :
				      BLOCK_BYTES,
		.st_mtim = { floor_divide(time_ms, 1000),
			     floor_modulo(time_ms, 1000) * 1000000 },
	};
	st->st_atim = st->st_ctim = st->st_mtim;
	st->st_blocks =
		is_raw ? st->st_size / 512 + (st->st_size % 512 != 0) : 0;
	if (size == SIZE_UNKNOWN || node_grows(node)) {
		inode->placeholder_told = true;
		return 0;
	}
	if (is_undated)
		return 0;
	return node->kind->changes && !node->subject.snapshot ?
		       briefly(server) :
		       FOREVER_SECONDS;
}

int sizes_enter(struct server *server, struct node *node,
		struct fuse_entry_param *entry, struct error *err)
{
	uint64_t unknown = SIZE_UNKNOWN;
	struct error ignored; /* it recurs when the size is asked for */
	struct inode *inode;

	TRY(inodes_intern(&server->inodes, node, &inode, err));
	if (prune_is_due(server))
		housekeeping_wake();
	if (node->kind->type == NODE_FILE && !node_grows(node) &&
	    !inode->placeholder_told &&
	    content_measure(inode->node, EFFORT_NONE, &ignored) > 0 &&
	    !inode->placeholder_told)
		atomic_compare_exchange_strong(&inode->told_size, &unknown,
					       inode->node->size);
	*entry = (struct fuse_entry_param){ .ino = server_number(server,
								 inode) };
	entry->attr_timeout = sizes_describe(server, inode, &entry->attr);
	if (!node->is_fleeting)
		entry->entry_timeout =
			node_may_move(node) ? briefly(server) : FOREVER_SECONDS;
	return 0;
}

/* Where in the kernel's page cache the next bytes go. */
struct store {
	struct fuse_session *session;
	fuse_ino_t ino;
	off_t offset;
};

static int store_pieces(void *context, const struct iovec *pieces, int count,
			struct error *err)
{
	struct store *store = context;

	(void)err;
	for (int i = 0; i < count; i++) {
		struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(pieces[i].iov_len);

		bytes.buf[0].mem = pieces[i].iov_base;
		fuse_lowlevel_notify_store(store->session, store->ino,
					   store->offset, &bytes, 0);
		store->offset += (off_t)pieces[i].iov_len;
	}
	return 0;
}

/* All of a short text that is at hand, which spares its reader a request. */
static int store_end(struct server *server, struct inode *inode,
		     struct content *content, struct error *err)
{
	uint64_t size = inode->node->size;
	struct store store = { server->session, server_number(server, inode) };
	char last;

	if (content && content->is_at_hand && size <= SHORT_TEXT_BYTES)
		return content->read(
			content, 0, size,
			&(struct content_sink){ store_pieces, &store }, err);
	TRY(content_last_byte(inode->node, &last, err));
	store.offset = (off_t)size - 1;
	return store_pieces(&store, &(struct iovec){ &last, 1 }, 1, err);
}

/* Makes the kernel sure of a size, if found. `content` is optional. */
static int publish(struct server *server, struct inode *inode,
		   struct content *content, struct error *err)
{
	uint64_t size = inode->node->size;

	/* A file that grows is never settled, and so never cached. */
	if (size == SIZE_UNKNOWN || inode->told_size != SIZE_UNKNOWN ||
	    node_grows(inode->node))
		return 0;
	/*
	 * Storing the last byte sets the kernel's size, and makes it discard
	 * any reply with the placeholder that is still on its way.
	 */
	if (size > content_placeholder(inode->node))
		TRY(store_end(server, inode, content, err));
	inode->told_size = size;
	return 0;
}

/* Whether a raw file is not the one that the kernel has cached. */
static bool is_replaced(struct inode *inode, int fd)
{
	struct stat st;
	uint64_t stamp =
		fd >= 0 && fstat(fd, &st) == 0 ?
			(uint64_t)st.st_mtim.tv_sec * NANOS_PER_SECOND +
				(uint64_t)st.st_mtim.tv_nsec :
			0;
	uint64_t before = atomic_exchange(&inode->stamp, stamp);

	return (before && before != stamp) ||
	       (inode->told_size != SIZE_UNKNOWN &&
		inode->told_size != inode->node->size);
}

int sizes_open(struct server *server, struct inode *inode,
	       struct content *content, struct error *err)
{
	uint64_t size = inode->node->size;

	if (is_replaced(inode, content->fd)) {
		inode->told_size = SIZE_UNKNOWN;
		inode->placeholder_told = true;
		fuse_lowlevel_notify_inval_inode(
			server->session, server_number(server, inode), 0, 0);
		return 0;
	}
	/* Only GETATTR can lower the kernel's size; until then it would pad. */
	return size && size < content_placeholder(inode->node) ?
		       0 :
		       publish(server, inode, content, err);
}

static int measure(struct request *r, bool by_handle)
{
	struct node *node = r->inode->node;
	enum effort effort = EFFORT_ANY;
	int rc;

	if (node->kind->type != NODE_FILE ||
	    r->inode->told_size != SIZE_UNKNOWN)
		return 0;
	if (!by_handle && !r->server->options->exact_sizes &&
	    node->size == SIZE_UNKNOWN)
		effort = caller_effort(r->caller);
	rc = content_measure(node, effort, &r->err);
	/* A listing goes on past a damaged file, which fails when read. */
	if (rc < 0 && effort != EFFORT_ANY && rc != -EINTR)
		return 0;
	return rc < 0 ? rc : publish(r->server, r->inode, NULL, &r->err);
}

/*
 * A table that cannot be loaded keeps its date, and fails when it is entered.
 */
static int date_table(struct request *r)
{
	SCOPED(metadata_release) struct metadata *now = NULL;
	struct node *node = r->inode->node;

	if (!awaits_table(node) || caller_only_glances(r->caller))
		return 0;
	return node_version(node, &now, &r->err) == -EINTR ? -EINTR : 0;
}

void serve_getattr(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi)
{
	struct request r;
	struct stat st;
	double timeout;
	int rc;

	request_begin(&r, req, ino);
	rc = measure(&r, fi);
	if (rc == 0)
		rc = date_table(&r);
	if (rc < 0) {
		request_fail(&r, NULL, rc);
		return;
	}
	timeout = sizes_describe(r.server, r.inode, &st);
	fuse_reply_attr(request_end(&r), &st, timeout);
}
