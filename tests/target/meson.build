target_fixture = declare_dependency(link_with: static_library('target_fixture', 'fixture.c',
  dependencies: test_dep.partial_dependency(includes: true, sources: true, compile_args: true)))

# 11.0 has no ids for streams and contexts; 13.0 has both.
foreach name, more : {
  'pool': {},
  'attach': {},
  'capture': {},
  'stream_pool': {},
  'order': {},
  'lost': {},
  'views': {},
  'graphs': {},
  'staging': {},
  'shapes': {'drivers': ['11.8', '13.0']},
  'sequential': {},
  'parts': {'drivers': ['13.0'], 'gpu': false},
  'cpu_quota': {'drivers': ['13.0'], 'gpu': false},
  'programs': {},
  'buffers': {},
  'dispatch': {},
  'model': {},
  'targets': {'env': {'CUDL_SIM_GPU': 'sm_70,sm_80,sm_75'}},
  'failures': {'gpu': false},
  'full_device': {'gpu': false},
  'fork': {'drivers': ['13.0']},
}
  c_tests += {
    'name': name,
    'sources': files(name + '.c'),
    'dependencies': target_fixture,
    'drivers': ['11.0', '13.0'],
    'gpu': true,
  } + more
endforeach

saxpy = executable('saxpy', '../../docs/examples/saxpy.c', dependencies: cudl_static_dep)
script_tests += {'script': 'example.py', 'args': [saxpy]}
