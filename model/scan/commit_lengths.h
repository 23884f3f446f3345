/*
 * How long each commit's part of a changelog is, as far as any reader has got.
 * A memo that outlives commits, so the changelog's size after one more costs
 * that one. All readers add to it, from any thread.
 */
#pragma once

#include "model/scan/changelog.h"

struct commit_lengths;

/* Holds it, until memo_drop(). `style` stands for how rows are written. */
MUST_CHECK int commit_lengths_get(const struct changelog *walk, int style,
				  struct commit_lengths **out,
				  struct error *err);

/* False if the length of the commit at that place is not known. */
bool commit_lengths_recall(struct commit_lengths *lengths,
			   const struct changelog *walk, size_t commit,
			   uint64_t *bytes);

MUST_CHECK int commit_lengths_note(struct commit_lengths *lengths,
				   const struct changelog *walk, size_t commit,
				   uint64_t bytes, struct error *err);
