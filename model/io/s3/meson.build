sources += files(
  'address.c',
  'file.c',
  'listing.c',
  'reply.c',
  'request.c',
  's3.c',
  'transfer.c',
)
