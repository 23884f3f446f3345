sources += files(
  'connect.c',
  'identifier.c',
  'pointer.c',
  'pyiceberg.c',
  'sql.c',
  'warehouse.c',
)
subdir('rest')
