check = dependency('check', include_type: 'system')
python = find_program('/usr/bin/python3', 'python3')

# Tables of our own making, written when the tests first need them.
fixtures = custom_target(
  'fixtures',
  input: 'unit/make_fixtures.py',
  output: 'fixtures',
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
)
unit_support = static_library('unit', 'unit/unit.c', dependencies: [core, check])

units = [
  'avro', 'cache', 'config', 'deletes', 'faults', 'json', 'local', 'lzo',
  'names', 'orc_runs', 'parquet', 'remote_faults', 'rest', 's3', 'range_plan',
  'sharing', 'sigv4', 'stores', 'stream', 'sums', 'text', 'variant', 'wkb',
  'zone',
]
with_threads = ['cache', 'range_plan', 'sharing', 'stream']
# The sweeps put their own functions between ours and the C library.
sweeps = ['faults', 'remote_faults']
wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'strdup', 'strndup', 'pread64']
  wrapped += '-Wl,--wrap=' + name
endforeach

foreach name : units
  test(
    name,
    executable(
      'test_' + name,
      'unit/test_' + name + '.c',
      name in sweeps ? 'unit/sweep.c' : [],
      link_with: unit_support,
      link_args: name in sweeps ? wrapped : [],
      dependencies: [core, check],
      build_by_default: false,
    ),
    depends: fixtures,
    env: {
      'ICEBERGFS_FIXTURES': fixtures.full_path(),
      'ICEBERGFS_PYTHON': python.full_path(),
      'ICEBERGFS_SERVERS': meson.current_source_dir() / 'unit/serve_fixtures.py',
      'CK_DEFAULT_TIMEOUT': '600',
    },
    suite: name in with_threads ? ['unit', 'threads'] : ['unit'],
    timeout: name in sweeps ? 1500 : 600,
  )
endforeach

fuzz_targets = [
  'avro', 'aws_login', 'glue_reply', 'hive_reply', 'json', 'manifest', 'options', 'orc',
  'parquet', 'puffin', 'question', 'rest_reply', 'revision', 's3_reply',
  'sql_address', 'store_reply', 'variant', 'view', 'wkb',
]
fuzz_support = static_library('fuzz', 'fuzz/fuzz.c', dependencies: core)

foreach name : fuzz_targets
  target = executable(
    'fuzz_' + name,
    'fuzz/' + name + '.c',
    get_option('fuzzers') ? [] : 'fuzz/replay.c',
    link_with: fuzz_support,
    link_args: get_option('fuzzers') ? ['-fsanitize=fuzzer'] : [],
    dependencies: core,
    build_by_default: get_option('fuzzers'),
  )
  if not get_option('fuzzers')
    test('replay_' + name, target, args: meson.current_source_dir() / 'fuzz/inputs' / name, suite: 'replay', timeout: 120)
  endif
endforeach
