sources += files(
  'append.c',
  'container.c',
  'datum.c',
  'libavro.c',
  'rows.c',
  'schema.c',
)
