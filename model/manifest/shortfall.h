/*
 * Snapshots that have fewer files than they record.
 *
 * Each commit derives its totals from its parent's, so a writer's slip stays
 * for ever, and no engine checks them. A shortfall is therefore only a warning.
 * But it is also all that shows of an Avro file that was cut between two
 * blocks, so what people delete by must first rule that out.
 */
#pragma once

#include "model/manifest/manifest.h"

/* Live files, by whether they are delete files. Starts zeroed. */
struct file_tally {
	size_t manifests[2];
	int64_t found[2];   /* in those manifests */
	int64_t counted[2]; /* by their rows of the list */
	/* A manifest that might have gone on after its last block, or NULL. */
	const struct manifest_file *open_ended;
};

/* What a tally needs of a manifest, for those who do not keep it. */
struct manifest_census {
	size_t live;
	bool is_open_ended;
};

static inline struct manifest_census
manifest_census(const struct manifest *manifest)
{
	return (struct manifest_census){ manifest->entries.count,
					 manifest->is_open_ended };
}

void file_tally_add(struct file_tally *tally, const struct manifest_file *file,
		    struct manifest_census census);
struct file_tally file_tally_of(const struct manifest_group *group);

struct shortfall {
	char text[160]; /* a clause, such as "its summary counts 3 data..." */
};

/*
 * Whether there is one. A kind of file is judged only if the tally has all of
 * the list's manifests of that kind, so a pruned set is never taken for short.
 */
bool shortfall_find(struct shortfall *out, const struct snapshot *snapshot,
		    const struct manifest_list *list,
		    const struct file_tally *tally);

/* As shortfall_find(), for the log. */
void shortfall_log(const struct snapshot *snapshot,
		   const struct manifest_list *list,
		   const struct file_tally *tally);

/* Fails if there is a shortfall, and a file that was cut could explain it. */
MUST_CHECK int shortfall_rule_out_cut(const struct snapshot *snapshot,
				      const struct manifest_list *list,
				      const struct file_tally *tally,
				      struct error *err);
