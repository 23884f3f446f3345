sources += files(
  'column_name.c',
  'expression.c',
  'filter_parse.c',
  'literal.c',
  'partition_filter.c',
  'predicate_parse.c',
  'row_filter.c',
  'selection.c',
  'tokens.c',
)
