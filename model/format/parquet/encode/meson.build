sources += files(
  'chunk.c',
  'dictionary.c',
  'footer.c',
  'plain.c',
  'runs.c',
  'schema.c',
  'thrift.c',
)
