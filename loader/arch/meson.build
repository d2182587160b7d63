arch_sources = files(
  'architectures.c', 'names.c', 'ptx_targets.c', 'toolkit_targets.c',
)
cudl_sources += arch_sources
