assert(not windows or get_option('driver_dirs') == [], 'on Windows the driver comes from System32')
driver_dirs = ''
foreach folder : get_option('driver_dirs')
  assert(folder.startswith('/'), 'driver_dirs takes absolute folders, not ' + folder)
  driver_dirs += '"@0@" "\\0" '.format(folder.replace('\\', '\\\\').replace('"', '\\"'))
endforeach

config = configuration_data()
config.set_quoted('CUDL_VERSION', meson.project_version())
config.set('CUDL_DRIVER_DIRS', driver_dirs + '""')
config.set10('CUDL_WITH_ASSERTIONS', get_option('assertions'))
config.set10('CUDL_WITH_TRACE', get_option('trace'))
config.set10('CUDL_LINK_ZSTD', get_option('link_zstd'))
config.set_quoted('CUDL_ZSTD_LIBRARY', windows ? 'libzstd.dll' : 'libzstd.so.1')
configure_file(output: 'config.h', configuration: config)

driver_file_name = windows ? 'nvcuda.dll' : 'libcuda.so.1'

cudl_sources += files(
  'diagnosis.c', 'known_causes.c', 'load.c', 'queries.c', 'table.c', system_dir / 'system_probe.c',
)

# Loading runs once and mostly waits for the system, and the generated entries only pass on a number.
loader_part = static_library('cudl-loader',
  'bind.c', 'candidates.c', 'search.c', system_dir / 'driver_paths.c', base_file_sources,
  custom_target(
    output: 'driver_rows.c',
    command: [generate, 'driver', driver_registry, '@OUTPUT@'],
    depend_files: generator_files,
  ),
  cudl_generated_headers,
  kwargs: built_for_size,
)
cudl_parts = [loader_part, code_part, bridge_part]

if get_option('trace')
  cudl_parts += static_library('cudl-trace',
    'trace.c',
    custom_target(
      output: 'trace_wrappers.c',
      command: [generate, 'trace', driver_registry, '@OUTPUT@'],
      depend_files: generator_files,
    ),
    table_type_h,
    include_directories: private_inc,
    c_args: ['-Os', '-fno-asynchronous-unwind-tables', '-fno-unwind-tables'],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endif

# Each call is a member of its own, so a program links exactly the calls that it makes. That is how
# `cudl audit` can list the calls of a stripped program.
dropin_parts = []
foreach line : import('fs').read('registry/driver.tsv').split('\n')
  if line.startswith('cu')
    dropin_parts += line.split('\t')[0] + '.c'
  endif
endforeach

# Under LTO the linker could not tell which names the archive's members define. The functions leave
# by a jump, so unwind tables for them would only double the size.
cudl_dropin = static_library('cudl-dropin',
  custom_target('dropin_sources',
    output: dropin_parts,
    command: [generate, 'dropin', driver_registry, '@OUTPUT@'],
    depend_files: generator_files,
  ),
  include_directories: public_inc,
  c_args: ['-O2', '-g0', '-pipe',
    '-fno-lto', '-fno-asynchronous-unwind-tables', '-fno-unwind-tables'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: standalone,
)
