table_type_h = custom_target(
  output: 'table_type.h',
  command: [generate, 'table', driver_registry, '@OUTPUT@'],
  depend_files: generator_files,
  depends: abi_sources, # so that whatever waits for this header also waits for the private ones
  install: standalone,
  install_dir: get_option('includedir') / 'cudl',
)
cudl_generated_headers += table_type_h

if standalone
  install_subdir(meson.current_source_dir(),
    install_dir: get_option('includedir'),
    exclude_files: 'meson.build',
  )
endif
