project(
  'icebergfs',
  'c', 'cpp',
  version: '0.2.0',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=gnu11',
    'cpp_std=c++17',
    'cpp_eh=none',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DICEBERGFS_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-fvect-cost-model=dynamic',
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wno-format-nonliteral',
    '-Wno-format-truncation',
    '-Wno-missing-field-initializers',
    '-Wpointer-arith',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: ['c', 'cpp'])
endif

# Debian puts Dragonbox's header in a folder named for its version.
dragonbox = run_command(
  'sh', '-c', 'ls -d /usr/include/dragonbox-* | tail -n 1',
  check: false,
).stdout().strip()

libraries = [
  cc.find_library('bz2'),
  cc.find_library('m'),
  cc.find_library('murmurhash'),
  # Otherwise its header brings in every x86 intrinsic, which none of our calls
  # use and which makes each file several times slower to compile.
  declare_dependency(dependencies: cc.find_library('roaring'), compile_args: '-DDISABLE_X64'),
  dependency('threads'),
  declare_dependency(compile_args: dragonbox == '' ? [] : ['-isystem', dragonbox]),
]
foreach name : [
  'avro-c', 'expat', 'jansson', 'libbrotlidec', 'libcrypto',
  'libdeflate', 'liblz4', 'libutf8proc', 'libxxhash', 'libzstd', 'snappy',
  'sqlite3', 'yaml-0.1',
]
  libraries += dependency(name, include_type: 'system')
endforeach

# These are loaded when they are first needed, so only their headers count.
foreach name : ['libcurl', 'libmariadb', 'libpq']
  libraries += dependency(name, include_type: 'system').partial_dependency(compile_args: true, includes: true)
endforeach

# Everything but main() and FUSE is one library, which the tests link too.
root = include_directories('.')
sources = files('cache/cache.c')
subdir('model')
subdir('fs')
icebergfs = executable(
  'icebergfs',
  program_sources,
  dependencies: [core, dependency('fuse3', version: '>= 3.14', include_type: 'system')],
  install: true,
)
subdir('docs')
if get_option('tests') != 'false'
  needed = get_option('tests') == 'true'
  if (
    dependency('check', required: needed).found()
    and find_program('/usr/bin/python3', 'python3', required: needed).found()
  )
    subdir('tests')
  endif
endif
