/* graph.txt: the lineage, newest first, as `git log --graph` draws it. */
#include <inttypes.h>

#include "fs/report/history.h"
#include "fs/report/humanize.h"
#include "fs/report/reports.h"
#include "model/base/limits.h"

#define DRAWN UINT32_MAX

struct graph {
	struct buffer *out;
	const struct metadata *metadata;
	struct history history;
	/* By snapshot. */
	uint32_t *children_left; /* not yet drawn; or DRAWN */
	bool *has_ref, *is_due;
	/* The snapshot that each vertical line leads down to. */
	int128_t lanes[LIMIT_GRAPH_LANES];
	size_t lane_count;
};

static void graph_release(struct graph *g)
{
	history_release(&g->history);
	free(g->children_left);
	free(g->has_ref);
	free(g->is_due);
}

static size_t find_lane(const struct graph *g, int128_t id, size_t except)
{
	size_t lane = 0;

	while (lane < g->lane_count && (lane == except || g->lanes[lane] != id))
		lane++;
	return lane;
}

static void put_lanes(const struct graph *g, size_t marked, char mark)
{
	for (size_t i = 0; i < g->lane_count; i++)
		buffer_printf(g->out, "%c ", i == marked ? mark : '|');
}

/* A line of `upright` lanes, then `slanted` ones, and one more at `cross`. */
static void put_slants(const struct graph *g, size_t upright, size_t slanted,
		       size_t cross)
{
	size_t width = 2 * (upright + slanted);
	char *line = buffer_extend(g->out, width + 1);

	if (!line)
		return;
	memset(line, ' ', width + 1);
	for (size_t i = 0; i < upright + slanted; i++)
		line[2 * i + (i >= upright)] = i < upright ? '|' : '/';
	if (cross)
		line[2 * cross - 1] = '/';
	while (span_ends(buffer_span(g->out), SPAN(" ")))
		g->out->len--;
	buffer_putc(g->out, '\n');
}

/* Ends a lane, leading it into the lane `into` unless that is itself. */
static void end_lane(struct graph *g, size_t lane, size_t into)
{
	size_t to_the_right = --g->lane_count - lane;

	memmove(&g->lanes[lane], &g->lanes[lane + 1],
		to_the_right * sizeof(*g->lanes));
	if (into < lane || to_the_right)
		put_slants(g, lane, to_the_right, into < lane ? lane : 0);
	while (lane-- > into + 1)
		put_slants(g, g->lane_count, 0, lane);
}

static void put_schema_change(const struct graph *g,
			      const struct snapshot *snapshot)
{
	const struct snapshot *parent = metadata_parent(g->metadata, snapshot);
	int64_t before = parent ? snapshot_details(parent).schema_id : UNKNOWN;
	int64_t after = snapshot_details(snapshot).schema_id;

	if (before != after && before != UNKNOWN && after != UNKNOWN)
		buffer_printf(g->out, " [schema %" PRId64 " -> %" PRId64 "]",
			      before, after);
}

static void put_label(const struct graph *g, size_t index)
{
	const struct snapshot *snapshot = g->metadata->snapshots.items[index];
	struct snapshot_summary summary = snapshot_summary(snapshot);
	int64_t most = MAX(summary.added_records, summary.deleted_records);
	struct buffer *out = g->out;

	buffer_printf(out, "%s %s", humanize_id(snapshot->id).text,
		      humanize_time(snapshot->timestamp_ms).text);
	if (g->has_ref[index]) {
		buffer_puts(out, " (");
		put_refs(out, g->metadata, snapshot);
		buffer_putc(out, ')');
	}
	buffer_puts(out, summary.operation.len ? " " : "");
	put_json_text(out, summary.operation);
	if (summary.added_records > 0)
		buffer_printf(out, " +%s",
			      humanize_count(summary.added_records).text);
	if (summary.deleted_records > 0)
		buffer_printf(out, " -%s",
			      humanize_count(summary.deleted_records).text);
	buffer_puts(out, most > 1 ? " rows" : most == 1 ? " row" : "");
	if (summary.added_delete_files > 0)
		buffer_printf(out, " +%s",
			      humanize_counted(summary.added_delete_files,
					       "delete file")
				      .text);
	put_schema_change(g, snapshot);
	if (g->history.was_undone[index] &&
	    !g->history.is_current_ancestor[index])
		buffer_puts(out, " [rolled back]");
	buffer_putc(out, '\n');
}

static int draw(struct graph *g, size_t index, struct error *err)
{
	const struct snapshot *snapshot = g->metadata->snapshots.items[index];
	size_t lane = find_lane(g, snapshot->id, SIZE_MAX), twin;

	if (lane == COUNT_OF(g->lanes))
		return error_limit(
			err, "the number of lines of descent side by side",
			lane);
	g->lane_count += lane == g->lane_count;
	put_lanes(g, lane, '*');
	put_label(g, index);
	g->children_left[index] = DRAWN;

	g->lanes[lane] = snapshot->parent_id;
	if (!metadata_parent(g->metadata, snapshot)) {
		if (snapshot->parent_id != NO_SNAPSHOT) {
			put_lanes(g, lane, '~');
			buffer_printf(g->out, "%s [expired]\n",
				      humanize_id(snapshot->parent_id).text);
		}
		end_lane(g, lane, lane);
	} else if ((twin = find_lane(g, snapshot->parent_id, lane)) <
		   g->lane_count) {
		end_lane(g, MAX(lane, twin), MIN(lane, twin));
	}
	return 0;
}

static int prepare(struct graph *g, struct error *err)
{
	const struct metadata *metadata = g->metadata;
	size_t count = metadata->snapshots.count, at;

	TRY(history_read(&g->history, metadata, err));
	g->children_left = calloc(count + 1, sizeof(*g->children_left));
	g->has_ref = calloc(count + 1, sizeof(bool));
	g->is_due = calloc(count + 1, sizeof(bool));
	if (!g->children_left || !g->has_ref || !g->is_due)
		return error_memory(err);
	for (size_t i = 0; i < count; i++)
		if ((at = metadata_index(
			     metadata,
			     metadata->snapshots.items[i]->parent_id)) !=
		    METADATA_ABSENT)
			g->children_left[at]++;
	for (size_t i = 0; i < metadata->named_refs.count; i++)
		if ((at = metadata_index(
			     metadata,
			     metadata->named_refs.items[i].snapshot_id)) !=
		    METADATA_ABSENT)
			g->has_ref[at] = true;
	return 0;
}

static int render(const struct subject *subject, struct buffer *out,
		  struct error *err)
{
	const struct metadata *metadata = subject->metadata;
	SCOPED(graph_release) struct graph g = { out, metadata };
	SCOPED(vector_release) struct snapshot_list all = { 0 };
	size_t drawn = 0;

	TRY(prepare(&g, err));
	TRY(metadata_by_age(metadata, &all, err));
	for (size_t i = all.count; i-- > 0;) {
		size_t at = metadata_index(metadata, all.items[i]->id);

		/* Clocks can be skewed, so a parent awaits its last child. */
		for (g.is_due[at] = true; at != METADATA_ABSENT &&
					  g.is_due[at] && !g.children_left[at];
		     drawn++) {
			TRY(draw(&g, at, err));
			at = metadata_index(
				metadata,
				metadata->snapshots.items[at]->parent_id);
			if (at != METADATA_ABSENT)
				g.children_left[at]--;
		}
	}
	if (drawn < all.count)
		return error_damaged(err, "%s: a snapshot is its own ancestor",
				     metadata->file);
	buffer_puts(out, drawn ? "" : "The table has no snapshot yet.\n");
	return 0;
}

const struct report graph_txt = { DEPENDS_ON_VERSION, render };
