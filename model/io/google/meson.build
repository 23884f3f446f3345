sources += files(
  'gcs.c',
  'jwt.c',
  'login.c',
)
