sim_fixture = declare_dependency(link_with: static_library('sim-fixture', 'fixture.c',
  dependencies: test_dep.partial_dependency(compile_args: true, includes: true, sources: true)))

# These hold the simulator to the driver that they last met on a GPU.
foreach part : ['contexts', 'memory', 'streams', 'graphs', 'modules', 'processes']
  c_tests += {
    'name': part,
    'sources': files(part + '.c'),
    'dependencies': sim_fixture,
    'drivers': ['13.0'],
    'gpu': true,
  }
endforeach
