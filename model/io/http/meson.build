sources += files(
  'client.c',
  'connection.c',
  'lease.c',
  'message.c',
  'setting.c',
  'url.c',
  'xml.c',
)
