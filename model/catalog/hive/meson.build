sources += files(
  'client.c',
  'hive.c',
  'wire.c',
)
