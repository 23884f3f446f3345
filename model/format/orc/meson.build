sources += files(
  'lzo.c',
  'numbers.c',
  'orc.c',
  'runs.c',
  'schema.c',
  'stream.c',
  'strings.c',
  'stripe.c',
  'tail.c',
  'times.c',
  'zone.c',
  'zone_rule.c',
)
