sources += files(
  'account.c',
  'blob.c',
  'entra.c',
  'reply.c',
  'shared_key.c',
)
