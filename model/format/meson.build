sources += files(
  'codec.c',
  'column.c',
  'field.c',
  'jstream.c',
  'puffin.c',
  'reader.c',
  'spell.c',
  'value.c',
  'variant.c',
  'variant_binary.c',
  'wkb.c',
)
subdir('avro')
subdir('orc')
subdir('parquet')
