share = get_option('datadir')

install_man('icebergfs.1')
install_subdir('demo/orders', install_dir: share / 'icebergfs/demo')
install_subdir(
  meson.current_source_dir(),
  strip_directory: true,
  exclude_directories: ['demo', 'packaging'],
  exclude_files: ['icebergfs.1', 'meson.build'],
  install_dir: share / 'doc/icebergfs',
)
