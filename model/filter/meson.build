sources += files(
  'column_name.c',
  'expression.c',
  'filter_parse.c',
  'literal.c',
  'partition_filter.c',
  'row_filter.c',
  'selection.c',
  'tokens.c',
)
