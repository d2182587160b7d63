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
  'arguments.c', 'compilation.c', 'compile.c', 'job.c', 'job_arch.c', 'link.c', 'pipeline.c',
  'backends/assemble.c', 'backends/driver_link.c', 'backends/libdevice.c', 'backends/nvcc.c',
  'backends/nvjitlink.c', 'backends/nvrtc.c', 'backends/nvvm.c', 'backends/nvvm_kernels.c',
  'backends/bom_headers.c', 'backends/tools.c', 'cache/cache.c', 'cache/cache_folder.c',
  'cache/dependencies.c', 'cache/entry.c', 'cache/headers.c', 'cache/includes.c', 'cache/key.c',
  'cache/name_set.c', 'cache/records.c', system_dir / 'private_files.c', system_dir / 'subprocess.c',
  system_dir / 'file_stat.c',
)

cli_sources += files('../../tools/cli/cache.c', '../../tools/cli/compile.c')
cli_commands += ['compile', 'cache']
