sources += files(
  'codec.c',
  'jstream.c',
  'part_index.c',
  'puffin.c',
  'reader.c',
  'row_ranges.c',
  'variant.c',
  'variant_binary.c',
)
subdir('avro')
subdir('orc')
subdir('parquet')
