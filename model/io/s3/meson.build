sources += files(
  'address.c',
  'encryption.c',
  'reply.c',
  's3.c',
)
