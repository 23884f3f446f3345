sources += files(
  'address.c',
  'reply.c',
  's3.c',
)
