# NVIDIA's constants and structs under cudl's private names. Edit the registry to change them.
abi_sources = custom_target('abi',
  output: ['results.c', 'constants.h', 'structs.h', 'compilers.h', 'runtime.h'],
  command: [
    generate, 'abi', driver_registry, '@OUTPUT@', '--depfile', '@DEPFILE@',
    '--public', meson.project_source_root() / 'include' / 'cudl',
  ],
  depfile: 'abi.d',
  depend_files: generator_files,
)
