cudl_sources += files(
  'architectures.c', 'choice.c', 'failure.c', 'install.c', 'origins.c', 'parts.c', 'toolkit.c',
  'versions.c', platform_dir / 'toolkits.c',
)

cli_sources += files('../../tools/cli/toolkit.c')
cli_commands += 'toolkit'
