sources += files(
  'extent.c',
  'fetch.c',
  'file.c',
  'listing.c',
  'page.c',
  'range_plan.c',
  'readahead.c',
  'request.c',
  'storage.c',
  'store_set.c',
  'transfer.c',
  'vendor.c',
)
