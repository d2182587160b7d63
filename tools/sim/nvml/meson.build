# A libnvidia-ml.so.1 for each release. They differ only in the calls that they export.
nvml_export_lists = []
foreach release : sim_releases
  nvml_export_lists += 'nvml-@0@.map'.format(release)
endforeach
sim_nvml_generated = custom_target('sim_nvml_generated',
  output: ['nvml_stubs.c'] + nvml_export_lists,
  command: [generate, 'stand-in', nvml_registry, '@OUTPUT@'],
  depend_files: generator_files,
)
sim_nvml = static_library('sim-nvml',
  'identity.c', 'readings.c', 'posix/processes.c', 'posix/system.c',
  sim_nvml_generated[0], nvml_results, sdk_headers, table_type_h,
  include_directories: [private_inc, include_directories('..')],
  c_args: ['-Os', '-g1'],
  pic: true,
)

place = 1
foreach release : sim_releases
  nvml = shared_module('sim-nvml-' + release,
    link_whole: sim_nvml,
    link_args: [
      '-Wl,-soname,libnvidia-ml.so.1', '-Wl,-Bsymbolic',
      '-Wl,--version-script=' + sim_nvml_generated[place].full_path(),
    ],
    link_depends: sim_nvml_generated[place],
    dependencies: dependency('dl'),
  )
  sim_libraries += {release: sim_libraries[release] + {'libnvidia-ml.so.1': nvml}}
  place += 1
endforeach
