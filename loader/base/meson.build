base_sources = files(
  'bytes.c', 'error.c', 'hash_table.c', 'log.c', 'paths.c', 'settings.c', 'sized.c', 'status.c',
  'status_names.c', system_dir / 'files.c', system_dir / 'library.c', system_dir / 'process.c',
  'text.c', system_dir / 'utf16.c',
)
base_sources += windows ? files('windows/system.c') : []
base_sources += abi_sources[0]
cudl_sources += base_sources
