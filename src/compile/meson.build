# Each has its title, and the code that a call gives if the library lacks it.
foreach library : [['nvrtc', 'NVRTC', '11'], ['nvvm', 'libnvvm', '9'], ['nvjitlink', 'nvJitLink', '6']]
  table = custom_target(
    output: [library[0] + '_table.h', library[0] + '_table.c'],
    command: [
      generate, 'library', files('../../loader/registry' / library[0] + '.tsv'), '@OUTPUT@',
      '--title', library[1], '--missing-result', library[2],
    ],
    depend_files: generator_files,
  )
  cudl_generated_headers += table[0]
  cudl_sources += table[1]
endforeach

cudl_sources += files(
  'arguments.c', 'assemble.c', 'bytes.c', 'cache.c', 'cache_folder.c', 'code.c', 'compilation.c',
  'compile.c', 'dependencies.c', 'driver_link.c', 'entry.c', 'headers.c', 'includes.c', 'job.c',
  'job_target.c', 'key.c', 'libdevice.c', 'link.c', 'name_set.c', 'nvcc.c', 'nvjitlink.c',
  'nvrtc.c', 'nvvm.c', 'nvvm_kernels.c', 'ptx_targets.c', 'records.c', 'route.c',
  'stand_ins.c', 'tools.c',
  platform_dir / 'private_files.c', platform_dir / 'scratch.c', platform_dir / 'stamps.c',
)

cli_sources += files('../../tools/cli/cache.c', '../../tools/cli/compile.c')
cli_commands += ['compile', 'cache']
