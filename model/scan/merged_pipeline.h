/*
 * A pipeline for scans in which many tasks each take a few rows from the same
 * files, as the commits of an upsert table do. It reads a file once for all of
 * those, and keeps what their rows become until each task's turn. It is used as
 * pipeline.h says, but a sink's `recall` is never called.
 */
#pragma once

#include "model/scan/pipeline.h"
#include "model/scan/spool.h"

struct merged_pipeline;

MUST_CHECK int merged_pipeline_new(struct merged_pipeline **out,
				   const struct scan *scan,
				   struct scan_position from,
				   struct scan_sink sink, struct error *err);
MUST_CHECK int merged_pipeline_next(struct merged_pipeline *pipeline,
				    struct scan_chunk *chunk,
				    struct error *err);

void merged_pipeline_free(struct merged_pipeline *pipeline);
DEFINE_RELEASE(merged_pipeline_release, struct merged_pipeline,
	       merged_pipeline_free)

/* Runs a whole scan whose sink gives `struct spool_record`s, and adds them. */
MUST_CHECK int merged_pipeline_spool(const struct scan *scan,
				     struct scan_sink sink, struct spool *spool,
				     struct error *err);
