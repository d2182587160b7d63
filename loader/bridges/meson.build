values_generator = files('../registry/generator/values.py')
values_registry = files('../registry/values.tsv')
value_table = custom_target(
  output: ['value_kinds.h', 'value_rows.c'],
  command: [python, '-B', values_generator, values_registry, '@OUTDIR@'],
  depend_files: generator_files,
)

# The simulator compiles these too.
value_sources = [files('values.c'), value_table]

bridge_entries = custom_target(
  output: ['bridge_functions.h', 'bridge_entries.c'],
  command: [python, '-B', files('../registry/generator/bridges.py'), '--sources', '@OUTDIR@'],
  depend_files: generator_files + values_generator + values_registry + driver_registry
    + files('bridges.tsv', 'guards.tsv'),
)
cudl_generated_headers += [value_table[0], bridge_entries[0]]

# Every static link takes all of these, and they do little but call the driver, so size comes first.
bridge_part = static_library('cudl-bridges',
  'bridges.c', 'capture.c', 'check_launches.c', 'check_options.c', 'check_structs.c', 'checks.c',
  'contexts.c', 'copies.c', 'cycles.c', 'devices.c', 'edges.c', 'graph_nodes.c', 'graphs.c',
  'guards.c', 'image_load.c', 'images.c', 'kernels.c', 'library_images.c', 'lookup.c',
  'managed.c', 'memory.c', 'stream_values.c', 'streams.c', 'typed_nodes.c',
  value_sources, bridge_entries, table_type_h,
  kwargs: built_for_size,
)
