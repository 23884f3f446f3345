sources += files(
  'avro_records.c',
  'fileset.c',
  'manifest.c',
  'manifest_entry.c',
  'manifest_list.c',
  'manifest_names.c',
  'multiset.c',
  'partition_tuple.c',
)
