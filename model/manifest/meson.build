sources += files(
  'avro_records.c',
  'field_ids.c',
  'fileset.c',
  'list_cut.c',
  'manifest.c',
  'manifest_entry.c',
  'manifest_list.c',
  'manifest_names.c',
  'multiset.c',
  'partition_tuple.c',
  'shortfall.c',
)
