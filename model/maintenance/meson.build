sources += files(
  'expiry.c',
  'latest_check.c',
  'reachable.c',
  'reachable_bytes.c',
  'storage_listing.c',
)
