cudart_table = custom_target(
  output: ['cudart_table.h', 'cudart_table.c'],
  command: [generate, 'library', files('../../loader/registry/cudart.tsv'), '@OUTPUT@',
    '--title', 'libcudart', '--missing-result', '801'],
  depend_files: generator_files,
)
cudl_generated_headers += cudart_table[0]
cudl_sources += cudart_table[1]
cudl_sources += files(
  'devices.c', 'errors.c', 'kernels.c', 'memory.c', 'open.c', 'properties.c', 'streams.c',
)
