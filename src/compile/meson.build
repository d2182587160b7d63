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

standard_headers = []
foreach name : ['assert', 'float', 'limits', 'math', 'stddef', 'stdint', 'stdio', 'stdlib', 'string']
  standard_headers += files('standard_headers' / name + '.h.in', 'standard_headers/c' + name + '.in')
endforeach
cudl_sources += custom_target(
  input: standard_headers + files('standard_headers/stdbool.h.in'),
  output: 'standard_headers.c',
  command: [python, '-B', files('standard_headers/embed.py'), '@OUTPUT@', '@INPUT@'],
)

cudl_sources += files(
  'arguments.c', 'compilation.c', 'compile.c', 'process_guard.c', 'job.c', 'job_arch.c', 'job_run.c',
  'link.c', 'link_inputs.c', 'name_set.c', 'numerics.c', 'pipeline.c', 'source_text.c',
  'backends/assemble.c', 'backends/bom_headers.c', 'backends/driver_link.c', 'backends/libdevice.c',
  'backends/missing_header.c', 'backends/nvcc.c', 'backends/nvjitlink.c', 'backends/nvrtc.c',
  'backends/nvvm.c', 'backends/nvvm_kernels.c', 'backends/tools.c',
  'cache/cache.c', 'cache/cache_folder.c', 'cache/dependencies.c', 'cache/entry.c',
  'cache/expansion.c', 'cache/headers.c', 'cache/includes.c', 'cache/key.c', 'cache/macros.c',
  'cache/records.c',
  system_dir / 'file_stat.c', system_dir / 'private_files.c',
  system_dir / 'subprocess.c',
)

cli_sources += files('../../tools/cli/cache.c', '../../tools/cli/compile.c')
cli_commands += ['compile', 'cache']
