subdir('packaging')
subdir('report')
subdir('tree')
sources += files('arguments.c', 'browse.c', 'config_file.c', 'options.c')

core = declare_dependency(
  link_with: static_library('core', sources, include_directories: root, dependencies: libraries),
  include_directories: root,
  dependencies: libraries,
)
program_sources = files(
  'daemon.c',
  'fuse/caller.c',
  'fuse/files.c',
  'fuse/folders.c',
  'fuse/housekeeping.c',
  'fuse/inodes.c',
  'fuse/mount.c',
  'fuse/parallel_lookups.c',
  'fuse/passthrough.c',
  'fuse/prune.c',
  'fuse/server.c',
  'fuse/sizes.c',
  'main.c',
)
