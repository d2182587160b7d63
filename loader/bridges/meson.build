cudl_sources += files(
  'bridges.c', 'capture.c', 'contexts.c', 'edges.c', 'graph_nodes.c', 'graphs.c', 'guards.c',
  'lookup.c', 'memory.c', 'stream_values.c', 'streams.c',
)
cudl_sources += files('image_load.c', 'images.c')

values_generator = files('../registry/generator/values.py')
values_registry = files('../registry/values.tsv')
value_table = custom_target(
  output: ['value_kinds.h', 'value_rows.c'],
  command: [python, '-B', values_generator, values_registry, '@OUTDIR@'],
  depend_files: generator_files,
)
cudl_generated_headers += value_table[0]
cudl_sources += [files('values.c'), value_table[1]]

# The simulator compiles these too.
value_sources = [files('values.c'), value_table]
