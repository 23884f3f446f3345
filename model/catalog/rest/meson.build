sources += files(
  'auth.c',
  'oauth.c',
  'reply.c',
  'rest.c',
  'session.c',
  'table.c',
)
