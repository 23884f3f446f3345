sources += files(
  'codec.c',
  'jstream.c',
  'puffin.c',
  'reader.c',
  'variant.c',
  'variant_binary.c',
)
subdir('avro')
subdir('orc')
subdir('parquet')
