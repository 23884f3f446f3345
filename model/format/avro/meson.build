sources += files(
  'append.c',
  'container.c',
  'datum.c',
  'generic.c',
  'rows.c',
  'shape.c',
)
