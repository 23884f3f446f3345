sources += files(
  'account.c',
  'chain.c',
  'endpoint.c',
  'keys.c',
  'machine.c',
  'profile.c',
  'program.c',
  'sigv4.c',
  'sts.c',
)
