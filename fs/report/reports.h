/* Every generated file, by the source file that writes it. */
#pragma once

#include "fs/report/report.h"

/* changelog.c */
extern const struct report changelog_csv, changelog_jsonl, changelog_tsv;
/* changes.c */
extern const struct report diff_summary_txt, schema_diff;
/* columns.c */
extern const struct report columns_tsv;
/* count.c */
extern const struct report count_txt;
/* edits.c */
extern const struct report diff_edits_tsv, diff_edits_txt, log_edits_tsv,
	log_edits_txt;
/* entries.c */
extern const struct report entries_jsonl, file_info_json;
/* expire.c */
extern const struct report expire_summary_txt, expire_snapshots_tsv,
	expire_files_tsv;
/* files.c */
extern const struct report files_tsv;
/* graph.c */
extern const struct report graph_txt;
/* head.c */
extern const struct report head_txt;
/* health.c */
extern const struct report health_summary_txt;
/* history.c */
extern const struct report history_tsv, snapshots_tsv, log_snapshots_tsv,
	refs_tsv;
/* lake.c */
extern const struct report namespace_readme, tables_tsv;
/* manifests.c */
extern const struct report manifests_tsv, manifest_info_json;
/* partitions.c */
extern const struct report partitions_tsv;
/* pinned.c */
extern const struct report pinned_metadata_json;
/* plan.c */
extern const struct report plan_txt;
/* query_sql.c */
extern const struct report query_sql;
/* question_readme.c */
extern const struct report where_readme, select_readme, limit_readme,
	key_readme;
/* readme.c */
extern const struct report table_readme, at_readme, diff_readme, log_readme,
	stored_readme, expire_readme;
/* rows.c */
extern const struct report rows_csv, rows_jsonl, rows_tsv;
/* rows_parquet.c */
extern const struct report rows_parquet;
/* schema.c */
extern const struct report schema_txt, schema_json, numbered_schema_json;
/* status.c */
extern const struct report status_stats, status_errors, status_activity,
	status_config;
/* storage.c */
extern const struct report storage_tsv, missing_tsv, unreferenced_tsv;
/* summary.c */
extern const struct report snapshot_summary_txt;
/* table.c */
extern const struct report table_json, snapshot_json_file;
/* timeline.c */
extern const struct report timeline_svg;
/* view.c */
extern const struct report view_sql, view_json;
/* trend.c */
extern const struct report trend_tsv, trend_svg;
