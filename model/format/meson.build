sources += files(
  'codec.c',
  'column.c',
  'field.c',
  'reader.c',
  'spell.c',
  'value.c',
)
subdir('avro')
subdir('orc')
subdir('parquet')
