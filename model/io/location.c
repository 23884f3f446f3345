#include "model/io/location.h"

#include <ctype.h>
#include <strings.h>

#include "model/io/schemes.h"

struct location location_split(struct span text)
{
	struct location parts = { .path = text };
	size_t len = 0;

	while (len < text.len &&
	       (isalnum((uint8_t)text.data[len]) ||
		(len && text.data[len] && strchr("+-.", text.data[len]))))
		len++;
	if (!len || !span_starts(span_after(text, len), SPAN(":/")))
		return parts;
	parts.scheme = (struct span){ text.data, len };
	parts.path = span_after(text, len + 1);
	if (span_skip(&parts.path, SPAN("//"))) {
		struct span rest = parts.path;

		parts.authority = span_split(&rest, '/');
		parts.path = span_after(parts.path, parts.authority.len);
	}
	return parts;
}

static bool scheme_is(struct span scheme, const char *name)
{
	return scheme.len == strlen(name) &&
	       !strncasecmp(scheme.data, name, scheme.len);
}

/* The scheme under the name that all its aliases share. */
static struct span store_of(struct span scheme)
{
	const struct store_kind *store;

	if (!scheme.len || scheme_is(scheme, "file"))
		return SPAN("file");
	store = scheme_store(scheme);
	return store ? span_of(store->schemes[0]) : scheme;
}

bool location_is_local(struct span text)
{
	return span_is(store_of(location_split(text).scheme), "file");
}

bool location_is_remote(struct span text)
{
	return scheme_store(location_split(text).scheme);
}

static void put_steps(struct buffer *out, struct span path, size_t start,
		      bool absolute)
{
	while (path.len) {
		struct span step = span_split(&path, '/');

		if (!step.len || span_is(step, "."))
			continue;
		if (absolute || out->len > start)
			buffer_putc(out, '/');
		buffer_put(out, step);
	}
}

static void put_bucket(struct buffer *out, const struct location *parts)
{
	const struct store_kind *store = scheme_store(parts->scheme);

	if (store && store->put_bucket)
		store->put_bucket(out, parts->authority);
	else
		buffer_put(out, parts->authority);
}

void location_normalise(struct buffer *out, struct span text)
{
	struct location parts = location_split(text);
	struct span store = store_of(parts.scheme);
	size_t start = out->len;
	bool absolute;

	buffer_reserve(out, text.len);
	if (!span_is(store, "file")) {
		/* In an object's key, every character counts. */
		buffer_put(out, store);
		buffer_puts(out, "://");
		put_bucket(out, &parts);
		buffer_put(out, parts.path);
		return;
	}
	/* "file://data/x" is how PyIceberg writes a relative path. */
	if (span_is(parts.authority, "localhost"))
		parts.authority.len = 0;
	absolute = !parts.authority.len && span_starts(parts.path, SPAN("/"));
	put_steps(out, parts.authority, start, false);
	put_steps(out, parts.path, start, absolute);
	if (out->len == start)
		buffer_putc(out, absolute ? '/' : '.');
}

struct span location_name(struct span text)
{
	const char *slash = text.len ? memrchr(text.data, '/', text.len) : NULL;

	return slash ? span_between(slash + 1, text.data + text.len) : text;
}

struct span location_folder(struct span text)
{
	text.len -= location_name(text).len;
	text.len -= text.len > 0;
	return text;
}

bool location_within(struct span text, struct span folder, struct span *rest)
{
	while (span_ends(folder, SPAN("/")))
		folder.len--;
	if (!span_skip(&text, folder) || (text.len && text.data[0] != '/'))
		return false;
	if (rest)
		*rest = text;
	return true;
}

void location_reroot(struct buffer *out, struct span rest, struct span root)
{
	size_t from = out->len - rest.len;

	while (span_ends(root, SPAN("/")))
		root.len--;
	if (!buffer_reserve(out, root.len))
		return;
	memmove(out->data + root.len, out->data + from, rest.len);
	memcpy(out->data, root.data, root.len);
	out->len = root.len + rest.len;
}

bool location_same_file(struct span a, struct span b)
{
	struct location x = location_split(a), y = location_split(b);

	return span_equal(x.path, y.path) &&
	       (!x.scheme.len || !y.scheme.len ||
		(span_equal(store_of(x.scheme), store_of(y.scheme)) &&
		 span_equal(x.authority, y.authority)));
}

int location_join(struct buffer *out, const char *folder, const char *name,
		  struct error *err)
{
	out->len = 0;
	buffer_printf(out, "%s%s%s", folder,
		      span_ends(span_of(folder), SPAN("/")) ? "" : "/", name);
	return buffer_check(out, err);
}
