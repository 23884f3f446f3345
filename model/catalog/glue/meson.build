sources += files(
  'client.c',
  'glue.c',
  'reply.c',
)
