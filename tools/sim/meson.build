sim_sources = files(
  'core/calls.c', 'core/control.c', 'core/lookup.c', 'core/objects.c', 'core/settings.c',
  'core/values.c', 'device/attributes.c', 'device/context_state.c', 'device/contexts.c',
  'device/devices.c', 'device/green.c', 'device/report.c', 'memory/arrays.c', 'memory/batches.c',
  'memory/copies.c', 'memory/copy_calls.c', 'memory/fills.c', 'memory/ipc.c', 'memory/managed.c',
  'memory/memory.c', 'memory/multicast.c', 'memory/pointers.c', 'memory/pools.c',
  'memory/regions.c', 'memory/textures.c', 'memory/virtual.c', 'stream/events.c', 'stream/hints.c',
  'stream/queue.c', 'stream/streams.c', 'stream/values.c', 'stream/worker.c', 'graph/allocations.c',
  'graph/capture.c', 'graph/debug.c', 'graph/execs.c', 'graph/generic_nodes.c', 'graph/graphs.c',
  'graph/nodes.c', 'graph/user_objects.c', 'module/attributes.c', 'module/functions.c',
  'module/jit.c', 'module/kernels.c', 'module/launch.c', 'module/launch_attributes.c',
  'module/libraries.c', 'module/link_output.c', 'module/linker.c', 'module/loading.c',
  'module/modules.c', 'module/occupancy.c', 'module/ptx_checks.c', 'module/symbols.c',
)

sim_generate = {
  'command': [
    python, '-B', files('write_entries.py'), driver_registry, '--outputs', '@OUTPUT@',
    '--sources', sim_sources,
  ],
  'env': {'PYTHONPATH': meson.project_source_root() / 'loader/registry/generator'},
  'depend_files': generator_files,
}

sim_releases = []
export_lists = []
foreach major, minors : {'11': 9, '12': 10, '13': 6}
  foreach minor : range(minors)
    sim_releases += '@0@.@1@'.format(major, minor)
    export_lists += sim_releases[-1] + '.map'
  endforeach
endforeach

sim_generated = custom_target('sim_generated',
  output: ['sim_calls.h', 'sim_rows.h', 'sim_entries.c'] + export_lists,
  kwargs: sim_generate,
)

part_kwargs = {
  'include_directories': private_inc,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
}
sim_entries = static_library('sim-entries', sim_generated[0], sim_generated[2],
  c_args: ['-O1', '-g0'],
  kwargs: part_kwargs,
)

# It has its own copy of the few parts of cudl that it needs, so that it loads beside any libcudl.
borrowed = base_sources + arch_sources + code_sources + occupancy_offline_sources + value_sources
sim_core = static_library('sim-core',
  sim_sources, 'core/failures.c', 'core/gpus.c', system_dir / 'thread.c', system_dir / 'pages.c',
  borrowed, sim_generated[0], sim_generated[1], table_type_h,
  c_args: ['-ffunction-sections', '-g1'],
  kwargs: part_kwargs,
)

# Release ('11.4') -> file name -> the library that is to have that name.
sim_libraries = {}
place = 3
foreach release : sim_releases
  numbers = release.split('.')
  driver = shared_module('sim-' + release, 'core/release.c', sim_generated[0],
    c_args: '-DSIM_RELEASE=@0@'.format(numbers[0].to_int() * 1000 + numbers[1].to_int() * 10),
    link_whole: [sim_core, sim_entries],
    link_args: [
      windows ? [] : ['-Wl,-soname,libcuda.so.1', '-Wl,-Bsymbolic'], '-Wl,--gc-sections',
      '-Wl,--version-script=' + sim_generated[place].full_path(),
    ],
    link_depends: sim_generated[place],
    dependencies: system_deps,
    kwargs: {'include_directories': private_inc, 'gnu_symbol_visibility': 'hidden'},
  )
  sim_libraries += {release: {driver_file_name: driver}}
  place += 1
endforeach
if not windows
  subdir('nvml')
endif
subdir('drivers')

sim_config = configuration_data()
sim_config.set_quoted('SIM_INSTALLED', private_dir_from_tool / 'sim')
sim_config.set_quoted('SIM_RELEASES', ' '.join(sim_releases))
configure_file(output: 'sim_config.h', configuration: sim_config)

cli_sources += files('../cli/sim.c', 'core/failures.c', 'core/gpus.c', '../cli' / system_dir / 'exec.c')
cli_sources += [sim_generated[0], sim_generated[1]]
cli_commands += 'sim'
