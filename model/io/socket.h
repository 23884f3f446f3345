/*
 * Sockets for the protocols that are not HTTP. Every wait has an end, and
 * notices cancellation. A wait that runs out is -ETIMEDOUT, and a connection
 * that is refused or breaks is -ECONNRESET.
 */
#pragma once

#include <poll.h>

#include "model/base/buffer.h"

/* Until one of poll()'s `events` happens, or the socket fails. */
MUST_CHECK int socket_wait(int fd, short events, int64_t timeout_ms,
			   struct error *err);

/* Tries each address of `host`. Gives a descriptor that does not block. */
MUST_CHECK int socket_connect(const char *host, const char *port,
			      int64_t timeout_ms, struct error *err);

MUST_CHECK int socket_send(int fd, struct span bytes, int64_t timeout_ms,
			   struct error *err);

/* Appends at least one byte. */
MUST_CHECK int socket_receive(int fd, struct buffer *out, int64_t timeout_ms,
			      struct error *err);
