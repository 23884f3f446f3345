#include "model/io/socket.h"

#include <netdb.h>
#include <unistd.h>

#include "model/base/cancel.h"

#define POLL_MS 50
#define RECEIVE_BYTES (64 * KIB)

static int broken(int number, struct error *err)
{
	char text[128];

	return error_set(err, -ECONNRESET, "%s",
			 strerror_r(number, text, sizeof(text)));
}

int socket_wait(int fd, short events, int64_t timeout_ms, struct error *err)
{
	int64_t deadline_ms = clock_steady_ms() + timeout_ms;
	struct pollfd watched = { .fd = fd, .events = events };

	while (poll(&watched, 1, POLL_MS) <= 0) {
		TRY(cancel_check(err));
		if (clock_steady_ms() >= deadline_ms)
			return error_set(err, -ETIMEDOUT,
					 "timed out: the server sent nothing "
					 "for %g seconds",
					 (double)timeout_ms / 1000);
	}
	return 0;
}

static int reach(int fd, const struct addrinfo *address, int64_t timeout_ms,
		 struct error *err)
{
	int number;
	socklen_t len = sizeof(number);

	if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 &&
	    errno != EINPROGRESS)
		return broken(errno, err);
	TRY(socket_wait(fd, POLLOUT, timeout_ms, err));
	if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &number, &len) < 0)
		number = errno;
	return number ? broken(number, err) : 0;
}

static int open_address(const struct addrinfo *address, int64_t timeout_ms,
			struct error *err)
{
	int fd = socket(address->ai_family,
			SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int rc;

	if (fd < 0)
		return broken(errno, err);
	rc = reach(fd, address, timeout_ms, err);
	if (rc == 0)
		return fd;
	close(fd);
	return rc;
}

int socket_connect(const char *host, const char *port, int64_t timeout_ms,
		   struct error *err)
{
	const struct addrinfo wanted = { .ai_socktype = SOCK_STREAM,
					 .ai_flags = AI_NUMERICSERV };
	struct addrinfo *found;
	int rc = getaddrinfo(host, port, &wanted, &found);

	if (rc)
		return error_set(err, -ECONNRESET, "%s", gai_strerror(rc));
	rc = -ECONNRESET;
	for (const struct addrinfo *at = found; at && rc < 0 && rc != -EINTR;
	     at = at->ai_next)
		rc = open_address(at, timeout_ms, err);
	freeaddrinfo(found);
	return rc;
}

int socket_send(int fd, struct span bytes, int64_t timeout_ms,
		struct error *err)
{
	while (bytes.len) {
		ssize_t sent = send(fd, bytes.data, bytes.len, MSG_NOSIGNAL);

		if (sent >= 0)
			bytes = span_after(bytes, (size_t)sent);
		else if (errno == EAGAIN)
			TRY(socket_wait(fd, POLLOUT, timeout_ms, err));
		else
			return broken(errno, err);
	}
	return 0;
}

int socket_receive(int fd, struct buffer *out, int64_t timeout_ms,
		   struct error *err)
{
	char *room = buffer_reserve(out, RECEIVE_BYTES);
	ssize_t got;

	if (!room)
		return error_memory(err);
	while ((got = recv(fd, room, RECEIVE_BYTES, 0)) < 0 && errno == EAGAIN)
		TRY(socket_wait(fd, POLLIN, timeout_ms, err));
	if (got < 0)
		return broken(errno, err);
	if (!got)
		return error_set(err, -ECONNRESET,
				 "the server closed the connection");
	out->len += (size_t)got;
	return 0;
}
