sources += files(
  'client.c',
  'connection.c',
  'json.c',
  'lease.c',
  'message.c',
  'setting.c',
  'token.c',
  'url.c',
  'xml.c',
)
