# The shared libcuda.so.1 behind `cudl run`. It holds a static cudl, so that it is one file to bundle.
run_dir = private_dir / 'run'
shared_driver_kwargs = {
  'soversion': '1',
  'link_whole': static_library('forwarders', 'extras.c', 'lookup.c',
    custom_target(
      output: 'forwarders.c',
      command: [generate, 'forwarders', driver_registry, '@OUTPUT@'],
      depend_files: generator_files,
    ),
    table_type_h,
    include_directories: private_inc,
    c_args: '-O2',
    pic: true,
  ),
  'dependencies': cudl_static_dep,
  'link_depends': files('exports.map'),
  'install': true,
}
# cuGetProcAddress hands out this library's addresses, so it must never be unloaded.
shared_driver_flags = [
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-Bsymbolic',
  '-Wl,-z,nodelete',
]
shared_drivers = [
  shared_library('cuda',
    link_args: shared_driver_flags, install_dir: run_dir, kwargs: shared_driver_kwargs),
]

if with_run
  subdir('newer')
  run_config = configuration_data()
  run_config.set_quoted('RUN_INSTALLED', private_dir_from_tool / 'run')
  run_config.set_quoted('RUN_RUNTIMES', private_dir_from_tool / 'cudart')
  run_config.set_quoted('RUN_DRIVER_LINK', driver_link_name)
  configure_file(output: 'run_config.h', configuration: run_config)
  cli_sources += files(
    '../../../tools/cli/run.c', '../../../tools/cli/posix/newer_driver.c',
    '../../../tools/cli/posix/private_link.c', '../../../tools/cli/posix/program.c',
  )
  cli_sources += with_simulator ? [] : files('../../../tools/cli/posix/exec.c')
  cli_commands += 'run'
endif
