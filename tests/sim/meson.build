sim_fixture = declare_dependency(link_with: static_library('sim-fixture', 'fixture.c',
  dependencies: test_dep.partial_dependency(compile_args: true, includes: true, sources: true)))

# These hold the simulator to the driver that they last met on a GPU.
foreach part : [
  'contexts', 'memory', 'streams', 'graphs', 'graph_resources', 'modules', 'kernels', 'processes',
]
  c_tests += {
    'name': part,
    'sources': files(part + '.c'),
    'dependencies': sim_fixture,
    'drivers': ['13.0'],
    'gpu': true,
  }
endforeach

c_tests += {
  'name': 'values',
  'sources': files('values.c'),
  'dependencies': sim_fixture,
  'drivers': ['11.0', '11.4', '11.8', '12.0', '12.2', '12.4', '12.9', '13.0', '13.2', '13.5'],
  'gpu': true,
}

c_tests += {
  'name': 'controls',
  'sources': files('controls.c'),
  'dependencies': sim_fixture,
  'drivers': ['13.5'],
  'env': {'CUDL_SIM_DEVICES': '2'},
}

sim_linked = executable('sim_linked', 'linked.c',
  link_args: sim_libraries['11.0'][driver_file_name].full_path(),
  link_depends: sim_libraries['11.0'][driver_file_name],
  dependencies: system_deps,
)
script_tests += [
  {
    'script': 'command.py',
    'args': [sim_linked.full_path(), sim_config.get_unquoted('SIM_INSTALLED')],
    'depends': sim_linked,
  },
  {'script': 'exports.py', 'args': get_option('b_sanitize')},
  {'script': 'images.py', 'args': get_option('b_sanitize')},
]

if not windows
  test('example', executable('sim_test', '../../docs/examples/sim_test.c',
      dependencies: [cudl_dep, system_deps]),
    suite: 'sim',
    env: {'CUDL_DRIVER': sim_driver_paths['11.0']},
    depends: sim_drivers['11.0'],
  )
endif
