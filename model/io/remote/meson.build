sources += files(
  'fetch.c',
  'range_plan.c',
  'readahead.c',
)
