sources += files(
  'environment.c',
  'file.c',
  'file_io.c',
  'library.c',
  'local.c',
  'location.c',
  'resolve.c',
  'schemes.c',
  'socket.c',
  'storage.c',
)
subdir('http')
subdir('remote')
subdir('aws')
subdir('s3')
subdir('google')
subdir('azure')
