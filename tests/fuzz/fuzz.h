/* What fuzz targets share, under libFuzzer or when replaying kept inputs. */
#pragma once

#include "model/table/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads the rows of a data file, and spells them in every style. */
void fuzz_data_file(const char *format, struct span bytes);

/* A table in memory. Starts zeroed. */
struct fuzz_table {
	struct environment env;
	struct metadata *metadata;
};

/* Any file named *.list holds `list`, and any other `manifest`. */
bool fuzz_table_open(struct fuzz_table *table, struct span json,
		     struct span list, struct span manifest);

struct report;

/* Renders a report on the table and one snapshot, which may be NULL. */
void fuzz_table_render(struct fuzz_table *table, const struct report *report,
		       const struct snapshot *snapshot, const char *manifest);

void fuzz_table_release(struct fuzz_table *table);
