mock_runtimes = {}
foreach major : ['10', '11', '12', '13', '14']
  mock_runtimes += {major: shared_module('cudart64_mock' + major, 'mock.c',
    name_prefix: windows ? '' : 'lib',
    c_args: ['-DMAJOR=' + major, '-Wno-missing-prototypes'],
    include_directories: private_inc,
    override_options: 'optimization=0',
  )}
endforeach

behaviour = declare_dependency(link_whole: static_library('runtime-behaviour',
  'behaviour.c', 'devices.c', 'kernels.c', 'memory.c', 'streams.c', dependencies: test_dep))

# On a GPU the same program opens a real libcudart: $CUDL_TEST_RUNTIME, or else the default.
foreach major : ['11', '12', '13']
  c_tests += {
    'name': 'behaviour_' + major,
    'sources': [],
    'dependencies': behaviour,
    'env': {'CUDL_TEST_RUNTIME': mock_runtimes[major].full_path()},
    'depends': mock_runtimes[major],
    'gpu': major == '13',
  }
endforeach

opening_needs = [executable('runtime_probe', 'probe.c', console_source,
  dependencies: cudl_internal_dep)]
foreach major, mock : mock_runtimes
  opening_needs += mock
endforeach
opening_needs += executable('runtime_devices', files('../../docs/examples/runtime_devices.c'),
  dependencies: cudl_static_dep)

script_tests += [{'script': 'opening.py', 'depends': opening_needs}, {'script': 'conformance.py'}]
