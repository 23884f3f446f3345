/* A remote file as file_expect() gives it: few requests, made early. */
#pragma once

#include "model/io/remote/fetch.h"

/* What a plan holds at most, give or take the gaps between small ranges. */
#define RANGE_PLAN_BUDGET_BYTES (32 * MIB)

/*
 * Keeps a reference to `file`, whose size is known, and which keeps `remote`
 * alive. The ranges come in any order, and may overlap or pass the end.
 */
MUST_CHECK int range_plan_new(struct file **out, struct file *file,
			      struct remote *remote,
			      const struct file_range *ranges, size_t count,
			      struct error *err);
