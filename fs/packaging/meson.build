install_data(
  'completion.bash',
  rename: 'icebergfs',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_data(
  'completion.zsh',
  rename: '_icebergfs',
  install_dir: get_option('datadir') / 'zsh/site-functions',
)
