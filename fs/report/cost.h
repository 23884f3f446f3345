/*
 * Judging whether a file is cheap enough to render just to learn its size.
 * Nothing that needs a request is, and nothing that cannot be judged.
 */
#pragma once

#include "fs/report/report.h"

/* For what goes through the manifest entries of the subject's snapshots. */
bool cost_few_files(const struct subject *subject);

/* For what reads the rows of the subject's snapshots. */
bool cost_few_rows(const struct subject *subject);

/* The same two, for all the snapshots of the subject's version. */
bool cost_few_files_ever(const struct subject *subject);
bool cost_few_rows_ever(const struct subject *subject);

/* For what reads data that no listing should wait for: never cheap. */
bool cost_reads_data(const struct subject *subject);

/* For what needs only the snapshot's manifest list. */
bool cost_local(const struct subject *subject);

/* For what always asks a catalog. */
bool cost_never(const struct subject *subject);
