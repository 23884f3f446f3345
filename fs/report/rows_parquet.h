/* rows.parquet. */
#pragma once

#include "fs/report/report.h"

extern const struct report rows_parquet;
