sources += files(
  'account.c',
  'command.c',
  'profile.c',
  'sigv4.c',
)
