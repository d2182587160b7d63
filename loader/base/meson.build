base_sources = files(
  'bytes.c', 'error.c', 'hash_table.c', 'log.c', 'settings.c', 'sized.c', 'status.c',
  'status_names.c', 'text.c', system_dir / 'process.c', system_dir / 'utf16.c',
)
base_sources += windows ? files('windows/system.c') : []
base_sources += abi_sources[0]
cudl_sources += base_sources

# These mostly wait for the system, so libcudl builds them for size, with the loader.
base_file_sources = files('paths.c', system_dir / 'files.c', system_dir / 'library.c')
base_sources += base_file_sources
