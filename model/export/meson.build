sources += files(
  'borrow.c',
  'export.c',
  'export_file.c',
  'group.c',
  'shred.c',
  'sources.c',
  'wave.c',
)
sources += files('../../fs/report/rows_parquet.c')
