sources += files(
  'column.c',
  'field.c',
  'value.c',
  'value_text.c',
  'wkb.c',
)
