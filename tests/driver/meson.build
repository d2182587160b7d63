fixture_dep = declare_dependency(link_with: static_library('driver-fixture', 'fixture.c',
  dependencies: test_dep.partial_dependency(compile_args: true, includes: true, sources: true)))

driver_releases = ['11.0', '11.8', '12.4', '13.5']

# The behaviour suite, which a real GPU runs too.
foreach name : [
  'device', 'context', 'memory', 'allocators', 'copy', 'stream', 'module', 'launch', 'graph',
  'graph_change', 'texture', 'arguments', 'ipc',
]
  c_tests += {
    'name': name, 'sources': files(name + '.c'), 'dependencies': fixture_dep,
    'drivers': driver_releases, 'gpu': true,
  }
endforeach

# What takes several devices. CUDA 11.1 is the first release that knows sm_86.
c_tests += {
  'name': 'several_devices', 'sources': files('several_devices.c'), 'dependencies': fixture_dep,
  'drivers': ['11.1', '11.8', '12.4', '13.5'], 'env': {'CUDL_SIM_GPU': 'sm_80,sm_86,sm_75'},
}

# What takes a driver that fails on demand.
c_tests += {
  'name': 'faults', 'sources': files('faults.c'), 'dependencies': fixture_dep,
  'drivers': driver_releases, 'env': {'CUDL_SIM_GPU': 'sm_80,sm_80,sm_75'},
}

driver_examples = []
foreach name : ['vector_add', 'graph_capture', 'texture']
  driver_examples += executable('example_' + name,
    meson.project_source_root() / 'docs' / 'examples' / name + '.c',
    dependencies: cudl_static_dep,
  )
endforeach

script_tests += [{'script': 'examples.py', 'depends': driver_examples}, {'script': 'manual_table.py'}]
