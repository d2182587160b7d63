nvml_generated = custom_target('nvml_generated',
  output: ['nvml_table.h', 'nvml_rows.c', 'nvml_results.c', 'nvml_trace.c'],
  command: [generate, 'stand-in', nvml_registry, '@OUTPUT@'],
  depend_files: generator_files,
  depends: sdk_headers,
)
nvml_results = nvml_generated[2]

# Built once for both libraries.
cudl_parts += static_library('cudl-nvml-part',
  nvml_generated[0], nvml_generated[1], get_option('trace') ? nvml_generated[3] : [], nvml_results,
  table_type_h,
  include_directories: private_inc,
  c_args: '-O1',
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
cudl_sources += [files('bridges.c', 'load.c', 'search.c'), nvml_generated[0]]
