sources += files(
  'auth.c',
  'find.c',
  'headers.c',
  'listing.c',
  'oauth.c',
  'reply.c',
  'rest.c',
  'session.c',
  'signer.c',
  'table.c',
  'token_sources.c',
)
