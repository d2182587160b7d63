cudl_sources += files(
  'bundled.c', 'choice.c', 'failure.c', 'install.c', 'origins.c', 'parts.c', 'toolkit.c', 'versions.c',
  system_dir / 'large_stack.c', system_dir / 'toolkits.c',
)

cli_sources += files('../../tools/cli/toolkit.c')
cli_commands += 'toolkit'
cudl_sources += files('nvrtc.c')
