sources += files(
  'expiry.c',
  'latest_check.c',
  'missing_files.c',
  'reachable.c',
  'reachable_bytes.c',
  'storage_listing.c',
  'stored_files.c',
)
