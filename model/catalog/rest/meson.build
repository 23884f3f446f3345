sources += files(
  'auth.c',
  'headers.c',
  'oauth.c',
  'reply.c',
  'rest.c',
  'session.c',
  'signer.c',
  'table.c',
)
