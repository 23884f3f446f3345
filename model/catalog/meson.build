sources += files(
  'connect.c',
  'folder.c',
  'folder_choice.c',
  'folder_listing.c',
  'folder_search.c',
  'identifier.c',
  'pointer.c',
  'pyiceberg.c',
  'sql.c',
  'table.c',
  'warehouse.c',
)
subdir('rest')
