/* Who keeps each file alive, and how much each snapshot reaches. */
#include "model/maintenance/reachable.h"

static uint32_t *nobodies(size_t count)
{
	uint32_t *owners = malloc((count + 1) * sizeof(*owners));

	return owners ? memset(owners, 0xff, count * sizeof(*owners)) : NULL;
}

/* Gives `owner` a share in each member of the bundle. */
static void claim(uint32_t *owners, const struct reachable_bundle *bundle,
		  uint32_t owner)
{
	for (size_t i = 0;
	     owner != REACHABLE_NOBODY && i < bundle->members.count; i++) {
		uint32_t *held = &owners[bundle->members.items[i]];

		*held = *held == REACHABLE_NOBODY || *held == owner ?
				owner :
				REACHABLE_SEVERAL;
	}
}

int reachable_owners(const struct reachable *reachable,
		     const uint32_t *snapshot_owners, uint32_t **out,
		     struct error *err)
{
	SCOPED(pointer_release)
	uint32_t *bundle_owners = nobodies(reachable->bundles.count);

	*out = bundle_owners ? nobodies(reachable->files.count) : NULL;
	if (!*out)
		return error_memory(err);
	for (size_t i = 0; i < reachable->snapshot_count; i++)
		claim(bundle_owners, &reachable->snapshots[i],
		      snapshot_owners[i]);
	for (size_t i = 0; i < reachable->bundles.count; i++)
		claim(*out, &reachable->bundles.items[i], bundle_owners[i]);
	return 0;
}

/* How often the snapshots in hand reach each thing, and the bytes in all. */
struct tally {
	const struct reachable *reachable;
	uint32_t *bundles, *files;
	uint64_t bytes;
};

/* Whether a count has just left zero, or come back to it. */
static bool step(uint32_t *count, bool entering)
{
	return entering ? (*count)++ == 0 : --*count == 0;
}

static void tally_snapshot(struct tally *t,
			   const struct reachable_bundle *snapshot,
			   bool entering)
{
	for (size_t i = 0; i < snapshot->members.count; i++) {
		const struct reachable_bundle *bundle =
			&t->reachable->bundles
				 .items[snapshot->members.items[i]];

		if (!step(&t->bundles[snapshot->members.items[i]], entering))
			continue;
		for (size_t k = 0; k < bundle->members.count; k++) {
			uint64_t size = t->reachable->files
						.items[bundle->members.items[k]]
						.size_bytes;

			if (step(&t->files[bundle->members.items[k]], entering))
				t->bytes += entering ? size : 0 - size;
		}
	}
}

int reachable_bytes(const struct reachable *reachable, uint64_t **out,
		    struct error *err)
{
	SCOPED(pointer_release)
	uint32_t *counts =
		calloc(reachable->bundles.count + reachable->files.count + 1,
		       sizeof(*counts));
	struct tally tally = { reachable };

	*out = counts ? calloc(reachable->snapshot_count + 1, sizeof(**out)) :
			NULL;
	if (!*out)
		return error_memory(err);
	tally.bundles = counts;
	tally.files = counts + reachable->bundles.count;
	/* From one snapshot to the next, only manifests that differ cost. */
	for (size_t i = 0; i < reachable->snapshot_count; i++) {
		tally_snapshot(&tally, &reachable->snapshots[i], true);
		if (i)
			tally_snapshot(&tally, &reachable->snapshots[i - 1],
				       false);
		(*out)[i] = tally.bytes;
	}
	return 0;
}
